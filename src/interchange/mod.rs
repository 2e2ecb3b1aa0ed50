//! Runs in forms that other programs read.

mod cases;
mod collector;
mod jsonl;
mod otlp;

pub use cases::write_cases;
pub use collector::post_trace;
pub use jsonl::{read_export, write_jsonl};
pub use otlp::trace;
