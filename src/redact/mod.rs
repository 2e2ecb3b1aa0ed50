//! Hides secrets in any text that leaves the engine or the loader.
//!
//! `names` says which variables, headers and URL parts hold secrets, and a [`Redactor`] is built
//! from their values. It finds a secret as it is written, through any depth of JSON `escapes`, and
//! where a message cut it short. For a stream, it holds back what may be the start of one.

mod escapes;
mod names;

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use escapes::Unescaped;
pub use names::{credentials_in_url, holds_credential, looks_secret};
use serde_json::Value;

pub const HIDDEN: &str = "[redacted]";
/// Stands for a raw stream that spelled a secret in pieces, which no search finds.
pub const WITHHELD: &str = "[withheld: the response held a secret]";

/// Hiding a shorter value would garble ordinary text.
const SHORTEST_SECRET: usize = 8;

#[derive(Debug, Default)]
pub struct Redactor {
    /// Each secret as it is, and as it reads through escapes.
    spellings: Vec<String>,
    finder: Option<AhoCorasick>,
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
        spellings.retain(|spelling| is_long_enough(spelling));
        spellings.sort();
        spellings.dedup();
        let finder = (!spellings.is_empty()).then(|| {
            AhoCorasick::new(&spellings).expect("secrets are far below the automaton's size limit")
        });
        Self { spellings, finder }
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
        let mut shown = String::with_capacity(text.len());
        let mut done = 0;
        for Range { start, end } in spans {
            shown.push_str(&text[done..start]);
            shown.push_str(HIDDEN);
            done = end;
        }
        Cow::Owned(shown + &text[done..])
    }

    /// Redacts every string and key in `value`, and says whether any held a secret.
    pub fn value(&self, value: &mut Value) -> bool {
        match value {
            Value::String(text) if self.finds(text) => {
                *text = self.text(text).into_owned();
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
            .unfinished_from(pending)
            .min(read.written_at(self.unfinished_from(&read.text)));
        let indivisible = joined([self.spans(pending), read.escapes].concat());
        let straddled = indivisible
            .into_iter()
            .find(|span| span.contains(&doubtful));
        let kept = pending.split_off(straddled.map_or(doubtful, |span| span.start));
        self.text(&std::mem::replace(pending, kept)).into_owned()
    }

    /// Redacts a text that was cut off, perhaps inside a secret, and says whether it ended in one.
    pub fn cut_off(&self, text: &mut String) -> bool {
        let shown = self.release(text);
        let ended_in_secret = is_long_enough(text);
        *text = shown + if ended_in_secret { HIDDEN } else { text };
        ended_in_secret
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
