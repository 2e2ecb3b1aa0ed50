//! The kinds of dialog that features open in front of the panes: a `Picker` to choose from, an
//! `Editor` for many lines and a `LinePrompt` for one. Each takes its own keys and draws itself,
//! and none knows what it is being used for. `frame` places and draws the box around them.

mod editor;
mod field;
mod frame;
mod picker;
mod prompt;

pub use editor::{Editor, schema_remarks};
pub use frame::{CLOSE_HINT, centred, fitted, open_box, tall};
pub use picker::{Choice, PICKER_HINTS, Picker};
pub use prompt::LinePrompt;
