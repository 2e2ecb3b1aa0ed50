//! The Gates pane: both schemas and all four triggers, with one mark for each evaluation. `rows`
//! works out which rows a run has, `pane` words them, and `GatesCursor` moves among them.
//! `verdicts` and `bindings` say in full what one row is about, for Output and the pager.

mod bindings;
mod cursor;
mod pane;
mod rows;
mod verdicts;

pub use bindings::{ProvenBindings, add_binding, look_up_proven};
pub use cursor::{GatesCursor, selected};
pub use pane::list;
pub use rows::{all_rows, skill_file};
pub use verdicts::{add_verdict_line, check_doc};
