//! A check, its verdict and its parts.

use super::{Label, Meaning, Phrase, Quote};
use crate::gate::{BindingMode, FlaggedItem, Outcome, Trigger, Verdict};
use crate::run::{Check, Run, ToldAgent};

/// A fact that a run from an earlier format lacks.
#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("not recorded")]
pub struct NotRecorded;

#[derive(Debug, Clone, Copy)]
pub struct CheckNode<'a> {
    run: &'a Run,
    pub record: &'a Check,
}

impl<'a> CheckNode<'a> {
    pub fn new(run: &'a Run, record: &'a Check) -> Self {
        Self { run, record }
    }

    pub fn skill(self) -> Quote<'a> {
        Quote(&self.record.start.skill)
    }

    pub fn trigger(self) -> Trigger {
        self.run.binding_of(self.record).trigger
    }

    /// Its trigger and its skill: "post_output grounding".
    pub fn title(self) -> Phrase {
        Phrase(format!("{} {}", self.trigger(), self.skill().0))
    }

    /// " (advisory)" to follow the name of a check that cannot change the status, and else nothing.
    pub fn mode_suffix(self) -> &'static str {
        if self.run.binding_of(self.record).mode == BindingMode::Advisory {
            " (advisory)"
        } else {
            ""
        }
    }

    /// It is a step of a composed skill, and has no binding of its own.
    pub fn is_part(self) -> bool {
        self.record.start.owner.for_check.is_some()
    }

    pub fn state(self) -> Label {
        match self.record.outcome() {
            Some(outcome) => Label::of_outcome(outcome),
            None if self.record.gave_data => Label::new("·", "gave data", Meaning::Quiet),
            None => Label::new("…", "no verdict", Meaning::Warning),
        }
    }

    /// As [`Self::state`], but it says why there is no usable verdict.
    pub fn long_state(self) -> Label {
        let short = self.state();
        let reworded = |words| Label { words, ..short };
        match self.record.outcome() {
            Some(Outcome::Unrecognised) => reworded("unrecognised: the check is not running"),
            Some(Outcome::Error) => reworded("the check could not run"),
            Some(_) => short,
            None if self.record.gave_data => {
                Label::new("→", "gave data to the next part", Meaning::Quiet)
            }
            None if self.record.span.is_open() => Label::new("…", "judging", Meaning::Busy),
            None => Label::new("■", "cut short", Meaning::Stopped),
        }
    }

    pub fn verdict(self) -> Option<VerdictNode<'a>> {
        self.record.verdict.as_ref().map(VerdictNode::new)
    }

    /// The whole message in which the agent was told of this objection, if it was.
    pub fn feedback(self) -> Option<Result<Quote<'a>, NotRecorded>> {
        match self.run.told_agent(self.record) {
            ToldAgent::Nothing => None,
            ToldAgent::Feedback(text) => Some(Ok(Quote(text))),
            ToldAgent::NotRecorded => Some(Err(NotRecorded)),
        }
    }

    /// The steps of a composed skill. Any other check has none.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let parts = self.run.checks_in(&self.record.steps);
        parts.map(move |part| Self::new(self.run, part))
    }

    /// The checks that did the judging: the innermost parts, or else this check itself.
    pub fn leaves(self) -> Vec<Self> {
        let leaves: Vec<Self> = self.parts().flat_map(Self::leaves).collect();
        if leaves.is_empty() {
            vec![self]
        } else {
            leaves
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct VerdictNode<'a> {
    pub record: &'a Verdict,
}

impl<'a> VerdictNode<'a> {
    pub fn new(record: &'a Verdict) -> Self {
        Self { record }
    }

    pub fn state(self) -> Label {
        Label::of_outcome(self.record.outcome)
    }

    /// The judge's reasons, or what kept it from giving a verdict.
    pub fn reasoning(self) -> Quote<'a> {
        Quote(&self.record.reasoning)
    }

    /// The reasoning, unless the verdict is a pass, which a summary need not explain.
    pub fn complaint(self) -> Option<Quote<'a>> {
        (self.record.outcome != Outcome::Pass).then(|| self.reasoning())
    }

    /// "confidence 0.8", if the judge gave one.
    pub fn confidence(self) -> Option<String> {
        let confidence = self.record.confidence?;
        Some(format!("confidence {confidence}"))
    }

    pub fn claims(self) -> impl Iterator<Item = ClaimNode<'a>> {
        self.record.items.iter().map(|record| ClaimNode { record })
    }
}

/// A claim that a judge objects to.
#[derive(Debug, Clone, Copy)]
pub struct ClaimNode<'a> {
    pub record: &'a FlaggedItem,
}

impl<'a> ClaimNode<'a> {
    pub fn text(self) -> Quote<'a> {
        Quote(&self.record.text)
    }

    /// What the judge finds wrong with it.
    pub fn issue(self) -> Option<Quote<'a>> {
        self.record.issue.as_deref().map(Quote)
    }
}
