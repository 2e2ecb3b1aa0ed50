//! Measuring topologies and their checks.

mod canaries;
mod direct;
mod recheck;
mod save;
mod sets;

pub use canaries::{CanaryResult, Proof, Unproven, prove, proven_bindings};
pub use recheck::{Changed, Recheck, recheck, recheck_with_errors};
pub use save::{save_canary, save_eval_case};
pub use sets::{CaseResult, EvalOptions, EvalResults, eval, eval_set};
