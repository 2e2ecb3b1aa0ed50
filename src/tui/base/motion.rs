//! What a movement key does to a list's selection or to a document's scroll.

use ratatui::layout::Rect;

use super::text::{Doc, Scroll, Viewport};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    Lines(isize),
    Pages(isize),
    First,
    Last,
}

impl Motion {
    /// The row that it leads to from `selected`, in a list of `length` on a screen of `height`.
    pub fn select(self, selected: usize, length: usize, height: u16) -> usize {
        let moved = match self {
            Self::Lines(by) => selected.saturating_add_signed(by),
            Self::Pages(by) => selected.saturating_add_signed(by * height.max(1) as isize),
            Self::First => 0,
            Self::Last => usize::MAX,
        };
        moved.min(length.saturating_sub(1))
    }

    pub fn scroll(self, from: Scroll, doc: &Doc<'_>, area: Rect) -> Scroll {
        let viewport = Viewport::new(doc, area);
        match self {
            Self::Lines(by) => viewport.scrolled(from, by),
            Self::Pages(by) => viewport.scrolled(from, by * (area.height.max(4) - 3) as isize),
            Self::First => Scroll::TOP,
            Self::Last => Scroll::Tail,
        }
    }
}

/// The index one step forward or back from `at`, going round at either end of `length` items.
pub fn step_round(at: usize, by: isize, length: usize) -> usize {
    (at + length).saturating_add_signed(by) % length.max(1)
}
