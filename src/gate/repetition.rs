//! Whether an answer repeats what a check flagged in a text that has since been redone.
//!
//! Texts are compared as lists of words, so that case, punctuation and JSON escapes do not matter.

use std::collections::HashSet;

use serde_json::Value;
use unicode_segmentation::UnicodeSegmentation;

/// These fields hold an agent's bookkeeping, and no claim.
const BOOKKEEPING: [&str; 2] = ["confidence", "schema_version"];

/// Something that was flagged, and that an answer must not say again.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FlaggedClaim {
    /// A run of words, with a space between each two.
    Words(String),
    Figure(String),
}

/// A text as sentences of words in lower case.
#[derive(Debug, Default)]
pub struct Wording {
    /// Every word, with a space on each side.
    words: String,
    /// The sentences that say enough to be known again in another text.
    sentences: Vec<String>,
    figures: HashSet<String>,
}

impl Wording {
    pub fn of(text: &str) -> Self {
        let mut wording = Self {
            words: " ".to_owned(),
            ..Self::default()
        };
        match serde_json::from_str(text) {
            Ok(value @ (Value::Object(_) | Value::Array(_))) => wording.add_value(&value),
            _ => wording.add_prose(text, true),
        }
        wording
    }

    pub fn says(&self, claim: &FlaggedClaim) -> bool {
        match claim {
            FlaggedClaim::Words(words) => self.words.contains(&format!(" {words} ")),
            FlaggedClaim::Figure(figure) => self.figures.contains(figure),
        }
    }

    /// What a flag on this text objected to, now that `redo` has taken its place: the flag's `items`
    /// or, if they quote nothing of this text, the figures and sentences that `redo` dropped.
    pub fn flagged_claims(&self, items: &[String], redo: &Self) -> Vec<FlaggedClaim> {
        let mut claims = Vec::new();
        let mut has_quotation = false;
        for item in items.iter().map(|item| Self::of(item)) {
            let words = FlaggedClaim::Words(item.words.trim().to_owned());
            let is_quotation = self.says(&words);
            has_quotation |= is_quotation;
            // An item that only the redo says named something that was missing.
            if is_quotation || !redo.says(&words) {
                claims.push(words);
            }
            // The same figure in other words is the same claim.
            let figures = item.figures.into_iter().map(FlaggedClaim::Figure);
            claims.extend(figures.filter(|figure| self.says(figure) && !redo.says(figure)));
        }
        if !has_quotation {
            let sentences = self.sentences.iter().cloned().map(FlaggedClaim::Words);
            let figures = self.figures.iter().cloned().map(FlaggedClaim::Figure);
            claims.extend(sentences.chain(figures).filter(|claim| !redo.says(claim)));
        }
        claims
    }

    fn add_value(&mut self, value: &Value) {
        match value {
            Value::Object(fields) => {
                for (name, field) in fields {
                    if !BOOKKEEPING.contains(&name.as_str()) {
                        self.add_value(field);
                    }
                }
            }
            Value::Array(elements) => {
                for element in elements {
                    self.add_value(element);
                }
            }
            // A lone word with no full stop is a label, such as "ok" or "high".
            Value::String(text) => self.add_prose(text, text.ends_with(['.', '!', '?'])),
            Value::Number(number) => self.add_prose(&number.to_string(), false),
            Value::Bool(_) | Value::Null => {}
        }
    }

    /// A sentence of one word counts only if it is all of a text that `is_statement`.
    fn add_prose(&mut self, text: &str, is_statement: bool) {
        let lines = text.lines().map(without_list_number);
        let sentences: Vec<Vec<String>> = lines
            .flat_map(UnicodeSegmentation::unicode_sentences)
            .map(words)
            .collect();
        let shortest = if is_statement && sentences.len() == 1 {
            1
        } else {
            2
        };
        for words in sentences {
            for word in &words {
                self.words += word;
                self.words.push(' ');
                if is_figure(word) {
                    self.figures.insert(word.clone());
                }
            }
            if words.len() >= shortest {
                self.sentences.push(words.join(" "));
            }
        }
    }
}

fn without_list_number(line: &str) -> &str {
    match line.trim_start().split_once(' ') {
        Some((marker, rest))
            if marker.len() <= 3
                && marker
                    .strip_suffix(['.', ')'])
                    .is_some_and(|number| number.parse::<u8>().is_ok()) =>
        {
            rest
        }
        _ => line,
    }
}

/// A figure is a word of its own and has one spelling, so that "1,200.0ms" is "1200" and "ms".
fn words(sentence: &str) -> Vec<String> {
    let mut words = Vec::new();
    for word in sentence.unicode_words() {
        let word = word.trim_matches('_').to_lowercase().replace('’', "'");
        let end = word.find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
        let (figure, rest) = word.split_at(end.unwrap_or(word.len()));
        if figure.contains('.') {
            words.push(
                figure
                    .replace(',', "")
                    .trim_end_matches('0')
                    .trim_end_matches('.')
                    .to_owned(),
            );
        } else if !figure.is_empty() {
            words.push(figure.replace(',', ""));
        }
        if !rest.is_empty() {
            words.push(rest.to_owned());
        }
    }
    words
}

fn is_figure(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}
