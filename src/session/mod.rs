//! An open workspace, and the one entry through which every run starts.
//!
//! A [`Session`] holds what outlives a run: the current workspace, its MCP servers, connections to
//! models and the history's writer. It turns a [`RunRequest`] into a [`PreparedRun`], whose events
//! go both to the history and to whoever watches. `replay` makes requests from stored runs, and
//! `stored` reads runs back with today's secrets hidden too. Before a run starts, `disk` and
//! `server_files` make sure that the workspace and its servers are those on disk.

mod disk;
mod earlier;
mod edits;
pub(crate) mod evidence;
mod prepared;
mod replay;
mod scrub;
mod server_files;
mod start;
mod stored;

pub use earlier::EarlierRun;
pub use edits::edited_since;
pub use prepared::{PreparedRun, Sink};
pub use replay::{ReplayError, fork_request, rejudge_request, rerun_request};
pub(crate) use replay::{attempt_of, ensure_whole};
pub(crate) use start::runnable;
pub use start::{Refusal, RunRequest, Session};
pub use stored::{redacted_events, redacted_run, redacted_tail};
