//! Questions that views ask of a [`Run`].

use super::{
    Attempt, BindingSnapshot, Call, Check, Origin, ReplySource, Run, Status, Step, Task, ToolUse,
    Work,
};
use crate::gate::{BindingMode, Outcome, Trigger};
use crate::model::{SCRIPTED, is_stand_in};

/// What an agent heard of one check's verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToldAgent<'a> {
    Nothing,
    /// The whole message, with the objections of other checks that it also passed on.
    Feedback(&'a str),
    /// The run is from a format that did not record it.
    NotRecorded,
}

impl Run {
    pub fn status(&self) -> Option<Status> {
        self.summary.as_ref().map(|summary| summary.status)
    }

    /// The latest version of the scope.
    pub fn scope(&self) -> Option<&str> {
        self.scopes.last().map(String::as_str)
    }

    /// The run handed one given text to checks, and called no agent.
    pub fn is_direct_check(&self) -> bool {
        self.header.work == Work::DirectCheck
    }

    /// The run passed, but nothing in it was checked.
    pub fn is_unchecked(&self) -> bool {
        self.summary
            .as_ref()
            .is_some_and(|summary| summary.status == Status::Passed && !summary.checked)
    }

    /// A schema or a required check judged the answer that the task gave.
    pub fn checked(&self, task: &Task) -> bool {
        let Some(delivered) = task.delivered else {
            return false;
        };
        let attempt = &task.attempts[delivered];
        attempt.shape.is_some()
            || self
                .verdicts_on(attempt)
                .any(|check| self.is_required(check))
    }

    /// What a reader must know about where the run's words came from.
    pub fn labels(&self) -> Vec<String> {
        let mut labels = Vec::new();
        let of_agents = self
            .header
            .snapshot
            .agents
            .iter()
            .map(|agent| &agent.provider);
        let mut providers = of_agents.chain(self.calls.iter().map(|call| &call.start.provider));
        if providers.clone().any(|provider| is_stand_in(provider)) {
            let is_whole = providers.all(|provider| is_stand_in(provider));
            labels.push(
                if is_whole {
                    SCRIPTED
                } else {
                    "partly scripted"
                }
                .to_owned(),
            );
        }
        let is_replayed = |call: &&Call| call.start.source == ReplySource::Replayed;
        let replayed = self.calls.iter().filter(is_replayed).count();
        if replayed > 0 {
            labels.push(format!("{replayed} replayed"));
        }
        if matches!(self.header.origin, Origin::Fork { edited: true, .. }) {
            labels.push("edited".to_owned());
        }
        labels
    }

    pub fn binding_of(&self, check: &Check) -> &BindingSnapshot {
        &self.header.snapshot.bindings[check.start.binding]
    }

    pub fn is_required(&self, check: &Check) -> bool {
        self.binding_of(check).mode == BindingMode::Required
    }

    pub fn calls_in<'a>(&'a self, steps: &'a [Step]) -> impl DoubleEndedIterator<Item = &'a Call> {
        steps.iter().filter_map(|step| match step {
            Step::Call(id) => Some(&self.calls[*id]),
            _ => None,
        })
    }

    pub fn tools_in<'a>(&'a self, steps: &'a [Step]) -> impl Iterator<Item = &'a ToolUse> {
        steps.iter().filter_map(|step| match step {
            Step::Tool(id) => Some(&self.tools[*id]),
            _ => None,
        })
    }

    pub fn checks_in<'a>(&'a self, steps: &'a [Step]) -> impl Iterator<Item = &'a Check> {
        steps.iter().filter_map(|step| match step {
            Step::Check(id) => Some(&self.checks[*id]),
            _ => None,
        })
    }

    /// An attempt's latest call by its own agent, which is its answer once it has one.
    pub fn latest_call<'a>(&'a self, attempt: &'a Attempt) -> Option<&'a Call> {
        match attempt.answer {
            Some(call) => Some(&self.calls[call]),
            None => self.calls_in(&attempt.steps).next_back(),
        }
    }

    /// An attempt's reply exactly as the model gave it. The spans of shape errors index this text.
    pub fn reply(&self, attempt: &Attempt) -> Option<&str> {
        Some(&self.calls[attempt.answer?].reply.text)
    }

    /// An attempt's answer, without its packaging.
    pub fn answer(&self, attempt: &Attempt) -> Option<&str> {
        let call = &self.calls[attempt.answer?];
        let unpacked = attempt
            .shape
            .as_ref()
            .and_then(|shape| call.reply.text.get(shape.answer.clone()));
        Some(unpacked.unwrap_or(call.text()))
    }

    /// A task's answer, or the JSON failure that its coordinator got in place of one.
    pub fn result<'a>(&'a self, task: &'a Task) -> Option<&'a str> {
        match task.delivered {
            Some(attempt) => self.answer(&task.attempts[attempt]),
            None => task.report.as_ref()?.failure.as_deref(),
        }
    }

    /// A tool call's arguments as the model wrote them, without those that the skill fixes.
    pub fn written_arguments<'a>(&'a self, tool: &'a ToolUse) -> &'a str {
        let request = tool.start.request;
        let written = request
            .and_then(|request| self.calls[request.call].reply.tool_calls.get(request.index));
        written.map_or(&tool.start.arguments, |written| &written.arguments)
    }

    /// A task's `pre_input` checks.
    pub fn input_checks<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Check> {
        let checks = task.checks.iter().map(|check| &self.checks[*check]);
        checks.filter(|check| check.start.owner.attempt.is_none())
    }

    /// The `post_output` checks of an attempt's answer.
    pub fn verdicts_on<'a>(&'a self, attempt: &'a Attempt) -> impl Iterator<Item = &'a Check> {
        self.checks_in(&attempt.steps)
            .filter(|check| self.binding_of(check).trigger == Trigger::PostOutput)
    }

    /// The `checkpoint` and `pre_synthesis` checks that judged a task's result.
    pub fn reviews_of<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Check> {
        task.reviews.iter().map(|check| &self.checks[*check])
    }

    /// What the agent was told because `check`, or the composed check that it is part of, objected.
    pub fn told_agent<'a>(&'a self, check: &'a Check) -> ToldAgent<'a> {
        if !check.outcome().is_some_and(Outcome::is_failure) {
            return ToldAgent::Nothing;
        }
        let mut whole = check;
        while let Some(outer) = whole.start.owner.for_check {
            whole = &self.checks[outer];
        }
        if let Some(feedback) = whole.feedback {
            return ToldAgent::Feedback(&self.feedback[feedback].text);
        }
        let may_have_been_told = self.header.migrated_from.is_some()
            && self.is_required(whole)
            && self.binding_of(whole).trigger.judges_tasks();
        if may_have_been_told {
            ToldAgent::NotRecorded
        } else {
            ToldAgent::Nothing
        }
    }

    /// What its own gates made of an attempt. There is no status until all that apply have spoken,
    /// nor for an answer that was sent back unjudged.
    pub fn attempt_status(&self, task: &Task, index: usize) -> Option<Status> {
        let attempt = task
            .attempts
            .get(index)
            .filter(|attempt| attempt.answer.is_some())?;
        if attempt
            .shape
            .as_ref()
            .is_some_and(|shape| !shape.is_valid())
        {
            return Some(Status::Invalid);
        }
        let required = self
            .verdicts_on(attempt)
            .filter(|check| self.is_required(check));
        let outcomes: Option<Vec<Outcome>> = required.map(Check::outcome).collect();
        match outcomes?.into_iter().max() {
            Some(worst) if worst.is_failure() => Some(Status::Flagged),
            _ if task.delivered != Some(index) => None,
            None | Some(Outcome::Pass) => Some(Status::Passed),
            Some(_) => Some(Status::Unverified),
        }
    }

    /// A task's name under those of its coordinators, which lines it up with another run's task.
    pub fn path(&self, task: &Task) -> String {
        match task.start.parent {
            Some(parent) => format!("{}/{}", self.path(&self.tasks[parent]), task.start.name),
            None => task.start.name.clone(),
        }
    }
}
