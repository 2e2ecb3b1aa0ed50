//! Runs in forms that other programs read.
//!
//! `jsonl` writes a run's events and is the only form that can be read back. `otlp` turns a run
//! into a trace, with what each call's `exchange` says, and `collector` can post that. `cases`
//! lists the attempts that a gate turned down. Each is handed a run whose secrets are already
//! hidden.

mod cases;
mod collector;
mod exchange;
mod jsonl;
mod otlp;

pub use cases::write_cases;
pub use collector::{PostError, post_trace};
pub use jsonl::{ExportError, read_export, write_jsonl};
pub use otlp::trace;
