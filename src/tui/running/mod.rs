//! The run that this process is making. `OwnRuns` starts it from a request and takes its events,
//! whether it is on screen or the user has gone to look at another. `requests` makes the requests
//! that repeat the viewed run: a rerun, and a judging again of one attempt.

mod own;
mod requests;

pub use own::OwnRuns;
pub use requests::{RerunCause, rejudge, rerun};
