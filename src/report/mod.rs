//! A run in words.

mod diff;
pub(crate) mod labels;
mod lines;
mod markdown;
pub(crate) mod show;
mod word_diff;

pub use diff::diff_runs;
pub use labels::{local_time, model_name, origin_label};
pub use lines::{Line, Report, Span, Tone, short_id};
pub use markdown::markdown;
pub use show::show;
pub use word_diff::{Piece, Tag, word_diff};
