//! What can happen in a run, and the [`Run`] that it adds up to. Views read only that, wherever the
//! events came from.

mod event;
mod fold;
mod ids;
mod redaction;
mod snapshot;
mod state;
mod summary;

pub use event::{
    CallEnd, CallStart, Cause, CheckStart, Event, EventKind, Header, Origin, Owner, ReplySource,
    TaskStart, ToolEnd, ToolStart,
};
pub use ids::{CallId, CheckId, TaskId, ToolId};
pub use snapshot::{AgentSnapshot, BindingSnapshot, SchemaSnapshot, TopologySnapshot};
pub use state::{
    Attempt, Call, Check, Exchange, Retry, Run, Step, Task, TaskReport, TaskState, TimeSpan,
    ToolUse,
};
pub use summary::{RunUsage, Status, Summary};
