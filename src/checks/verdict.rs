//! What a check answers.

use rmcp::model::{JsonObject, object};
use serde::Serialize;
use serde_json::{Value, json};

use super::error::CheckError;
use crate::gate::Outcome;

/// How many problems one verdict spells out. An agent is prompted with it, so it must be short.
const MAX_PROBLEMS: usize = 20;

/// A verdict, or why the check could not decide. The second is sent as a tool error.
pub(super) type Decision = Result<ToolVerdict, CheckError>;

/// A verdict as this server sends it. The engine reads it back with `gate::read_verdict`.
pub(super) struct ToolVerdict {
    pub outcome: Outcome,
    /// For anything but a pass, what the agent should change.
    pub reasoning: String,
    pub items: Vec<String>,
    /// Only `sourced` gives these, and it gives all of them.
    pub unsourced: Option<Vec<Span>>,
}

/// A stretch of the content, with offsets in characters.
#[derive(Serialize)]
pub(super) struct Span {
    pub text: String,
    pub start: usize,
    pub end: usize,
}

impl ToolVerdict {
    pub fn pass(reasoning: String) -> Self {
        Self {
            outcome: Outcome::Pass,
            reasoning,
            items: Vec::new(),
            unsourced: None,
        }
    }

    pub fn fail(reasoning: String, items: Vec<String>) -> Self {
        Self {
            outcome: Outcome::Fail,
            reasoning,
            items,
            unsourced: None,
        }
    }

    pub fn into_json(mut self) -> Value {
        self.items.truncate(MAX_PROBLEMS);
        let mut verdict = json!({
            "verdict": self.outcome,
            "confidence": 1.0,
            "reasoning": self.reasoning,
            "flagged_items": self.items,
        });
        if let Some(unsourced) = self.unsourced {
            verdict["unsourced"] = json!(unsourced);
        }
        verdict
    }

    pub fn schema() -> JsonObject {
        object(json!({
            "type": "object",
            "required": ["verdict", "confidence", "reasoning", "flagged_items"],
            "properties": {
                "verdict": {"type": "string", "enum": ["pass", "fail", "needs-revision"]},
                "confidence": {"type": "number"},
                "reasoning": {"type": "string"},
                "flagged_items": {"type": "array", "items": {"type": "string"}},
                "unsourced": {"type": "array", "items": {
                    "type": "object",
                    "required": ["text", "start", "end"],
                    "properties": {
                        "text": {"type": "string"},
                        "start": {"type": "integer"},
                        "end": {"type": "integer"},
                    },
                }},
            },
        }))
    }
}

/// The first problems as one text, saying how many were left out.
pub(super) fn listed(problems: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let left_out = problems.len().saturating_sub(MAX_PROBLEMS);
    let mut shown: Vec<_> = problems.take(MAX_PROBLEMS).collect();
    if left_out > 0 {
        shown.push(format!("({left_out} more)"));
    }
    shown.join(separator)
}

/// A string as it is, and any other value as JSON.
pub(super) fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
