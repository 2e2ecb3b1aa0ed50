//! Text on screen at a cost that depends on the screen alone, however long the text is.

mod doc;
mod paint;
mod pretty;
mod styled;
#[cfg(test)]
mod tests;
mod viewport;
mod wrap;

pub use doc::{Block, Doc, Home, Mark};
pub use paint::{paint_line, paint_rows};
pub use pretty::Pretty;
pub use styled::{Styled, Tone};
pub use viewport::{Scroll, Viewport};
