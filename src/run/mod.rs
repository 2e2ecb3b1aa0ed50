//! A run as events, and the pure fold from events to a [`Run`].
//!
//! A live run, a stored run and another process's run are the same events through the same fold.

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
