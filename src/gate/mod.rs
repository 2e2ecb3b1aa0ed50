//! From text to findings, as plain functions: shapes, verdicts, and what agents are told about them.

mod error_cost;
mod flag;
mod input;
pub mod json;
mod packaging;
mod precision;
mod scan;
mod schema;
mod shape;
mod trigger;
mod verdict;
mod violation;
pub mod wording;

pub use flag::{Flag, FlagKey, annotate, annotation};
pub use input::check_input;
pub use packaging::{Packaging, split_reasoning};
pub use precision::is_rounded;
pub use schema::{Schema, SchemaFault, SchemaSource};
pub use shape::{FailureKind, Shape, ShapeError, judge_shape, meets_shape, point_of_note};
pub use trigger::{BindingMode, Trigger};
pub use verdict::{Item, Outcome, Verdict, read_verdict};
