//! The kinds of text that the tree is made of.

use std::fmt;

use crate::gate::Outcome;
use crate::run::Status;

/// What a mark or a word means to the reader. Each writer has its own colour for each meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Neutral,
    /// Of little weight, such as a task that waits.
    Quiet,
    /// Under way. A writer that can animate draws a spinner in place of the mark.
    Busy,
    Good,
    Bad,
    Warning,
    /// A check ran and objected.
    Objection,
    /// A check gave no usable verdict.
    Doubt,
    /// Cancelled, interrupted or skipped.
    Stopped,
}

/// The state of something in our own words. It displays as its mark and its words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label {
    /// One cell that tells states apart without colour. A few short labels have none.
    pub mark: &'static str,
    pub words: &'static str,
    pub meaning: Meaning,
}

impl Label {
    pub const RUNNING: Self = Self::new("…", "running", Meaning::Busy);

    pub(in crate::report) const fn new(
        mark: &'static str,
        words: &'static str,
        meaning: Meaning,
    ) -> Self {
        Self {
            mark,
            words,
            meaning,
        }
    }

    /// How a run or a task ended. A pass that nothing `checked` is not shown as good.
    pub fn of_status(status: Status, checked: bool) -> Self {
        let meaning = match status {
            Status::Passed if checked => Meaning::Good,
            Status::Passed => Meaning::Neutral,
            Status::Failed | Status::Invalid | Status::Rejected => Meaning::Bad,
            Status::Flagged => Meaning::Warning,
            Status::Unverified => Meaning::Doubt,
            Status::Cancelled | Status::Interrupted => Meaning::Stopped,
        };
        let (mark, words) = status.label(checked);
        Self::new(mark, words, meaning)
    }

    /// As [`Self::of_status`], for a run that may still be live.
    pub fn of_run(status: Option<Status>, checked: bool) -> Self {
        status.map_or(Self::RUNNING, |status| Self::of_status(status, checked))
    }

    pub fn of_outcome(outcome: Outcome) -> Self {
        let meaning = match outcome {
            Outcome::Pass => Meaning::Good,
            Outcome::Unrecognised | Outcome::Error => Meaning::Doubt,
            Outcome::NeedsRevision | Outcome::Fail => Meaning::Objection,
        };
        Self::new(outcome.mark(), outcome.name(), meaning)
    }

    /// The result of a test that is either met or not, such as a schema.
    pub fn of_test(is_met: bool) -> Self {
        if is_met {
            Self::new("✓", "pass", Meaning::Good)
        } else {
            Self::new("✗", "fail", Meaning::Bad)
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.mark.is_empty() {
            write!(f, "{} ", self.mark)?;
        }
        f.write_str(self.words)
    }
}

/// Text from a model, a tool, a user or a workspace, exactly as the run holds it. It has no
/// `Display`, so that it cannot slip into our words unnoticed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Quote<'a>(pub(super) &'a str);

impl<'a> Quote<'a> {
    pub fn as_str(self) -> &'a str {
        self.0
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

impl AsRef<str> for Quote<'_> {
    fn as_ref(&self) -> &str {
        self.0
    }
}

/// Text that we put together around someone else's words, such as a name from the workspace. A
/// writer guards it as it does a [`Quote`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Phrase(pub(super) String);

impl Phrase {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl AsRef<str> for Phrase {
    fn as_ref(&self) -> &str {
        &self.0
    }
}
