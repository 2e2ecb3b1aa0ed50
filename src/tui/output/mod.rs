//! The Output pane: one attempt of the selected task, in one of several views. `views` chooses the
//! document, `answer` is the usual one, with `marks` under what the gates objected to, and `diff`
//! and `agent` are others. `title` is the row of attempt tabs, `tiles` shows parallel tasks side
//! by side, and `actions` is what the pane's keys do.

mod actions;
mod agent;
mod answer;
mod diff;
mod marks;
mod tiles;
mod title;
mod views;

pub use actions::{exact_text, file_to_edit, scroll, selected_checks, step_attempt, toggle_view};
pub use tiles::{Tiling, toggle_tiles};
pub use title::{caption, title_of};
pub use views::{doc_of, selected_doc};
