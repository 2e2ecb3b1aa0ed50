//! Finds the values in a text, and says where each came from. It does no I/O and calls no model.
//!
//! `read` turns prose or JSON into readings, each a place and a `value::Meaning`. A `figure` knows
//! its `units` and what it may have been rounded from, and takes hints from the words in its
//! `context`. An `index` sorts one source's readings so that a value is found in any spelling, and
//! has `phrases` for wording and a `schedule` for hours. `trace` asks each source, then `derive`
//! and `arithmetic`, and for what is left names the `nearest` value. `passage` picks what to quote.

mod arithmetic;
mod context;
mod derive;
mod figure;
mod index;
mod nearest;
mod passage;
mod phrases;
mod read;
mod schedule;
mod trace;
mod units;
mod value;

pub use index::SourceIndex;
pub use passage::passage;
pub use trace::{Place, Provenance, TraceOptions, TracedValue, trace};
pub use value::{TextValue, ValueKind, figures_in};
