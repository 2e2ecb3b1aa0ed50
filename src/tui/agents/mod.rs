//! The Agents pane. `tree` puts a run's tasks and idle agents in the order of their rows, and
//! `pane` words each row with its state and what it has spent. The selection itself belongs to the
//! `ViewedRun`, because every other pane follows it.

mod pane;
mod tree;

pub use pane::{list, name, select, settle};
pub use tree::branches;
