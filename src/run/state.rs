//! A run as it stands after some of its events.

use std::ops::Range;

use super::{
    BindingSnapshot, CallId, CallStart, Cause, CheckId, CheckStart, Header, Origin, ReplySource,
    RunUsage, Status, Summary, TaskId, TaskStart, ToolEnd, ToolId, ToolStart,
};
use crate::gate::{BindingMode, Flag, Outcome, Shape, Trigger, Verdict, split_reasoning};
use crate::model::{Reply, SCRIPTED, Sent};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Run {
    pub header: Header,
    pub input_validated: bool,
    pub tasks: Vec<Task>,
    pub calls: Vec<Call>,
    pub tools: Vec<ToolUse>,
    pub checks: Vec<Check>,
    /// Each version of `scope.json`, with when it was written.
    pub scopes: Vec<(u64, String)>,
    pub warnings: Vec<String>,
    pub usage: RunUsage,
    /// The time of the latest event.
    pub elapsed_us: u64,
    /// Set once the run has ended.
    pub summary: Option<Summary>,
}

/// When something began, and when it ended if it has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TimeSpan {
    pub start_us: u64,
    pub end_us: Option<u64>,
}

impl TimeSpan {
    pub fn is_open(self) -> bool {
        self.end_us.is_none()
    }

    pub fn until(self, now_us: u64) -> Range<u64> {
        self.start_us..self.end_us.unwrap_or(now_us).max(self.start_us)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    pub start: TaskStart,
    pub state: TaskState,
    pub span: TimeSpan,
    pub attempts: Vec<Attempt>,
    /// The attempt whose answer the task gave.
    pub delivered: Option<usize>,
    /// Why it gave no answer.
    pub error: Option<String>,
    /// Its bindings' evaluations on every trigger, without their parts.
    pub checks: Vec<CheckId>,
    pub children: Vec<TaskId>,
    pub report: Option<TaskReport>,
}

/// A task's result as its coordinator got it.
#[derive(Debug, Clone, PartialEq)]
pub struct TaskReport {
    pub at_us: u64,
    /// The JSON that stood in for an answer.
    pub failure: Option<String>,
    pub flags: Vec<Flag>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TaskState {
    Waiting,
    Running,
    Skipped,
    Ended(Status),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Attempt {
    pub cause: Cause,
    /// What the agent was told was wrong with the attempt before.
    pub feedback: Option<String>,
    pub steps: Vec<Step>,
    /// The call whose reply is the answer.
    pub answer: Option<CallId>,
    pub shape: Option<Shape>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Call(CallId),
    Tool(ToolId),
    Check(CheckId),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub start: CallStart,
    pub span: TimeSpan,
    /// One for each request that went out.
    pub exchanges: Vec<Exchange>,
    /// What has streamed so far, and in the end the whole reply.
    pub reply: Reply,
    /// The reply is whole.
    pub replied: bool,
    pub error: Option<String>,
    pub redacted: bool,
}

impl Call {
    /// The reply's text without a leading reasoning block.
    pub fn text(&self) -> &str {
        split_reasoning(&self.reply.text).1
    }

    /// The model's reasoning, from its own channel or from a leading block.
    pub fn reasoning(&self) -> impl Iterator<Item = &str> {
        let parts = [
            Some(self.reply.reasoning.as_str()),
            split_reasoning(&self.reply.text).0,
        ];
        parts.into_iter().flatten().filter(|part| !part.is_empty())
    }

    /// The wait that it is in, if it is between two tries.
    pub fn retrying(&self) -> Option<&Retry> {
        self.exchanges
            .last()?
            .retry
            .as_ref()
            .filter(|_| self.span.is_open())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Exchange {
    pub request: Sent,
    /// The HTTP status and the body.
    pub response: Option<(u16, String)>,
    pub retry: Option<Retry>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Retry {
    pub reason: String,
    pub due_us: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolUse {
    pub start: ToolStart,
    pub span: TimeSpan,
    pub end: Option<ToolEnd>,
    /// The calls of a prompt skill, or a composed skill's parts.
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub start: CheckStart,
    pub span: TimeSpan,
    /// None while it runs, if it was cut short, and for a part that gave data.
    pub verdict: Option<Verdict>,
    pub gave_data: bool,
    /// Its judge calls, its tool call, or its parts.
    pub steps: Vec<Step>,
}

impl Check {
    pub fn outcome(&self) -> Option<Outcome> {
        self.verdict.as_ref().map(|verdict| verdict.outcome)
    }
}

impl Run {
    pub fn status(&self) -> Option<Status> {
        self.summary.as_ref().map(|summary| summary.status)
    }

    /// The scope as it stood at a time.
    pub fn scope(&self, at_us: u64) -> Option<&str> {
        self.scopes
            .iter()
            .rfind(|(written_us, _)| *written_us <= at_us)
            .map(|(_, scope)| scope.as_str())
    }

    /// It handed one given text to checks, and called no agent.
    pub fn is_direct_check(&self) -> bool {
        self.calls.first().is_some_and(|call| {
            call.start.source == ReplySource::Typed && call.start.slot.is_empty()
        })
    }

    /// It passed, but nothing in it was checked.
    pub fn is_unchecked(&self) -> bool {
        self.summary
            .as_ref()
            .is_some_and(|summary| summary.status == Status::Passed && !summary.checked)
    }

    /// A schema or a required check judged the answer that the task gave.
    pub fn checked(&self, task: &Task) -> bool {
        let is_required = |check: &Check| self.binding_of(check).mode == BindingMode::Required;
        let answer = task.delivered.map(|attempt| &task.attempts[attempt]);
        answer.is_some_and(|attempt| {
            attempt.shape.is_some() || self.verdicts_on(attempt).any(is_required)
        })
    }

    /// What a reader must know about where its words came from.
    pub fn labels(&self) -> Vec<String> {
        let count = |source| {
            self.calls
                .iter()
                .filter(|call| call.start.source == source)
                .count()
        };
        let agents = self
            .header
            .snapshot
            .agents
            .iter()
            .map(|agent| &agent.provider);
        let providers = agents.chain(self.calls.iter().map(|call| &call.start.provider));
        let (scripted, real): (Vec<_>, Vec<_>) =
            providers.partition(|provider| *provider == SCRIPTED);
        let replayed = Some(count(ReplySource::Replayed)).filter(|replayed| *replayed > 0);
        let labels = [
            (!scripted.is_empty()).then(|| {
                if real.is_empty() {
                    SCRIPTED
                } else {
                    "partly scripted"
                }
                .to_owned()
            }),
            replayed.map(|replayed| format!("{replayed} replayed")),
            matches!(self.header.origin, Origin::Fork { edited: true, .. })
                .then(|| "edited".to_owned()),
        ];
        labels.into_iter().flatten().collect()
    }

    pub fn binding_of(&self, check: &Check) -> &BindingSnapshot {
        &self.header.snapshot.bindings[check.start.binding]
    }

    pub fn calls_in<'a>(&'a self, steps: &'a [Step]) -> impl DoubleEndedIterator<Item = &'a Call> {
        steps.iter().filter_map(|step| {
            if let Step::Call(id) = step {
                Some(&self.calls[*id])
            } else {
                None
            }
        })
    }

    pub fn tools_in<'a>(&'a self, steps: &'a [Step]) -> impl Iterator<Item = &'a ToolUse> {
        steps.iter().filter_map(|step| {
            if let Step::Tool(id) = step {
                Some(&self.tools[*id])
            } else {
                None
            }
        })
    }

    pub fn checks_in<'a>(&'a self, steps: &'a [Step]) -> impl Iterator<Item = &'a Check> {
        steps.iter().filter_map(|step| {
            if let Step::Check(id) = step {
                Some(&self.checks[*id])
            } else {
                None
            }
        })
    }

    /// An attempt's latest call by its own agent: its answer, once it has one.
    pub fn latest_call<'a>(&'a self, attempt: &'a Attempt) -> Option<&'a Call> {
        attempt
            .answer
            .map(|call| &self.calls[call])
            .or_else(|| self.calls_in(&attempt.steps).next_back())
    }

    /// An attempt's reply exactly as the model gave it. Error spans index this.
    pub fn reply(&self, attempt: &Attempt) -> Option<&str> {
        Some(&self.calls[attempt.answer?].reply.text)
    }

    /// An attempt's answer, without its packaging.
    pub fn answer(&self, attempt: &Attempt) -> Option<&str> {
        let call = &self.calls[attempt.answer?];
        Some(
            attempt
                .shape
                .as_ref()
                .and_then(|shape| call.reply.text.get(shape.answer.clone()))
                .unwrap_or(call.text()),
        )
    }

    /// A task's `pre_input` evaluations.
    pub fn input_checks<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Check> {
        task.checks
            .iter()
            .map(|check| &self.checks[*check])
            .filter(|check| check.start.owner.attempt.is_none())
    }

    /// The `post_output` evaluations of an attempt's answer.
    pub fn verdicts_on<'a>(&'a self, attempt: &'a Attempt) -> impl Iterator<Item = &'a Check> {
        self.checks_in(&attempt.steps)
            .filter(|check| self.binding_of(check).trigger == Trigger::PostOutput)
    }

    /// What its own gates made of an attempt. None until all that apply have spoken, and for an
    /// answer that was sent back unjudged.
    pub fn attempt_status(&self, task: &Task, index: usize) -> Option<Status> {
        let attempt = task.attempts.get(index)?;
        attempt.answer?;
        if attempt
            .shape
            .as_ref()
            .is_some_and(|shape| !shape.is_valid())
        {
            return Some(Status::Invalid);
        }
        let required = self
            .verdicts_on(attempt)
            .filter(|check| self.binding_of(check).mode == BindingMode::Required);
        let outcomes: Option<Vec<Outcome>> = required.map(Check::outcome).collect();
        match outcomes?.into_iter().max() {
            Some(worst) if worst.is_failure() => Some(Status::Flagged),
            _ if task.delivered != Some(index) => None,
            None | Some(Outcome::Pass) => Some(Status::Passed),
            Some(_) => Some(Status::Unverified),
        }
    }

    /// A task's name under those of its coordinators, which lines it up with another run's.
    pub fn path(&self, task: &Task) -> String {
        match task.start.parent {
            Some(parent) => format!("{}/{}", self.path(&self.tasks[parent]), task.start.name),
            None => task.start.name.clone(),
        }
    }
}
