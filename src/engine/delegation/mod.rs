//! The side of an agent that hands work to its children.
//!
//! The `coordinator` answers its model's calls of the delegation `tools`. Those edit a `plan`,
//! which is pure data, and write the run's `scope`. `schedule` runs the plan's tasks, each as soon
//! as it can start, and `review` fires `checkpoint` and `pre_synthesis` on their results. A result
//! keeps its flags until the task is done again and the check that raised them passes.

mod coordinator;
mod plan;
mod review;
mod schedule;
mod scope;
mod tools;

pub(super) use self::coordinator::{Coordinator, HandledCalls};
pub(super) use self::scope::Scope;
pub(super) use self::tools::Mode;
