//! Everything that can happen in a run. This is a stored format: see `docs/history.md`.

use serde::{Deserialize, Serialize};

use super::{CallId, CheckId, Status, Summary, TaskId, ToolId, TopologySnapshot};
use crate::gate::{Flag, Shape, ShapeError, Verdict};
use crate::model::{Reply, Sent};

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
    /// It stands alone: refused input never becomes a run.
    #[serde(rename = "input.rejected")]
    InputRejected {
        topology: String,
        input: String,
        errors: Vec<ShapeError>,
    },
    #[serde(rename = "scope.written")]
    ScopeWritten { scope: String },

    #[serde(rename = "task.planned")]
    TaskPlanned(TaskStart),
    #[serde(rename = "task.started")]
    TaskStarted { task: TaskId },
    #[serde(rename = "task.skipped")]
    TaskSkipped { task: TaskId, reason: String },
    /// `attempt` is the one whose answer the task gave, if it gave one.
    #[serde(rename = "task.ended")]
    TaskEnded {
        task: TaskId,
        status: Status,
        attempt: Option<usize>,
        error: Option<String>,
    },

    /// A delegated task's result went to its coordinator. With no answer, it is the JSON `failure`.
    #[serde(rename = "task.reported")]
    TaskReported {
        task: TaskId,
        failure: Option<String>,
        flags: Vec<Flag>,
    },

    #[serde(rename = "attempt.started")]
    AttemptStarted {
        task: TaskId,
        attempt: usize,
        cause: Cause,
        feedback: Option<String>,
    },
    /// The reply of `call` is this attempt's answer. Without a schema there is no `shape`.
    #[serde(rename = "attempt.answered")]
    AttemptAnswered {
        task: TaskId,
        attempt: usize,
        call: CallId,
        shape: Option<Shape>,
    },

    #[serde(rename = "call.started")]
    CallStarted(CallStart),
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

    #[serde(rename = "check.started")]
    CheckStarted(CheckStart),
    /// A part that gave data to the next has no verdict.
    #[serde(rename = "check.ended")]
    CheckEnded {
        check: CheckId,
        verdict: Option<Verdict>,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub run_id: String,
    pub topology: String,
    pub input: String,
    /// Unix time.
    pub started_ms: i64,
    pub origin: Origin,
    #[serde(rename = "outline")]
    pub snapshot: TopologySnapshot,
}

/// Why a run was made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Origin {
    #[default]
    Direct,
    Server,
    Rerun {
        of: String,
    },
    /// `edited` if a reply was typed by hand.
    Fork {
        of: String,
        edited: bool,
    },
    Rejudge {
        of: String,
    },
    Eval {
        set: String,
        case: String,
    },
    Canary {
        file: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskStart {
    pub task: TaskId,
    pub parent: Option<TaskId>,
    pub agent: String,
    /// Its id in its coordinator's plan. A task that is done again has a new `task` and the same name.
    pub name: String,
    pub instruction: String,
    pub waits_for: Vec<String>,
}

/// Why an agent makes an attempt. Rounds count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cause {
    First,
    Correction {
        round: u32,
        of: u32,
    },
    Revision {
        round: u32,
        of: u32,
    },
    /// The last answer came before its tasks had run or its scope was written.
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
    /// None before the first attempt, at `pre_input`.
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
    /// The agent or skill.
    pub speaker: String,
    pub provider: String,
    pub model: String,
    /// Equal in two runs if the same task makes the same request for the same time.
    pub key: String,
    /// Equal in two runs for a task's nth call to the same speaker, whatever it asks.
    pub slot: String,
    pub source: ReplySource,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplySource {
    Live,
    Replayed,
    /// Given by a person, or taken from a canary or a stored attempt.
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
    /// JSON text.
    pub arguments: String,
    /// As `CallStart::key`, for a call that may be replayed.
    pub key: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolEnd {
    pub result: String,
    pub error: Option<String>,
    pub log: String,
    pub replayed: bool,
    pub redacted: bool,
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckStart {
    pub check: CheckId,
    /// Its `for_check` is set for a part of a composed skill.
    #[serde(flatten)]
    pub owner: Owner,
    /// An index into the snapshot's bindings.
    pub binding: usize,
    pub skill: String,
}
