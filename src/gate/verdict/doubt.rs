//! What keeps a pass from counting: it is only a quotation, or something beside it says otherwise.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::fields::{Fields, outcome_of};

/// Two judges do not give reasons of this many characters in the same words by chance.
const UNMISTAKABLE_REASON: usize = 40;

/// Where these are false, a validator has refused something in its own terms.
const APPROVALS: [&str; 7] = [
    "valid", "is_valid", "pass", "passed", "ok", "success", "approved",
];

/// A sentence with one of these speaks of a verdict that it does not give.
const HEDGES: [&str; 11] = [
    "not", "cannot", "can't", "won't", "wouldn't", "never", "if", "unless", "would", "instead",
    "rather",
];

/// Matches an objection outside JSON: "**Verdict:** fail", "it does not pass", "FAILED: 3 tests".
static OBJECTION_IN_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"(fail(s|ed)?|reject(ed)?|needs[ _-]revision)";
    let label = r"(verdict|ruling|decision|judge?ment|outcome|result)";
    let labelled = format!(r"\b{label}[[:punct:]\s]+(is[[:punct:]\s]+)?{word}\b");
    let leading = format!(r"^[[:punct:] \t]*{word}[*_]*[ \t]*($|[.!,]|[:-][ \t]*[^0 \t])");
    let subject = r"(i|it|this|answer|content|draft|text)";
    let denial = r"(reject|fails|(does not|doesn't|cannot|can't|should not|must not) pass)";
    let pattern = format!(r"(?im){labelled}|{leading}|\b{subject} {denial}\b");
    Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).expect("the pattern is valid")
});

pub(super) fn prose_objects(prose: &str) -> bool {
    // Most replies have no prose, and then a short run need not compile the pattern.
    !prose.trim().is_empty() && OBJECTION_IN_PROSE.is_match(prose)
}

/// An object holds a failing verdict at some depth, or refuses in other terms.
pub(super) fn object_objects(fields: &Fields) -> bool {
    fields.iter().any(|(key, value)| field_objects(key, value))
}

fn field_objects(key: &str, value: &Value) -> bool {
    match value {
        Value::Bool(is_true) => !is_true && APPROVALS.contains(&key),
        Value::String(text) => {
            let said = text
                .get(..8)
                .filter(|start| start.eq_ignore_ascii_case("verdict:"));
            (key.ends_with("verdict") && outcome_of(value).is_failure())
                || (said.is_some() && prose_objects(text))
        }
        Value::Object(fields) => fields
            .iter()
            .any(|(key, value)| field_objects(&key.trim().to_lowercase(), value)),
        Value::Array(elements) => elements.iter().any(|element| field_objects("", element)),
        Value::Null | Value::Number(_) => false,
    }
}

/// A top-level object that says `pass`, with the text on either side of it in its reply.
pub(super) struct StatedPass<'a> {
    pub fields: Fields,
    pub before: &'a str,
    pub after: &'a str,
    /// The object is all of the reply, but for its packaging.
    pub stands_alone: bool,
}

impl StatedPass<'_> {
    /// The check gives this pass itself. `shown` are the texts that it could quote, content first.
    pub fn is_own(&self, shown: &[&str]) -> bool {
        let reasons = || {
            self.fields
                .iter()
                .filter(|(key, _)| *key != "verdict")
                .filter_map(|(_, value)| value.as_str())
        };
        let is_all_in = |text: &str| {
            let text = letters(text);
            reasons().all(|reason| text.contains(&letters(reason)))
        };
        if self.stands_alone {
            let is_long = reasons().any(|reason| reason.len() >= UNMISTAKABLE_REASON);
            let is_echo = |content: &&str| mentions_a_pass(content) && is_all_in(content);
            return !(is_long && shown.first().is_some_and(is_echo));
        }
        let mut with_a_pass = shown.iter().filter(|text| mentions_a_pass(text));
        !self.is_hedged() && !with_a_pass.any(|text| self.is_in_mid_sentence() || is_all_in(text))
    }

    fn is_hedged(&self) -> bool {
        let sentence = self.before.rsplit(['.', '!', '?', ':', '\n']).next();
        let sentence = sentence
            .unwrap_or_default()
            .to_lowercase()
            .replace('’', "'");
        sentence
            .split([' ', ','])
            .any(|word| HEDGES.contains(&word))
    }

    fn is_in_mid_sentence(&self) -> bool {
        let rest = self.after.trim_start_matches([' ', ',', '`', '"', ')']);
        rest.starts_with(char::is_lowercase)
    }
}

/// The text has "verdict" and then "pass", in JSON or in any other notation.
fn mentions_a_pass(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let mut mentions = lower.split("verdict").skip(1);
    mentions.any(|after| {
        after
            .trim_start_matches(|c: char| !c.is_alphanumeric())
            .starts_with("pass")
    })
}

/// A text without the case, spacing and punctuation that a quotation may lose.
fn letters(text: &str) -> String {
    let kept = text.chars().filter(|c| c.is_alphanumeric());
    kept.flat_map(char::to_lowercase).collect()
}
