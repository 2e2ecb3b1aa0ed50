//! The verdict that one JSON object states.

use serde_json::Value;

use super::{FlaggedItem, Outcome, Verdict};
use crate::gate::json;
use crate::text::{one_line, shorten};

const ITEM_LISTS: [&str; 4] = [
    "flagged_items",
    "uncited_claims",
    "contradictions",
    "violations",
];

/// The names under which judges explain themselves, with the one that they are asked for first.
const REASONS: [&str; 11] = [
    "reasoning",
    "reason",
    "reasons",
    "explanation",
    "rationale",
    "justification",
    "feedback",
    "critique",
    "message",
    "comment",
    "summary",
];

/// An object's fields with their keys in lower case. A key may be repeated, and a value that no
/// reader could hold is null.
pub(super) struct Fields(Vec<(String, Value)>);

impl Fields {
    pub fn of(stretch: &str) -> Option<Self> {
        let field = |(key, value): (&str, &str)| {
            let key = serde_json::from_str::<String>(key).unwrap_or_default();
            (
                key.trim().to_lowercase(),
                serde_json::from_str(value).unwrap_or_default(),
            )
        };
        Some(Self(
            json::entries(stretch)?.into_iter().map(field).collect(),
        ))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// The verdict that the object states, if it has a `verdict`. Its reasoning may be empty.
    pub fn verdict(&self) -> Option<Verdict> {
        let word = self.all("verdict").max_by_key(|word| outcome_of(word))?;
        let outcome = outcome_of(word);
        if outcome == Outcome::Unrecognised {
            let word = word.to_string();
            let word = shorten(&word, 120);
            let reasoning = format!("the verdict {word} is not pass, fail or needs-revision");
            return Some(Verdict::new(outcome, reasoning));
        }
        let reasoning = REASONS
            .iter()
            .flat_map(|name| self.all(name))
            .find_map(words);
        let mut verdict = Verdict::new(outcome, reasoning.unwrap_or_default());
        verdict.confidence = self.all("confidence").find_map(Value::as_f64);
        verdict.suggested_response = self.all("suggested_response").find_map(words);
        let lists = ITEM_LISTS.iter().flat_map(|name| self.all(name));
        let entries = lists.flat_map(|list| {
            list.as_array()
                .map_or(std::slice::from_ref(list), Vec::as_slice)
        });
        verdict.add_items(entries.filter_map(item));
        Some(verdict)
    }

    fn all(&self, name: &'static str) -> impl Iterator<Item = &Value> {
        self.iter()
            .filter(move |(key, _)| *key == name)
            .map(|(_, value)| value)
    }
}

pub(super) fn outcome_of(word: &Value) -> Outcome {
    let word = word
        .as_str()
        .unwrap_or_default()
        .to_ascii_lowercase()
        .replace(['_', '-'], " ");
    match one_line(&word).as_str() {
        "pass" => Outcome::Pass,
        "fail" => Outcome::Fail,
        "needs revision" => Outcome::NeedsRevision,
        _ => Outcome::Unrecognised,
    }
}

fn item(entry: &Value) -> Option<FlaggedItem> {
    let field = |name: &str| words(entry.get(name)?);
    let text = field("claim")
        .or_else(|| field("description"))
        .or_else(|| field("issue"))
        .or_else(|| words(entry))?;
    Some(FlaggedItem {
        issue: field("issue").filter(|issue| *issue != text),
        text,
    })
}

fn words(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null => return None,
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    };
    (!text.is_empty()).then_some(text)
}
