//! Hides secrets in any text that leaves the engine or the loader.

use std::borrow::Cow;

use aho_corasick::AhoCorasick;
use serde_json::Value;

pub const HIDDEN: &str = "[redacted]";

/// Hiding a shorter value would garble ordinary text.
const SHORTEST_SECRET: usize = 8;

#[derive(Debug, Default)]
pub struct Redactor {
    spellings: Vec<String>,
    finder: Option<AhoCorasick>,
}

impl Redactor {
    pub fn new(secrets: &[String]) -> Self {
        let long_enough = secrets.iter().filter(|secret| secret.chars().count() >= SHORTEST_SECRET);
        let mut spellings: Vec<String> = long_enough.flat_map(|secret| spellings(secret)).collect();
        spellings.sort();
        spellings.dedup();
        let finder = (!spellings.is_empty())
            .then(|| AhoCorasick::new(&spellings).expect("secrets are far below the automaton's size limit"));
        Self { spellings, finder }
    }

    pub fn is_idle(&self) -> bool {
        self.finder.is_none()
    }

    pub fn finds(&self, text: &str) -> bool {
        self.finder.as_ref().is_some_and(|finder| finder.is_match(text))
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let spans = self.spans(text);
        if spans.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut shown = String::with_capacity(text.len());
        let mut done = 0;
        for (start, end) in spans {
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
            Value::Array(items) => items.iter_mut().fold(false, |found, item| self.value(item) | found),
            Value::Object(entries) => {
                let in_keys = entries.keys().any(|key| self.finds(key));
                if in_keys {
                    let renamed = std::mem::take(entries)
                        .into_iter()
                        .map(|(key, item)| (self.text(&key).into_owned(), item));
                    *entries = renamed.collect();
                }
                entries.values_mut().fold(in_keys, |found, item| self.value(item) | found)
            }
            _ => false,
        }
    }

    /// Takes from `pending`, a stream's unshown text, all that cannot be the start of a secret.
    pub fn release(&self, pending: &mut String) -> String {
        let longest = self.spellings.iter().map(String::len).max().unwrap_or(0);
        let may_grow = |start: &usize| {
            let tail = pending.get(*start..);
            tail.is_some_and(|tail| {
                self.spellings.iter().any(|secret| secret.len() > tail.len() && secret.starts_with(tail))
            })
        };
        let mut keep_from =
            (pending.len().saturating_sub(longest)..pending.len()).find(may_grow).unwrap_or(pending.len());
        if let Some((start, _)) =
            self.spans(pending).into_iter().find(|(start, end)| (*start..*end).contains(&keep_from))
        {
            keep_from = start;
        }
        let kept = pending.split_off(keep_from);
        self.text(&std::mem::replace(pending, kept)).into_owned()
    }

    /// The byte ranges to hide, with overlapping secrets joined so that no part of either shows.
    fn spans(&self, text: &str) -> Vec<(usize, usize)> {
        let found = self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(text));
        let mut spans: Vec<(usize, usize)> = Vec::new();
        for hit in found {
            let mut start = hit.start();
            while let Some((earlier, _)) = spans.pop_if(|(_, end)| *end > start) {
                start = start.min(earlier);
            }
            spans.push((start, hit.end()));
        }
        spans
    }
}

/// A secret as it is, and as JSON writers escape it, once or inside another JSON string.
fn spellings(secret: &str) -> Vec<String> {
    let escape = |text: &str| {
        let quoted = Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let escaped = escape(secret);
    let with_code_points = |needs_escape: fn(char) -> bool| -> String {
        let spell = |c: char| match needs_escape(c) {
            true => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
            false => c.to_string(),
        };
        escaped.chars().map(spell).collect()
    };
    let once = [
        escaped.replace('/', "\\/"),
        with_code_points(|c| !c.is_ascii()),
        with_code_points(|c| matches!(c, '<' | '>' | '&')),
        escaped.clone(),
    ];
    let twice = once.clone().map(|text| escape(&text));
    [secret.to_owned()].into_iter().chain(once).chain(twice).collect()
}
