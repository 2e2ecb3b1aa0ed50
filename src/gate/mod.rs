//! Judges text, in plain functions that do no I/O.
//!
//! The `shape` gate takes a reply out of its `packaging`, reads it with `json` and checks it
//! against a `schema`; `input` does the same for a run's input. `violation` words each error and
//! places it with `locate`, within the limits that `precision` and `error_cost` set. `verdict`
//! reads what a judge replied when its `trigger` fired, and one that still stands at the end
//! becomes a `flag`. Both gates find JSON amid prose with `scan`. `wording` holds what agents and
//! judges are told. `repetition` finds a flagged claim in a later answer, and `written_call` knows
//! a tool call that was sent as text.

mod error_cost;
mod flag;
mod formats;
mod harmony;
mod input;
pub mod json;
mod locate;
mod packaging;
mod precision;
mod repetition;
pub mod scan;
mod schema;
mod shape;
mod trigger;
mod verdict;
mod violation;
pub mod wording;
mod written_call;

pub use flag::{Flag, FlagKey, annotate, annotation};
pub use formats::{is_about_pattern, known_formats};
pub use input::check_input;
pub use packaging::{Packaging, split_reasoning};
pub use precision::is_rounded;
pub use repetition::{Retraction, Wording};
pub use schema::{Schema, SchemaFault, SchemaSource};
pub use shape::{
    FailureKind, Shape, ShapeError, judge_shape, meets_shape, point_of_note, reported_error,
};
pub use trigger::{BindingMode, Trigger};
pub use verdict::{FlaggedItem, Outcome, Verdict, read_verdict};
pub use written_call::written_call;
