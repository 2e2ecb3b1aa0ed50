//! Whether an answer repeats what a check flagged in a text that has since been redone.
//!
//! Texts are compared as sentences of words, so that case, punctuation and JSON escapes do not
//! matter.

use std::collections::HashSet;

use serde_json::Value;
use unicode_segmentation::UnicodeSegmentation;

/// These fields hold an agent's bookkeeping, or a plan's, and no claim.
const BOOKKEEPING: [&str; 4] = ["confidence", "schema_version", "task", "agent"];

/// Signs that change what the figure beside them means.
const SIGNS: [char; 6] = ['%', '$', '€', '£', '¥', '₹'];

/// What an answer must not say again, now that a flagged text has been redone.
#[derive(Debug, Clone)]
pub struct Retraction {
    claims: Vec<FlaggedClaim>,
    /// The redo's new sentences. Its check has judged them, so an answer may repeat them as they
    /// are.
    vetted: HashSet<String>,
}

#[derive(Debug, Clone)]
enum FlaggedClaim {
    /// A run of words, wherever it stands.
    Words(String),
    /// A whole sentence, whose words the redo still has inside a longer one.
    Sentence(String),
    Figure(String),
}

/// A text as sentences, each a list of words in lower case with a space between each two.
#[derive(Debug, Default)]
pub struct Wording {
    sentences: Vec<String>,
}

impl Retraction {
    /// What a flag on `flagged` objected to: its `items` and, unless each of those quotes the text,
    /// the figures and sentences that `redo` dropped. If the check `passes_what_remains`, a claim
    /// in a sentence that the redo kept is withdrawn.
    pub fn new(flagged: &str, items: &[String], redo: &str, passes_what_remains: bool) -> Self {
        let (flagged, redo) = (Wording::of(flagged), Wording::of(redo));
        let (before, after) = (flagged.lookup(), redo.lookup());
        let is_dropped = |claim: &FlaggedClaim| before.says(claim) && !after.says(claim);
        let mut claims = Vec::new();
        let mut is_all_quoted = !items.is_empty();
        for item in items.iter().map(|item| Wording::of(item)) {
            let words = FlaggedClaim::Words(item.sentences.join(" "));
            is_all_quoted &= before.says(&words);
            // An item that only the redo says named something that was missing.
            if before.says(&words) || !after.says(&words) {
                claims.push(words);
            }
            // The same figure in other words is the same claim.
            claims.extend(item.figures().filter(is_dropped));
        }
        if !is_all_quoted {
            claims.extend(flagged.figures().filter(is_dropped));
            for sentence in &flagged.sentences {
                // "Done." beside other sentences claims nothing.
                if sentence.contains(' ') || flagged.sentences.len() == 1 {
                    let forms = [FlaggedClaim::Words, FlaggedClaim::Sentence]
                        .map(|form| form(sentence.clone()));
                    claims.extend(forms.into_iter().find(is_dropped));
                }
            }
        }
        let (kept, new): (Vec<_>, Vec<_>) = redo
            .sentences
            .iter()
            .partition(|sentence| before.sentences.contains(sentence.as_str()));
        if passes_what_remains {
            let kept = SentenceIndex::of(kept.into_iter());
            claims.retain(|claim| !kept.says(claim));
        }
        Self {
            claims,
            vetted: new.into_iter().cloned().collect(),
        }
    }

    /// `answer` says one of the claims. A bare figure is not counted if the answer's writer also
    /// had it from `elsewhere`.
    pub fn is_ignored_by(&self, answer: &Wording, elsewhere: &Wording) -> bool {
        let unvetted = answer
            .sentences
            .iter()
            .filter(|sentence| !self.vetted.contains(*sentence));
        let (answer, elsewhere) = (SentenceIndex::of(unvetted), elsewhere.lookup());
        self.claims.iter().any(|claim| {
            answer.says(claim)
                && !(matches!(claim, FlaggedClaim::Figure(_)) && elsewhere.says(claim))
        })
    }
}

impl Wording {
    pub fn of(text: &str) -> Self {
        let mut wording = Self::default();
        match serde_json::from_str(text) {
            Ok(value @ (Value::Object(_) | Value::Array(_))) => wording.add_value("", &value),
            _ => wording.add_prose(text),
        }
        wording
    }

    fn lookup(&self) -> SentenceIndex<'_> {
        SentenceIndex::of(self.sentences.iter())
    }

    /// A single digit is in too many texts by chance, so it counts only with the word after it.
    fn figures(&self) -> impl Iterator<Item = FlaggedClaim> {
        let mut figures = Vec::new();
        for sentence in &self.sentences {
            let mut words = sentence.split(' ').peekable();
            while let Some(word) = words.next() {
                match words.peek() {
                    _ if !is_figure(word) => {}
                    _ if word.len() > 1 => figures.push(FlaggedClaim::Figure(word.to_owned())),
                    Some(next) => figures.push(FlaggedClaim::Words(format!("{word} {next}"))),
                    None => {}
                }
            }
        }
        figures.into_iter()
    }

    fn add_value(&mut self, key: &str, value: &Value) {
        match value {
            Value::Object(fields) => {
                for (key, field) in fields {
                    if !BOOKKEEPING.contains(&key.as_str()) {
                        self.add_value(key, field);
                    }
                }
            }
            Value::Array(elements) => {
                for element in elements {
                    self.add_value(key, element);
                }
            }
            Value::String(text) if text.contains(' ') => self.add_prose(text),
            // A label, a number or a boolean says something only together with its key.
            Value::String(label) => self.add_prose(&format!("{key} {label}")),
            other => self.add_prose(&format!("{key} {other}")),
        }
    }

    fn add_prose(&mut self, text: &str) {
        let lines = text.lines().map(without_list_number);
        let sentences = lines
            .flat_map(UnicodeSegmentation::unicode_sentences)
            .map(words);
        self.sentences
            .extend(sentences.filter(|words| !words.is_empty()));
    }
}

/// Some sentences, ready to be searched.
struct SentenceIndex<'a> {
    sentences: HashSet<&'a str>,
    words: HashSet<&'a str>,
    /// All the words in their order, with a space on each side of each.
    text: String,
}

impl<'a> SentenceIndex<'a> {
    fn of(sentences: impl Iterator<Item = &'a String>) -> Self {
        let sentences: Vec<&str> = sentences.map(String::as_str).collect();
        Self {
            text: format!(" {} ", sentences.join(" ")),
            words: sentences
                .iter()
                .flat_map(|sentence| sentence.split(' '))
                .collect(),
            sentences: sentences.into_iter().collect(),
        }
    }

    fn says(&self, claim: &FlaggedClaim) -> bool {
        match claim {
            FlaggedClaim::Words(words) => {
                self.sentences.contains(words.as_str())
                    || (words.split(' ').all(|word| self.words.contains(word))
                        && self.text.contains(&format!(" {words} ")))
            }
            FlaggedClaim::Sentence(sentence) => self.sentences.contains(sentence.as_str()),
            FlaggedClaim::Figure(figure) => self.words.contains(figure.as_str()),
        }
    }
}

fn without_list_number(line: &str) -> &str {
    let Some((marker, rest)) = line.trim_start().split_once(' ') else {
        return line;
    };
    match marker.strip_suffix(['.', ')']) {
        Some(number) if number.len() <= 2 && number.parse::<u8>().is_ok() => rest,
        _ => line,
    }
}

/// A figure is a word of its own and has one spelling, so that "1,200.0ms" is "1200 ms".
fn words(sentence: &str) -> String {
    let mut words = Vec::new();
    for (start, word) in sentence.split_word_bound_indices() {
        let is_minus = matches!(word, "-" | "−")
            && !sentence[..start].ends_with(char::is_alphanumeric)
            && is_figure(&sentence[start + word.len()..]);
        if is_minus {
            words.push("-".to_owned());
        }
        if !word.contains(char::is_alphanumeric) && !word.starts_with(SIGNS) {
            continue;
        }
        let word = word.trim_matches('_').to_lowercase().replace('’', "'");
        let end = word.find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
        let (figure, rest) = word.split_at(end.unwrap_or(word.len()));
        let figure = figure.replace(',', "");
        if figure.contains('.') {
            words.push(
                figure
                    .trim_end_matches('0')
                    .trim_end_matches('.')
                    .to_owned(),
            );
        } else if !figure.is_empty() {
            words.push(figure);
        }
        if !rest.is_empty() {
            words.push(rest.to_owned());
        }
    }
    words.join(" ")
}

fn is_figure(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}
