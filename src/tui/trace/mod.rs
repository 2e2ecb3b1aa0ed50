//! Where each value came from. `marks` shows the state of the values in a text, for the panes that
//! show answers and tool calls. `choice` knows which texts the keys act on and which value they
//! mean, and `keys` is what they do. `path` is the box that tells one value's story, and `source`
//! is the whole text behind its first step.

mod choice;
mod keys;
mod marks;
mod path;
mod source;

pub use choice::{has_unsourced_on_screen, selected_value, settle};
pub use keys::{Opened, Tracing, start_jobs};
pub use marks::{Shown, final_answer, mark_values, unsourced_count};
pub use path::HINTS;
pub use source::add_source;
