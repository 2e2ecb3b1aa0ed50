//! An open workspace, and the runs that start from it.

mod edits;
pub(crate) mod evidence;
pub(crate) mod replay;
mod scrub;
mod start;
mod stored;

pub use edits::edited_since;
pub use replay::{fork_request, rejudge_request, rerun_request};
pub(crate) use start::runnable;
pub use start::{PreparedRun, Refusal, RunRequest, Session};
pub use stored::{redacted_events, redacted_run, redacted_tail};
