//! A run as it stands after some of its events.

use std::ops::Range;

use super::{
    ApprovalAnswer, ApprovalId, ApprovalStart, CallId, CallStart, Cause, CheckId, CheckStart,
    Given, Header, Holdings, RunUsage, Source, Status, Summary, TaskId, TaskStart, ToolEnd, ToolId,
    ToolStart,
};
use crate::gate::{Flag, Outcome, Shape, Verdict, split_reasoning};
use crate::model::{Reply, Sent};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Run {
    pub header: Header,
    pub input_validated: bool,
    pub sources: Vec<Source>,
    pub holdings: Holdings,
    pub tasks: Vec<Task>,
    pub calls: Vec<Call>,
    pub tools: Vec<ToolUse>,
    pub approvals: Vec<Approval>,
    pub checks: Vec<Check>,
    /// Each time that an agent was told of checks' objections.
    pub feedback: Vec<Feedback>,
    /// Each version of `scope.json`, oldest first.
    pub scopes: Vec<String>,
    pub warnings: Vec<String>,
    pub usage: RunUsage,
    /// The time of the latest event.
    pub elapsed_us: u64,
    /// A run has a summary once it has ended.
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
    /// The tasks whose results followed its instruction.
    pub builds_on: Vec<TaskId>,
    pub attempts: Vec<Attempt>,
    /// The attempt whose answer the task gave.
    pub delivered: Option<usize>,
    /// Why it gave no answer.
    pub error: Option<String>,
    /// Its own bindings' checks on every trigger, without their parts.
    pub checks: Vec<CheckId>,
    /// Its coordinator's checks that judged its result beside the others, without their parts.
    pub reviews: Vec<CheckId>,
    pub children: Vec<TaskId>,
    pub report: Option<TaskReport>,
}

/// A task's result as its coordinator got it.
#[derive(Debug, Clone, PartialEq)]
pub struct TaskReport {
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
    /// What the agent had learnt when it answered.
    pub evidence: Given,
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
    /// There is one exchange for each request that went out.
    pub exchanges: Vec<Exchange>,
    /// How many of its task's [`Holdings`] the task had when it made this call.
    pub sources_held: usize,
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

    /// The wait that the call is in, if it is between two tries.
    pub fn retrying(&self) -> Option<&Retry> {
        if !self.span.is_open() {
            return None;
        }
        self.exchanges.last()?.retry.as_ref()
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
    pub approval: Option<ApprovalId>,
    pub end: Option<ToolEnd>,
    /// The calls of a prompt skill, or a composed skill's parts.
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Approval {
    pub start: ApprovalStart,
    /// There is no answer while it waits, or if the run ended first.
    pub answer: Option<ApprovalAnswer>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub start: CheckStart,
    pub span: TimeSpan,
    /// There is no verdict while it runs, if it was cut short, or for a part that gave data.
    pub verdict: Option<Verdict>,
    pub gave_data: bool,
    /// Its judge calls, its tool call, or its parts.
    pub steps: Vec<Step>,
    /// If its objection was passed on to the agent, that message's index in [`Run::feedback`].
    pub feedback: Option<usize>,
}

impl Check {
    pub fn outcome(&self) -> Option<Outcome> {
        self.verdict.as_ref().map(|verdict| verdict.outcome)
    }
}

/// One message that told an agent of checks' objections.
#[derive(Debug, Clone, PartialEq)]
pub struct Feedback {
    pub task: TaskId,
    /// The attempt that it began, or during which it came.
    pub attempt: usize,
    pub text: String,
    pub objections: Vec<CheckId>,
}
