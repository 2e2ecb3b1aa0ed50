//! Hides secrets in any text that leaves the engine or the loader.
//!
//! A [`Redactor`] is built from the declared secrets, and from those that `guess` finds by their
//! looks and their `names`. It finds a secret as it is written, line by line, through any depth of
//! JSON `escapes`, and where a message cut it short. For a stream, it holds back what may be the
//! start of one.

mod escapes;
mod guess;
mod names;

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use escapes::Unescaped;
pub use guess::{
    credentials_in_url, looks_secret, secrets_in_command, secrets_in_credential,
    secrets_in_setting, secrets_in_value,
};
pub use names::holds_credential;
use serde_json::Value;

pub const HIDDEN: &str = "[redacted]";
/// Stands for a raw stream that spelled a secret in pieces, which no search finds.
pub const WITHHELD: &str = "[withheld: the response held a secret]";

/// A shorter value turns up in ordinary text. It is hidden only if it was declared a secret, and
/// then only as a whole word.
const SHORTEST_SECRET: usize = 8;
/// A shorter value cannot be hidden even as a whole word.
pub const SHORTEST_DECLARED: usize = 4;

#[derive(Debug, Default)]
pub struct Redactor {
    /// Each secret as it is, and as it reads through escapes.
    spellings: Vec<String>,
    finder: Option<AhoCorasick>,
    /// Some secret is hidden only as a whole word.
    has_words: bool,
}

impl Redactor {
    pub fn new(secrets: &[String]) -> Self {
        // After a backslash, as in a Windows path, a secret's first letter may read as an escape.
        let readings = |secret: &String| {
            [
                secret.clone(),
                Unescaped::of(secret).text,
                Unescaped::of(&format!("\\{secret}")).text,
            ]
        };
        let mut spellings: Vec<String> = secrets.iter().flat_map(readings).collect();
        // A program may print a file of many lines with something before each.
        let lines = spellings.iter().flat_map(|spelling| secret_lines(spelling));
        spellings.extend(lines.collect::<Vec<_>>());
        spellings.retain(|spelling| is_long_enough(spelling));
        let words = secrets
            .iter()
            .filter(|secret| !is_long_enough(secret) && !is_too_short_to_hide(secret));
        let has_words = words.clone().next().is_some();
        spellings.extend(words.cloned());
        spellings.sort();
        spellings.dedup();
        let finder = (!spellings.is_empty()).then(|| {
            AhoCorasick::new(&spellings).expect("secrets are far below the automaton's size limit")
        });
        Self {
            spellings,
            finder,
            has_words,
        }
    }

    /// A redactor that hides `more` as well.
    pub fn and(&self, more: &[String]) -> Self {
        Self::new(&[&self.spellings, more].concat())
    }

    /// Whether it has no secret to hide.
    pub fn is_idle(&self) -> bool {
        self.finder.is_none()
    }

    pub fn finds(&self, text: &str) -> bool {
        !self.spans(text).is_empty()
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let spans = self.spans(text);
        if spans.is_empty() {
            return Cow::Borrowed(text);
        }
        Cow::Owned(without(text, &spans))
    }

    /// Redacts every string, number and key in `value`, and says whether any held a secret.
    pub fn value(&self, value: &mut Value) -> bool {
        match value {
            Value::String(text) if self.finds(text) => {
                *text = self.text(text).into_owned();
                true
            }
            Value::Number(number) if !self.is_idle() && self.finds(&number.to_string()) => {
                *value = HIDDEN.into();
                true
            }
            Value::Array(items) => {
                let mut found = false;
                for item in items {
                    found |= self.value(item);
                }
                found
            }
            Value::Object(entries) => {
                let mut found = entries.keys().any(|key| self.finds(key));
                if found {
                    let renamed = std::mem::take(entries)
                        .into_iter()
                        .map(|(key, item)| (self.text(&key).into_owned(), item));
                    *entries = renamed.collect();
                }
                for item in entries.values_mut() {
                    found |= self.value(item);
                }
                found
            }
            _ => false,
        }
    }

    /// Takes from `pending`, a stream's unshown text, all that cannot be the start of a secret.
    pub fn release(&self, pending: &mut String) -> String {
        if self.is_idle() {
            return std::mem::take(pending);
        }
        let read = Unescaped::of(pending);
        let doubtful = self
            .undecided_from(pending)
            .min(read.written_at(self.undecided_from(&read.text)));
        let mut spans = self.spans(pending);
        let indivisible = joined([spans.clone(), read.escapes].concat());
        let straddled = indivisible
            .into_iter()
            .find(|span| span.contains(&doubtful));
        let kept = pending.split_off(straddled.map_or(doubtful, |span| span.start));
        let released = std::mem::replace(pending, kept);
        spans.retain(|span| span.end <= released.len());
        without(&released, &spans)
    }

    /// Redacts a text that was cut off, perhaps inside a secret, and says whether it ended in one.
    pub fn cut_off(&self, text: &mut String) -> bool {
        let shown = self.release(text);
        let ended_in_secret = is_long_enough(text) || self.finds(text);
        *text = shown + if ended_in_secret { HIDDEN } else { text };
        ended_in_secret
    }

    /// Where the part of `text` starts that cannot be judged without more. Whether a short secret
    /// is a whole word depends on the character after it, and on the one before.
    fn undecided_from(&self, text: &str) -> usize {
        let unfinished = self.unfinished_from(text);
        if !self.has_words {
            return unfinished;
        }
        let words = self.spellings.iter().filter(|word| !is_long_enough(word));
        let start = words
            .filter_map(|word| text.strip_suffix(word.as_str()))
            .fold(unfinished, |start, before| start.min(before.len()));
        match text[..start].chars().next_back() {
            Some(last) if last.is_alphanumeric() => start - last.len_utf8(),
            _ => start,
        }
    }

    /// The start of the longest ending of `text` that more text could make a secret of.
    fn unfinished_from(&self, text: &str) -> usize {
        let start_of = |secret: &String| {
            (text.len().saturating_sub(secret.len() - 1)..text.len())
                .find(|start| secret.as_bytes().starts_with(&text.as_bytes()[*start..]))
        };
        self.spellings
            .iter()
            .filter_map(start_of)
            .min()
            .unwrap_or(text.len())
    }

    /// The byte ranges to hide.
    fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let Some(finder) = &self.finder else {
            return Vec::new();
        };
        let hits = |text: &str| {
            // Messages quote a long value up to an ellipsis, which may fall inside a secret.
            let shortened = text
                .match_indices('…')
                .map(|(end, _)| self.unfinished_from(&text[..end])..end)
                .filter(|span| is_long_enough(&text[span.clone()]));
            finder
                .find_overlapping_iter(text)
                .map(|hit| hit.range())
                .filter(|hit| is_long_enough(&text[hit.clone()]) || is_whole_word(text, hit))
                .chain(shortened)
                .collect::<Vec<_>>()
        };
        let mut spans = hits(text);
        if text.contains('\\') {
            let read = Unescaped::of(text);
            let written = |hit: Range<usize>| read.written_at(hit.start)..read.written_at(hit.end);
            spans.extend(hits(&read.text).into_iter().map(written));
        }
        joined(spans)
    }
}

pub fn is_long_enough(secret: &str) -> bool {
    secret.chars().count() >= SHORTEST_SECRET
}

/// Whether a declared secret is one that no redactor hides.
pub fn is_too_short_to_hide(secret: &str) -> bool {
    secret.chars().count() < SHORTEST_DECLARED
}

/// The lines of a secret, without those that only frame a PEM block.
fn secret_lines(secret: &str) -> impl Iterator<Item = String> {
    let is_frame = |line: &str| line.ends_with("-----");
    let lines = secret.lines().map(str::trim);
    lines.filter(move |line| !is_frame(line)).map(str::to_owned)
}

fn is_whole_word(text: &str, span: &Range<usize>) -> bool {
    // Scripts that put no spaces between words put none around a Latin one either.
    let splits_a_word =
        |at: usize| match (text[..at].chars().next_back(), text[at..].chars().next()) {
            (Some(before), Some(after)) => {
                before.is_alphanumeric()
                    && after.is_alphanumeric()
                    && before.is_ascii() == after.is_ascii()
            }
            _ => false,
        };
    !splits_a_word(span.start) && !splits_a_word(span.end)
}

/// `text` with a mark in place of each of `spans`.
fn without(text: &str, spans: &[Range<usize>]) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut done = 0;
    for span in spans {
        shown.push_str(&text[done..span.start]);
        shown.push_str(HIDDEN);
        done = span.end;
    }
    shown + &text[done..]
}

/// `spans` in order, with those that overlap made one, so that no part of either shows.
fn joined(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    spans
}
