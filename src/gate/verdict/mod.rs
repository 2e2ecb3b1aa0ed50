//! Reading a verdict: form is forgiven, and meaning is never guessed.
//!
//! `read` finds the JSON objects in a reply, `fields` takes the verdict out of each, and `doubt`
//! says when a pass among them is only quoted, or is contradicted by something beside it.

mod doubt;
mod fields;
mod read;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

pub use self::read::read_verdict;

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
