//! What can happen in a run, and the [`Run`] that it adds up to.
//!
//! A run's journal is a list of [`Event`]s. The engine writes each fact there as it happens: what
//! was said, what each call and check was given, and why each retry was made. `fold` applies events
//! to a `Run`, and every view reads only that, so none can tell whether the events came from the
//! engine, the history or a file. `migration` brings events of an earlier format up to this one,
//! and `redaction` takes secrets out of them.

mod event;
mod fold;
mod header;
mod holdings;
mod ids;
mod migration;
mod provenance;
mod queries;
mod redaction;
mod snapshot;
mod source_text;
mod state;
mod summary;

pub use event::{
    ApprovalAnswer, ApprovalReason, ApprovalStart, ApprovalSubject, Approver, CallEnd, CallStart,
    Cause, Channel, CheckStart, Decision, Event, EventKind, Owner, ReplySource, TaskStart, ToolEnd,
    ToolRequest, ToolStart,
};
pub use header::{EarlierWrite, Format, Header, ModelSwap, Origin, Overrides, RunWork};
pub use holdings::Holdings;
pub use ids::{ApprovalId, CallId, CheckId, SourceId, TaskId, ToolId};
pub use migration::Migration;
pub use provenance::{Given, Source, SourceKind};
pub use queries::ToldAgent;
pub use snapshot::{AgentSnapshot, BindingSnapshot, SchemaSnapshot, TopologySnapshot};
pub use source_text::{SourceClass, SourceText};
pub use state::{
    Approval, Attempt, Call, Check, Exchange, Feedback, Retry, Run, Step, Task, TaskReport,
    TaskState, TimeSpan, ToolUse,
};
pub use summary::{RunUsage, SilentCheck, Status, Summary};
