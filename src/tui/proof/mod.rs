//! Showing that the checks work. `Prover` hands every canary to its check in the background, and
//! `save` keeps the selected attempt as a new canary, or the viewed run as an eval case.

mod prover;
mod save;

pub use prover::Prover;
pub use save::{CanaryChoice, save_canary, save_canary_or_ask, save_case};
