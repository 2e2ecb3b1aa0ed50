//! The box around a dialog.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::Length;
use ratatui::layout::{Margin, Rect};
use ratatui::widgets::{Clear, Widget};

use crate::tui::base::{Doc, Hint, Ink, Screen, Styled, Viewport, inside, paint_border};

pub const CLOSE_HINT: Hint = ("Esc", "close");

/// A box in the middle of the screen, clear of the header and the footer where there is room.
pub fn centred(screen: &Screen, width: u16, height: u16) -> Rect {
    let room = screen.area.inner(Margin::new(0, 1));
    room.centered(Length(width), Length(height))
}

/// The box for a long text, which is as tall as the screen allows.
pub fn tall(screen: &Screen) -> Rect {
    centred(screen, 124, u16::MAX)
}

/// A box that is only as tall as `doc`.
pub fn fitted(screen: &Screen, width: u16, doc: &Doc<'_>) -> Rect {
    let rows = Viewport::new(doc, inside(centred(screen, width, u16::MAX))).rows_filled();
    centred(screen, width, rows as u16 + 2)
}

pub fn open_box(buffer: &mut Buffer, area: Rect, title: &str, caption: &Styled) {
    // The extra columns also take away any wide character that the border would cut in half.
    Clear.render(
        area.outer(Margin::new(2, 0)).intersection(buffer.area),
        buffer,
    );
    paint_border(
        buffer,
        area,
        true,
        &Styled::new(title, Ink::Strong),
        caption,
    );
}
