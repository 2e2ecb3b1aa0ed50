//! Finding the claims, their evidence and the summaries in a piece of content.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use super::Keys;
use crate::gate::json;

/// Keys that describe the answer, not its subject.
const BOOKKEEPING: [&str; 2] = ["confidence", "schema_version"];

pub(super) struct Claim {
    pub text: String,
    pub evidence: String,
}

#[derive(Default)]
pub(super) struct Statements {
    pub claims: Vec<Claim>,
    /// Text with no evidence of its own, so any claim's evidence may support it.
    pub summaries: Vec<String>,
    other_values: Vec<String>,
}

impl Statements {
    pub fn read(content: &str, keys: &Keys) -> Self {
        let mut found = Self::default();
        match json::parse(content) {
            Ok(value) => found.walk(&value, keys),
            Err(_) => found.read_answer(content, keys),
        }
        // With no claim to go by, any value might be one.
        if found.claims.is_empty() {
            found.summaries.append(&mut found.other_values);
        }
        found
    }

    /// What lies around the JSON in an agent's answer counts as summary.
    fn read_answer(&mut self, text: &str, keys: &Keys) {
        let prose = self.walk_objects_in(text, keys);
        self.summaries.extend(prose);
    }

    /// Gives what lies between them.
    fn walk_objects_in(&mut self, text: &str, keys: &Keys) -> Vec<String> {
        let (mut prose, mut prose_start, mut scanned) = (Vec::new(), 0, 0);
        for (start, _) in text.match_indices('{') {
            if start < scanned {
                continue;
            }
            let mut unread = &text.as_bytes()[start..];
            let is_whole =
                IgnoredAny::deserialize(&mut Deserializer::from_reader(&mut unread)).is_ok();
            let end = text.len() - unread.len();
            // Broken JSON is prose up to its fault. Looking inside it again would take quadratic time.
            scanned = end - 1;
            if is_whole && let Ok(value) = json::parse(&text[start..end]) {
                prose.push(text[prose_start..start].to_owned());
                self.walk(&value, keys);
                prose_start = end;
            }
        }
        prose.push(text[prose_start..].to_owned());
        prose
    }

    fn walk(&mut self, value: &Value, keys: &Keys) {
        match value {
            // One of the results that `checkpoint` and `pre_synthesis` judge. Its names claim nothing.
            Value::Object(fields) if fields.keys().eq(["task", "agent", "result"]) => {
                match &fields["result"] {
                    Value::String(answer) => self.read_answer(answer, keys),
                    answer => self.walk(answer, keys),
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    if *key == keys.claim_key {
                        let evidence = fields
                            .get(&keys.evidence_key)
                            .map(words)
                            .unwrap_or_default();
                        self.claims.push(Claim {
                            text: words(field),
                            evidence,
                        });
                    } else if key == "summary" {
                        let before = self.other_values.len();
                        self.walk(field, keys);
                        self.summaries.extend(self.other_values.drain(before..));
                    } else if !BOOKKEEPING.contains(&key.as_str()) {
                        self.walk(field, keys);
                    }
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.walk(item, keys)),
            // One agent's JSON answer is often a string in another document.
            Value::String(text) => match json::parse(text) {
                Ok(inner @ (Value::Object(_) | Value::Array(_))) => self.walk(&inner, keys),
                _ => {
                    let prose = self.walk_objects_in(text, keys);
                    self.other_values.extend(prose);
                }
            },
            Value::Number(number) => self.other_values.push(number.to_string()),
            Value::Bool(_) | Value::Null => {}
        }
    }
}

/// The strings and numbers in `value`, one to a line.
fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields.values().map(words).collect::<Vec<_>>().join("\n"),
        Value::Bool(_) | Value::Null => String::new(),
    }
}
