//! Runs a topology, and writes all that happens into a journal. Showing and storing it is for
//! others.
//!
//! `run` starts the root agent's task and sums up its result. A task is an `agent` taking turns
//! with its model. An agent with children also has a `delegation` side, which plans and runs more
//! tasks. `judging` fires the checks that are bound to each trigger. All three reach the world only
//! through `effects`, the one seam for model calls, programs and approvals, and all write to the
//! journal through the `recorder`.

mod agent;
mod context;
mod delegation;
mod direct_check;
mod effects;
mod evidence;
mod judging;
mod overrides;
mod reach;
mod recorder;
mod run;
mod skill;
mod snapshot;

pub use direct_check::DirectCheck;
pub use effects::{ApprovalRequest, Approvals, ReplayCache};
pub use evidence::{Evidence, results_json, task_input};
pub use reach::{Reach, reach};
pub use recorder::{Journal, JournalError};
pub use run::{Admitted, RunInput, RunSpec, admit, run};
pub use snapshot::snapshot;
