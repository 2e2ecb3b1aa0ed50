//! Measuring topologies and their checks.
//!
//! `sets` runs an eval set's cases and holds each run against its expectations. `canaries` shows
//! that a check can fail, by handing it a text that it should object to. Both ask a single check
//! for its verdict through `direct`. `recheck` tries today's schemas on stored outputs, with no
//! model call, and `save` turns a run into a new case or canary.

mod canaries;
mod direct;
mod recheck;
mod save;
mod sets;

pub use canaries::{CanaryResult, Proof, Unproven, prove, proven_bindings};
pub use recheck::{Changed, Recheck, recheck, recheck_with_errors};
pub use save::{SaveError, save_canary, save_eval_case};
pub use sets::{CaseResult, EvalOptions, EvalResults, FindSetError, eval, eval_set};
