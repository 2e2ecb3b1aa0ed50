//! Eval sets. `start` chooses a set and runs it in the background, an `EvalGrid` collects the
//! cases' results and keeps the selection, and `view` draws the grid with the report under it.

mod grid;
mod start;
mod view;

pub use grid::EvalGrid;
pub use start::{run_set, set_picker};
pub use view::{HINTS, draw, move_by};
