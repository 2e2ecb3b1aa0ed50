//! A task: one agent's work on one instruction.

use super::{AttemptNode, CheckNode, Label, Meaning, Phrase, Quote};
use crate::run::{Cause, ReplySource, Run, Task, TaskState};
use crate::text::duration;

#[derive(Debug, Clone, Copy)]
pub struct TaskNode<'a> {
    pub(super) run: &'a Run,
    pub record: &'a Task,
}

impl<'a> TaskNode<'a> {
    pub fn new(run: &'a Run, record: &'a Task) -> Self {
        Self { run, record }
    }

    pub fn agent(self) -> Quote<'a> {
        Quote(&self.record.start.agent)
    }

    /// Its id in its coordinator's plan, unless that is only its agent's name.
    pub fn own_name(self) -> Option<Quote<'a>> {
        let start = &self.record.start;
        (start.name != start.agent).then_some(Quote(&start.name))
    }

    /// Its name under those of its coordinators: "root/research".
    pub fn path(self) -> Phrase {
        Phrase(self.run.path(self.record))
    }

    /// Its path, with its agent where the path does not say it.
    pub fn title(self) -> Phrase {
        let path = self.path();
        match self.own_name() {
            Some(_) => Phrase(format!("{} ({})", path.0, self.agent().0)),
            None => path,
        }
    }

    pub fn is_delegated(self) -> bool {
        self.record.start.parent.is_some()
    }

    /// What its coordinator asked for, or the run's input for the root task.
    pub fn instruction(self) -> Quote<'a> {
        Quote(&self.record.start.instruction)
    }

    /// As [`Self::long_state`], but a task that never started has no mark.
    pub fn state(self) -> Label {
        let label = self.long_state();
        match self.record.state {
            TaskState::Waiting | TaskState::Skipped => Label { mark: "", ..label },
            TaskState::Running | TaskState::Ended(_) => label,
        }
    }

    pub fn long_state(self) -> Label {
        match self.record.state {
            TaskState::Waiting => Label::new("○", "waiting", Meaning::Quiet),
            TaskState::Running => Label::RUNNING,
            TaskState::Skipped => Label::new("–", "skipped", Meaning::Stopped),
            TaskState::Ended(status) => Label::of_status(status, self.run.checked(self.record)),
        }
    }

    /// Why a waiting task has not started: "queued", or "after a, b".
    pub fn waiting_for(self) -> Phrase {
        let start = &self.record.start;
        let siblings = match start.parent {
            Some(parent) => self.run.tasks[parent].children.as_slice(),
            None => &[],
        };
        let awaited: Vec<&str> = siblings
            .iter()
            .map(|sibling| &self.run.tasks[*sibling])
            .filter(|other| other.span.is_open() && start.waits_for.contains(&other.start.name))
            .map(|other| other.start.name.as_str())
            .collect();
        if awaited.is_empty() {
            Phrase("queued".to_owned())
        } else {
            Phrase(format!("after {}", awaited.join(", ")))
        }
    }

    /// Why it gave no answer.
    pub fn error(self) -> Option<Quote<'a>> {
        self.record.error.as_deref().map(Quote)
    }

    /// The `pre_input` checks, which come before its first attempt.
    pub fn input_checks(self) -> impl Iterator<Item = CheckNode<'a>> {
        let checks = self.run.input_checks(self.record);
        checks.map(move |check| CheckNode::new(self.run, check))
    }

    pub fn attempts(self) -> impl Iterator<Item = AttemptNode<'a>> {
        (0..self.record.attempts.len()).map(move |index| self.attempt(index))
    }

    /// Panics if the task has made no such attempt.
    pub fn attempt(self, index: usize) -> AttemptNode<'a> {
        AttemptNode {
            task: self,
            index,
            record: &self.record.attempts[index],
        }
    }

    /// How many of its attempts were corrections or revisions.
    pub fn retries(self) -> usize {
        let attempts = self.record.attempts.iter();
        attempts.filter(|attempt| attempt.cause.is_retry()).count()
    }

    /// The latest revision and correction against their budgets: "revise 1/2 shape 2/2".
    pub fn budgets_spent(self) -> String {
        let mut revise = None;
        let mut shape = None;
        for attempt in &self.record.attempts {
            match attempt.cause {
                Cause::Revision { round, of } => revise = Some(format!("revise {round}/{of}")),
                Cause::Correction { round, of } => shape = Some(format!("shape {round}/{of}")),
                Cause::First | Cause::SentBack | Cause::Synthesis => {}
            }
        }
        let spent: Vec<String> = [revise, shape].into_iter().flatten().collect();
        spent.join(" ")
    }

    /// The tokens that were paid for on its behalf, its judges' included.
    pub fn billed_tokens(self) -> u64 {
        let mut tokens = 0_u64;
        for call in &self.run.calls {
            let is_own = call.start.owner.task == self.record.start.task;
            if is_own && call.start.source == ReplySource::Live {
                tokens = tokens
                    .saturating_add(call.reply.usage.input_tokens)
                    .saturating_add(call.reply.usage.output_tokens);
            }
        }
        tokens
    }

    /// How long it took, or has taken up to the run's latest event.
    pub fn took(self) -> String {
        let time = self.record.span.until(self.run.elapsed_us);
        duration(time.end - time.start)
    }
}
