//! Reading a verdict: form is forgiven, and meaning is never guessed.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::packaging::closes_reasoning;
use super::scan::bracketed;
use super::{json, split_reasoning};
use crate::text::{glimpse, one_line, shorten};

const ITEM_LISTS: [&str; 4] = [
    "flagged_items",
    "uncited_claims",
    "contradictions",
    "violations",
];

/// Matches a failing verdict outside JSON, as in "**Verdict:** fail" or "my verdict is fail".
static OBJECTION_IN_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)\bverdict[[:punct:]\s]+(is[[:punct:]\s]+)?(fail|needs[ _-]revision)")
        .expect("the pattern is valid")
});

/// How a check ended. The order is from best to worst, so that the greatest of several counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Pass,
    /// The reply is JSON with no verdict, or with another word.
    Unrecognised,
    /// The check could not run.
    Error,
    NeedsRevision,
    Fail,
}

impl Outcome {
    /// Whether the check ran and objected.
    pub fn is_failure(self) -> bool {
        self >= Self::NeedsRevision
    }

    /// Whether the check gave a verdict, good or bad.
    pub fn is_usable(self) -> bool {
        self == Self::Pass || self.is_failure()
    }

    /// One cell that tells the outcomes apart without colour.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Pass => "✓",
            Self::Unrecognised => "?",
            Self::Error => "!",
            Self::NeedsRevision | Self::Fail => "✗",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Unrecognised => "unrecognised",
            Self::Error => "error",
            Self::NeedsRevision => "needs-revision",
            Self::Fail => "fail",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub outcome: Outcome,
    /// The judge's reasoning, or what kept it from giving a verdict.
    pub reasoning: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<FlaggedItem>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested_response: Option<String>,
}

/// A claim that a judge objects to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlaggedItem {
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
}

impl Verdict {
    pub fn new(outcome: Outcome, reasoning: impl Into<String>) -> Self {
        Self {
            outcome,
            reasoning: reasoning.into(),
            items: Vec::new(),
            confidence: None,
            suggested_response: None,
        }
    }

    /// A composed skill's verdict: the worst of its parts', in the words of all that are to blame.
    pub fn combine(parts: Vec<Self>) -> Self {
        let Some(worst) = parts.iter().map(|part| part.outcome).max() else {
            return Self::new(Outcome::Unrecognised, "none of its parts gave a verdict");
        };
        let mut combined = Self::new(worst, "");
        for part in parts
            .into_iter()
            .filter(|part| part.outcome == worst || part.outcome.is_failure())
        {
            if !combined.reasoning.contains(&part.reasoning) {
                combined.reasoning = format!("{} {}", combined.reasoning, part.reasoning)
                    .trim()
                    .to_owned();
            }
            combined.add_items(part.items);
            combined.confidence = combined
                .confidence
                .into_iter()
                .chain(part.confidence)
                .reduce(f64::min);
            combined.suggested_response = combined.suggested_response.or(part.suggested_response);
        }
        combined
    }

    fn add_items(&mut self, items: impl IntoIterator<Item = FlaggedItem>) {
        let mut seen: HashSet<String> = self.items.iter().map(|item| item.text.clone()).collect();
        self.items.extend(
            items
                .into_iter()
                .filter(|item| seen.insert(item.text.clone())),
        );
    }
}

/// Reads a judge's or a tool's reply. Of several top-level verdicts, the strictest counts.
pub fn read_verdict(reply: &str) -> Verdict {
    let (_, reply) = split_reasoning(reply);
    let mut strictest: Option<Verdict> = None;
    let is_pass = |verdict: &Option<Verdict>| {
        verdict
            .as_ref()
            .is_some_and(|verdict| verdict.outcome == Outcome::Pass)
    };
    let mut first_object = None;
    let mut hides_a_verdict = false;
    let mut done = 0;
    for stretch in bracketed(reply) {
        let span = json::range_within(reply, stretch);
        let prose = reply.get(done..span.start).unwrap_or_default();
        hides_a_verdict |= prose_says_fail(prose);
        // A pass before the end of a reasoning block was only being considered.
        if closes_reasoning(prose) && is_pass(&strictest) {
            strictest = None;
        }
        done = span.end;
        let Some(fields) = fields_of(stretch) else {
            hides_a_verdict |= stretch.to_ascii_lowercase().contains("verdict");
            continue;
        };
        first_object.get_or_insert(stretch);
        if let Some(verdict) = verdict_in(&fields)
            && strictest
                .as_ref()
                .is_none_or(|other| verdict.outcome > other.outcome)
        {
            strictest = Some(verdict);
        }
    }
    if closes_reasoning(&reply[done..]) && is_pass(&strictest) {
        return Verdict::new(Outcome::Error, "its only pass stands in its reasoning");
    }
    hides_a_verdict |= prose_says_fail(&reply[done..]);
    let quote = |text: &str| glimpse(text.trim(), 120);
    match (strictest, first_object) {
        // What could not be read may be the real verdict, and the pass only a quotation.
        (Some(verdict), _) if verdict.outcome == Outcome::Pass && hides_a_verdict => Verdict::new(
            Outcome::Error,
            "its reply holds a pass beside another verdict that cannot be read",
        ),
        (Some(verdict), _) => verdict,
        (None, Some(object)) => Verdict::new(
            Outcome::Unrecognised,
            format!("{} has no verdict", quote(object)),
        ),
        (None, None) if reply.trim().is_empty() => {
            Verdict::new(Outcome::Error, "its reply is empty")
        }
        (None, None) => Verdict::new(
            Outcome::Error,
            format!("its reply holds no JSON object: {}", quote(reply)),
        ),
    }
}

fn prose_says_fail(prose: &str) -> bool {
    // Most replies have no prose, and then a short run need not compile the pattern.
    !prose.trim().is_empty() && OBJECTION_IN_PROSE.is_match(prose)
}

/// An object's fields with their keys in lower case. A value that no reader could hold is null.
fn fields_of(stretch: &str) -> Option<Vec<(String, Value)>> {
    let field = |(key, value): (&str, &str)| {
        let key = serde_json::from_str::<String>(key).unwrap_or_default();
        (
            key.trim().to_lowercase(),
            serde_json::from_str(value).unwrap_or_default(),
        )
    };
    Some(json::entries(stretch)?.into_iter().map(field).collect())
}

fn verdict_in(fields: &[(String, Value)]) -> Option<Verdict> {
    let all = |name: &'static str| {
        fields
            .iter()
            .filter(move |(key, _)| key == name)
            .map(|(_, value)| value)
    };
    let word = all("verdict").max_by_key(|word| outcome_of(word))?;
    let outcome = outcome_of(word);
    if outcome == Outcome::Unrecognised {
        let word = word.to_string();
        return Some(Verdict::new(
            outcome,
            format!(
                "the verdict {} is not pass, fail or needs-revision",
                shorten(&word, 120)
            ),
        ));
    }
    let mut verdict = Verdict::new(
        outcome,
        all("reasoning").find_map(words).unwrap_or_default(),
    );
    verdict.confidence = all("confidence").find_map(Value::as_f64);
    verdict.suggested_response = all("suggested_response").find_map(words);
    let lists = ITEM_LISTS.into_iter().flat_map(all);
    let entries = lists.flat_map(|list| {
        list.as_array()
            .map_or(std::slice::from_ref(list), Vec::as_slice)
    });
    verdict.add_items(entries.filter_map(item));
    if verdict.reasoning.is_empty() && outcome.is_failure() {
        verdict.reasoning = format!("the verdict was {}, with no reasoning", outcome.name());
    }
    Some(verdict)
}

fn outcome_of(word: &Value) -> Outcome {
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
