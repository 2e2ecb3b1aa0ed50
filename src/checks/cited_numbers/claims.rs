//! Finding the claims, their evidence and the summaries in a piece of content.

use serde_json::Value;

use super::Settings;
use crate::checks::given::is_task_result;
use crate::gate::{json, scan};

/// Keys that describe the answer, not its subject.
const BOOKKEEPING: [&str; 2] = ["confidence", "schema_version"];

/// Keys under which an answer states its result, in any case.
const SUMMARIES: [&str; 5] = ["summary", "answer", "final_answer", "conclusion", "claims"];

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
    /// Whether an object with the shape of a task's result is one.
    may_list_tasks: bool,
}

impl Statements {
    pub fn read(content: &str, keys: &Settings, may_list_tasks: bool) -> Self {
        let mut found = Self {
            may_list_tasks,
            ..Self::default()
        };
        let answer = json::parse(content).unwrap_or_else(|_| content.into());
        found.read_answer(&answer, keys);
        found
    }

    /// Reads one agent's answer. What lies around the JSON in it counts as summary.
    fn read_answer(&mut self, answer: &Value, keys: &Settings) {
        let (claims, values) = (self.claims.len(), self.other_values.len());
        match answer {
            Value::String(text) => {
                let prose = self.walk_objects_in(text, keys);
                self.summaries.extend(prose);
            }
            _ => self.walk(answer, keys),
        }
        // With no claim of its own to go by, any value of the answer might be one.
        if self.claims.len() == claims {
            self.summaries.extend(self.other_values.drain(values..));
        }
    }

    /// All that is in a summary needs evidence, but for the other fields of the claims in it.
    fn read_summary(&mut self, summary: &Value, keys: &Settings) {
        match summary {
            Value::Array(items) => {
                for item in items {
                    self.read_summary(item, keys);
                }
            }
            Value::Object(fields) if fields.contains_key(&keys.claim_key) => {
                self.walk(summary, keys);
            }
            _ => {
                let before = self.other_values.len();
                self.walk(summary, keys);
                self.summaries.extend(self.other_values.drain(before..));
            }
        }
    }

    /// Reads the JSON objects in `text`, and returns the prose around them.
    fn walk_objects_in(&mut self, text: &str, keys: &Settings) -> Vec<String> {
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

    fn walk(&mut self, value: &Value, keys: &Settings) {
        match value {
            _ if self.may_list_tasks && is_task_result(value) => {
                self.may_list_tasks = false;
                self.read_answer(&value["result"], keys);
                self.may_list_tasks = true;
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
                    } else if SUMMARIES.iter().any(|name| key.eq_ignore_ascii_case(name)) {
                        self.read_summary(field, keys);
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
