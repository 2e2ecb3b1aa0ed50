//! A run in words.
//!
//! [`tree`] decides what is said about each part of a run: every word, mark and meaning stands
//! there once. The writers only choose which parts to give and lay them out: `show` and [`diff`] as
//! a [`Report`] of toned lines, `markdown` as a document, and [`progress`] as a line at a time
//! while the run goes on. [`trace`] follows each value in a run to its source. They read neither
//! files nor the history.

pub mod diff;
mod lines;
mod markdown;
pub mod progress;
mod show;
pub mod trace;
pub mod tree;
mod word_diff;

pub use lines::{Line, Report, Span, Tone};
pub use markdown::markdown;
pub(crate) use show::finding_line;
pub use show::show;
pub use tree::{local_time, short_id};
pub use word_diff::{Piece, Tag, word_diff};
