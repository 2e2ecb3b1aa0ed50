//! Text on screen, at a cost that depends on the screen alone, however long the text is. `Styled`
//! is text with colours, and a `Doc` is a list of blocks that borrow or share theirs. A `Viewport`
//! wraps only the rows that show, and `paint` puts them into cells. `JsonLayout` indents JSON as it
//! streams in. `Tints` restyle stretches of a block, and `notes` go under its lines.

mod doc;
mod json;
mod notes;
mod paint;
mod styled;
#[cfg(test)]
mod tests;
mod tint;
mod viewport;
mod wrap;

pub use doc::{Block, Doc, Home, Margin, Underline};
pub use json::JsonLayout;
pub use notes::{MarginNote, add_marked};
pub use paint::{paint_line, paint_rows};
pub use styled::{Ink, Styled};
pub use tint::{Tint, Tints};
pub use viewport::{Scroll, Viewport};
