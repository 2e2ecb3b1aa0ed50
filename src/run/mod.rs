//! What can happen in a run, and the [`Run`] that it adds up to. Views read only that, wherever the
//! events came from.

mod event;
mod fold;
mod outline;
mod redaction;
mod state;
mod summary;

pub use event::{
    CallEnd, CallId, CallStart, Cause, CheckId, CheckStart, Event, Header, Kind, Origin, Owner, Source,
    TaskId, TaskStart, ToolEnd, ToolId, ToolStart,
};
pub use outline::{AgentOutline, BindingOutline, Outline, SchemaOutline};
pub use state::{
    Attempt, Call, Check, Exchange, Retry, Run, Span, Step, Task, TaskReport, TaskState, ToolUse,
};
pub use summary::{RunUsage, Status, Summary};
