//! What both the inspector and the command line do.

pub mod scaffold;
mod session;
mod signals;

pub use session::{PreparedRun, Refusal, RunRequest, Session};
pub use signals::termination;
