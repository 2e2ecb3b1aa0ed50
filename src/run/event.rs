//! Everything that can happen in a run.
//!
//! This is a stored format, which `docs/history.md` describes. To record one more fact, add a kind
//! of event or a field with `#[serde(default)]`: runs that were stored without it still open.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ApprovalId, CallId, CheckId, Given, Header, Source, Status, Summary, TaskId, ToolId};
use crate::gate::{Flag, Shape, ShapeError, Verdict};
use crate::model::{Reply, Sent};
use crate::tools::SideEffects;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    #[serde(flatten)]
    pub kind: EventKind,
    /// Microseconds since the run started.
    pub at_us: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event")]
pub enum EventKind {
    #[serde(rename = "run.started")]
    RunStarted(Box<Header>),
    #[serde(rename = "run.ended")]
    RunEnded(Box<Summary>),
    #[serde(rename = "run.warning")]
    Warning { message: String },
    #[serde(rename = "input.validated")]
    InputValidated,
    /// This event stands alone, because refused input never becomes a run.
    #[serde(rename = "input.rejected")]
    InputRejected {
        topology: String,
        input: String,
        errors: Vec<ShapeError>,
    },
    #[serde(rename = "source.added")]
    SourceAdded(Source),
    #[serde(rename = "scope.written")]
    ScopeWritten { scope: String },

    #[serde(rename = "task.planned")]
    TaskPlanned(TaskStart),
    #[serde(rename = "task.started")]
    TaskStarted {
        task: TaskId,
        /// The tasks whose results follow its instruction.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        builds_on: Vec<TaskId>,
    },
    #[serde(rename = "task.skipped")]
    TaskSkipped { task: TaskId, reason: String },
    #[serde(rename = "task.ended")]
    TaskEnded {
        task: TaskId,
        status: Status,
        /// The attempt whose answer the task gave, if it gave one.
        attempt: Option<usize>,
        error: Option<String>,
    },
    /// A delegated task's result went to its coordinator.
    #[serde(rename = "task.reported")]
    TaskReported {
        task: TaskId,
        /// The JSON that stood in for an answer, if there was none.
        failure: Option<String>,
        flags: Vec<Flag>,
    },

    #[serde(rename = "attempt.started")]
    AttemptStarted {
        task: TaskId,
        attempt: usize,
        cause: Cause,
        feedback: Option<String>,
        /// The checks whose verdicts `feedback` passes on.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        objections: Vec<CheckId>,
    },
    /// A coordinator was told of objections to its tasks' results, and its attempt goes on.
    #[serde(rename = "feedback.given")]
    FeedbackGiven {
        task: TaskId,
        attempt: usize,
        feedback: String,
        objections: Vec<CheckId>,
    },
    /// The reply of `call` is this attempt's answer.
    #[serde(rename = "attempt.answered")]
    AttemptAnswered {
        task: TaskId,
        attempt: usize,
        call: CallId,
        /// What the agent's schema made of it, if the agent has one.
        shape: Option<Shape>,
        /// What the agent had learnt by then, which is what a judge of this answer is shown.
        #[serde(default, skip_serializing_if = "Given::is_empty")]
        evidence: Box<Given>,
    },

    #[serde(rename = "call.started")]
    CallStarted(Box<CallStart>),
    #[serde(rename = "call.sent")]
    CallSent { call: CallId, request: Sent },
    #[serde(rename = "call.text")]
    CallText { call: CallId, text: String },
    #[serde(rename = "call.reasoning")]
    CallReasoning { call: CallId, text: String },
    #[serde(rename = "call.received")]
    CallReceived {
        call: CallId,
        status: u16,
        body: String,
    },
    #[serde(rename = "call.retrying")]
    CallRetrying {
        call: CallId,
        reason: String,
        wait_ms: u64,
    },
    #[serde(rename = "call.ended")]
    CallEnded { call: CallId, end: Box<CallEnd> },

    #[serde(rename = "tool.started")]
    ToolStarted(ToolStart),
    #[serde(rename = "tool.ended")]
    ToolEnded { tool: ToolId, end: ToolEnd },

    #[serde(rename = "approval.asked")]
    ApprovalAsked(ApprovalStart),
    #[serde(rename = "approval.answered")]
    ApprovalAnswered {
        approval: ApprovalId,
        #[serde(flatten)]
        answer: ApprovalAnswer,
    },

    #[serde(rename = "check.started")]
    CheckStarted(Box<CheckStart>),
    #[serde(rename = "check.ended")]
    CheckEnded {
        check: CheckId,
        /// A part of a composed skill that gave data to the next part has no verdict.
        verdict: Option<Verdict>,
    },
}

/// One of the two streams of a model call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    Text,
    Reasoning,
}

impl EventKind {
    /// If the event is a piece of a stream, that stream and the piece.
    pub fn delta_mut(&mut self) -> Option<((CallId, Channel), &mut String)> {
        match self {
            Self::CallText { call, text } => Some(((*call, Channel::Text), text)),
            Self::CallReasoning { call, text } => Some(((*call, Channel::Reasoning), text)),
            _ => None,
        }
    }

    /// Requests, responses and deltas are most of a run's bytes, and none of its outcome.
    pub fn is_traffic(&self) -> bool {
        matches!(
            self,
            Self::CallSent { .. }
                | Self::CallReceived { .. }
                | Self::CallText { .. }
                | Self::CallReasoning { .. }
        )
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskStart {
    pub task: TaskId,
    pub parent: Option<TaskId>,
    pub agent: String,
    /// Its id in its coordinator's plan. A task that is done again has a new `task` and this name.
    pub name: String,
    pub instruction: String,
    pub waits_for: Vec<String>,
    /// The coordinator's call whose reply asked for it. Format 1 did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planned_by: Option<CallId>,
    /// It is a coordinator's step for itself, which need not meet that agent's schema.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own_step: bool,
}

/// Why an agent makes an attempt. Rounds count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cause {
    First,
    /// The answer of the attempt before did not meet the agent's schema.
    Correction {
        round: u32,
        of: u32,
    },
    /// A check objected to the answer of the attempt before.
    Revision {
        round: u32,
        of: u32,
    },
    /// The last answer came before its tasks had run, its scope was written or its results had
    /// passed, or it was a tool call written as text.
    SentBack,
    /// The `synthesis` model takes over from the coordinator.
    Synthesis,
}

impl Cause {
    pub fn is_retry(self) -> bool {
        matches!(self, Self::Correction { .. } | Self::Revision { .. })
    }
}

/// What a model call, tool call or check was made for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    pub task: TaskId,
    /// `pre_input` fires before the first attempt, and so has none.
    pub attempt: Option<usize>,
    /// The check that it serves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_check: Option<CheckId>,
    /// The agent's tool call that it serves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_tool: Option<ToolId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CallStart {
    pub call: CallId,
    #[serde(flatten)]
    pub owner: Owner,
    /// The agent or skill that makes the call.
    pub speaker: String,
    pub provider: String,
    pub model: String,
    /// Names the nth time that this task makes this very request, alike in every run.
    pub key: String,
    /// Names this task's nth call to this speaker, whatever it asks, alike in every run.
    pub slot: String,
    pub source: ReplySource,
    /// The call before it in its conversation. It was given all that that one was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub continues: Option<CallId>,
    /// What is new in it since the call that it continues. Format 1 did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given: Option<Given>,
    /// The checks whose objections its task, or a task above it, was working off.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retry_for: Vec<CheckId>,
}

/// Who answers a model call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplySource {
    Live,
    Replayed,
    /// A person gave the reply, or it was taken from a canary or a stored attempt.
    Typed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CallEnd {
    pub reply: Option<Reply>,
    pub error: Option<String>,
    /// A secret was taken out, so this is not what the model said and cannot be replayed.
    pub redacted: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolStart {
    pub tool: ToolId,
    #[serde(flatten)]
    pub owner: Owner,
    pub name: String,
    /// The arguments as JSON text, with those that the skill fixes.
    pub arguments: String,
    /// A call that may be replayed has a key, like [`CallStart::key`].
    pub key: Option<String>,
    /// For a read, a fingerprint of the files that its command line names, if it names any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<String>,
    /// It names a skill, and not a coordinator's own tool or a tool that was not on offer.
    #[serde(default)]
    pub is_skill: bool,
    /// Where a model asked for it. A check's program and a composed skill's part have no request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<ToolRequest>,
    /// Only an MCP tool or a command has effects. Format 1 did not record them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<SideEffects>,
}

/// One of the tool calls in a model's reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolRequest {
    pub call: CallId,
    pub index: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolEnd {
    pub result: String,
    pub error: Option<String>,
    pub log: String,
    pub replayed: bool,
    pub redacted: bool,
    /// The skill was never run, for want of permission, approval or usable arguments.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
}

impl ToolEnd {
    /// The result as the agent was given it.
    pub fn as_told(&self) -> String {
        match &self.error {
            Some(error) => format!("Error: {error}\n{}", self.result)
                .trim_end()
                .to_owned(),
            None => self.result.clone(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApprovalStart {
    pub approval: ApprovalId,
    #[serde(flatten)]
    pub subject: ApprovalSubject,
}

/// What waits for approval.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ApprovalSubject {
    Tool {
        tool: ToolId,
        reason: ApprovalReason,
    },
}

/// Why a tool call needs approval.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalReason {
    Permission,
    /// An earlier run made this call, and its record cannot answer it.
    MayRepeat,
    /// An earlier run made a declared write, and this is another.
    NewWrite,
    /// The run started by itself, and the tool may write.
    Automatic,
}

impl fmt::Display for ApprovalReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Permission => "its permission asks for approval",
            Self::MayRepeat => "it may repeat a write of an earlier run",
            Self::NewWrite => "it would add a write to those of an earlier run",
            Self::Automatic => "it may write, and this rerun started by itself",
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApprovalAnswer {
    pub decision: Decision,
    pub by: Approver,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approved,
    Refused,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approver {
    /// `--allow` named the skill in advance.
    Flag,
    Person,
    /// There was nobody to ask.
    Nobody,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckStart {
    pub check: CheckId,
    /// For a part of a composed skill, `for_check` is the check of the whole.
    #[serde(flatten)]
    pub owner: Owner,
    /// An index into the snapshot's bindings.
    pub binding: usize,
    pub skill: String,
    /// At `checkpoint` and `pre_synthesis`, the tasks whose results it judges.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub judges: Vec<TaskId>,
    /// What it has beside the content that it judges. Format 1 did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given: Option<Given>,
}
