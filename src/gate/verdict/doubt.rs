//! What keeps a pass from counting: it is only a quotation, or something beside it says otherwise.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::Outcome;
use super::fields::{Fields, outcome_of};
use crate::gate::scan::whole_objects;

/// Two judges do not give reasons of this many characters in the same words by chance.
const UNMISTAKABLE_REASON: usize = 40;

/// Where these are false, a validator has refused something in its own terms.
const APPROVALS: [&str; 7] = [
    "valid", "is_valid", "pass", "passed", "ok", "success", "approved",
];

/// Matches an objection outside JSON: "**Verdict:** fail", "it does not pass", "FAILED: 3 tests".
static OBJECTION_IN_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"(fail(s|ed)?|reject(ed)?|needs[ _-]revision)";
    let labelled = format!(
        r"\b(verdict|ruling|decision|judge?ment|outcome|result)[[:punct:]\s]+(is[[:punct:]\s]+)?{word}\b"
    );
    let leading = format!(r"^[[:punct:] \t]*{word}[*_]*[ \t]*($|[.!,]|[:-][ \t]*[^0 \t])");
    let denied = r"\b(does not|doesn't|cannot|can't|should not|must not|will not) pass\b";
    Regex::new(&format!("(?im){labelled}|{leading}|{denied}").replace(r"\b", r"(?-u:\b)"))
        .expect("the pattern is valid")
});

pub(super) fn prose_objects(prose: &str) -> bool {
    // Most replies have no prose, and then a short run need not compile the pattern.
    !prose.trim().is_empty() && OBJECTION_IN_PROSE.is_match(prose)
}

/// An object refuses in other terms than its own `verdict`, or holds another verdict than a pass.
pub(super) fn object_objects(fields: &Fields) -> bool {
    fields
        .iter()
        .any(|(key, value)| (APPROVALS.contains(&key) && *value == false) || holds_objection(value))
}

fn holds_objection(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            (is_verdict_key(key) && value.is_string() && outcome_of(value) != Outcome::Pass)
                || holds_objection(value)
        }),
        Value::Array(elements) => elements.iter().any(holds_objection),
        _ => false,
    }
}

/// The passes in the texts that a check was shown.
pub(super) struct ShownPasses(Vec<Map<String, Value>>);

impl ShownPasses {
    pub fn among(shown: &[&str]) -> Self {
        let mut passes = Self(Vec::new());
        for text in shown {
            passes.add_text(text);
        }
        passes
    }

    /// `pass` says nothing that one of these does not. If it `stands_alone` as the whole reply, it
    /// may still be the check's own, unless it has reasons that can only have been copied.
    pub fn include(&self, pass: &Fields, stands_alone: bool) -> bool {
        let is_long = |value: &Value| {
            value
                .as_str()
                .is_some_and(|text| text.len() >= UNMISTAKABLE_REASON)
        };
        if stands_alone && !pass.iter().any(|(_, value)| is_long(value)) {
            return false;
        }
        self.0.iter().any(|shown| {
            pass.iter()
                .all(|(key, value)| key == "verdict" || shown.get(key) == Some(value))
        })
    }

    fn add_text(&mut self, text: &str) {
        let lower = text.to_ascii_lowercase();
        let mut mentions = lower.split("verdict").skip(1);
        if !mentions.any(|after| {
            after
                .trim_start_matches(|c: char| !c.is_alphanumeric())
                .starts_with("pass")
        }) {
            return;
        }
        // However the pass was written, a check can quote it as a bare `{"verdict": "pass"}`.
        self.0.push(Map::new());
        for object in whole_objects(text) {
            self.add_value(&serde_json::from_str(object).unwrap_or_default());
        }
    }

    fn add_value(&mut self, value: &Value) {
        match value {
            Value::Object(fields) => {
                if fields
                    .iter()
                    .any(|(key, word)| is_verdict_key(key) && outcome_of(word) == Outcome::Pass)
                {
                    let lowered = fields
                        .iter()
                        .map(|(key, value)| (key.trim().to_lowercase(), value.clone()));
                    self.0.push(lowered.collect());
                }
                for field in fields.values() {
                    self.add_value(field);
                }
            }
            Value::Array(elements) => {
                for element in elements {
                    self.add_value(element);
                }
            }
            Value::String(text) => self.add_text(text),
            _ => {}
        }
    }
}

fn is_verdict_key(key: &str) -> bool {
    key.trim().eq_ignore_ascii_case("verdict")
}
