//! Finding the claims, their evidence and the summaries in a piece of content.

use serde_json::Value;

use super::ClaimKeys;
use crate::gate::{json, scan};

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
    pub fn read(content: &str, keys: &ClaimKeys) -> Self {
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
    fn read_answer(&mut self, text: &str, keys: &ClaimKeys) {
        let prose = self.walk_objects_in(text, keys);
        self.summaries.extend(prose);
    }

    /// Reads the JSON objects in `text`, and returns the prose around them.
    fn walk_objects_in(&mut self, text: &str, keys: &ClaimKeys) -> Vec<String> {
        let mut prose = Vec::new();
        let mut prose_start = 0;
        for object in scan::whole_objects(text) {
            // An object that repeats a key has two readings, so it stays prose.
            if let Ok(value) = json::parse(object) {
                let span = json::range_within(text, object);
                prose.push(text[prose_start..span.start].to_owned());
                self.walk(&value, keys);
                prose_start = span.end;
            }
        }
        prose.push(text[prose_start..].to_owned());
        prose
    }

    fn walk(&mut self, value: &Value, keys: &ClaimKeys) {
        match value {
            // This is one of the task results that `checkpoint` and `pre_synthesis` judge. The
            // names of its task and agent claim nothing.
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
            Value::Array(items) => {
                for item in items {
                    self.walk(item, keys);
                }
            }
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
