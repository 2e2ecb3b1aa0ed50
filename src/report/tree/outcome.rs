//! How a run ended: its answer or its error, and what still stands against it.

use indexmap::IndexSet;

use super::run::spending;
use super::{Label, Phrase, Quote};
use crate::gate::annotation;
use crate::run::{Status, Summary};

#[derive(Debug, Clone, Copy)]
pub struct OutcomeNode<'a> {
    pub record: &'a Summary,
}

impl<'a> OutcomeNode<'a> {
    /// What stands before an error, of the run or of any part of it.
    pub const ERROR: &'static str = "error: ";
    /// What is said of a required binding that had nothing to judge.
    pub const NEVER_FIRED: &'static str = "never fired";

    pub fn new(record: &'a Summary) -> Self {
        Self { record }
    }

    pub fn state(self) -> Label {
        Label::of_status(self.record.status, self.record.checked)
    }

    /// The model calls, tokens and time that the run took.
    pub fn spending(self) -> String {
        spending(self.record.usage, self.record.duration_ms * 1000).join(" · ")
    }

    /// The answer without its annotation, or what a refused input is told.
    pub fn answer(self) -> Option<Quote<'a>> {
        self.record.output.as_deref().map(Quote)
    }

    /// The flags that stand against the answer. A refusal has no annotation.
    pub fn annotation(self) -> Option<Phrase> {
        if self.record.status == Status::Rejected {
            return None;
        }
        annotation(&self.record.flags).map(Phrase)
    }

    /// The answer and then its annotation, as `run` prints them.
    pub fn annotated_answer(self) -> Option<Phrase> {
        self.record.annotated().map(Phrase)
    }

    pub fn error(self) -> Option<Quote<'a>> {
        self.record.error.as_deref().map(Quote)
    }

    /// Each required check that had nothing to judge, as "judge on writer and editor".
    pub fn never_fired(self) -> impl Iterator<Item = Phrase> {
        self.record.never_fired.iter().map(move |skill| {
            let silent = self.record.silent_checks.iter();
            let agents: IndexSet<&str> = silent
                .filter(|check| check.skill == *skill)
                .filter_map(|check| check.agent.as_deref())
                .collect();
            if agents.is_empty() {
                Phrase(skill.clone())
            } else {
                Phrase(format!(
                    "{skill} on {}",
                    Vec::from_iter(agents).join(" and ")
                ))
            }
        })
    }

    /// All of [`Self::never_fired`] on one line, if there are any.
    pub fn never_fired_list(self) -> Option<Phrase> {
        let checks: Vec<_> = self.never_fired().map(Phrase::into_string).collect();
        (!checks.is_empty()).then(|| Phrase(checks.join(", ")))
    }

    /// "never fired: a, b", which goes beside the status, if an answer went out that those checks
    /// never saw. When a run gives no answer, it is no news that later checks did not fire.
    pub fn never_fired_note(self) -> Option<Phrase> {
        if self.record.output.is_none() || self.record.status == Status::Rejected {
            return None;
        }
        let skills = self.never_fired_list()?;
        Some(Phrase(format!("{}: {}", Self::NEVER_FIRED, skills.0)))
    }
}
