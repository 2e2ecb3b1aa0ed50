//! Text on screen, at a cost that depends on the screen alone, however long the text is. `Styled`
//! is text with colours, and a `Doc` is a list of blocks that borrow or share theirs. A `Viewport`
//! wraps only the rows that show, and `paint` puts them into cells. `JsonLayout` indents JSON as it
//! streams in.

mod doc;
mod json;
mod paint;
mod styled;
#[cfg(test)]
mod tests;
mod viewport;
mod wrap;

pub use doc::{Block, Doc, Home, Underline};
pub use json::JsonLayout;
pub use paint::{paint_line, paint_rows};
pub use styled::{Ink, Styled};
pub use viewport::{Scroll, Viewport};
