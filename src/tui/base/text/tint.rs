//! Styles laid over stretches of a block's text. A block asks for them row by row, so a text may
//! have any number.

use std::ops::Range;

use ratatui::style::{Modifier, Style};

use super::styled::Ink;

#[derive(Debug, Clone)]
pub struct Tint {
    pub range: Range<usize>,
    pub style: Style,
    /// Arrowheads point at it from a line below.
    pub is_pointed_at: bool,
}

pub trait Tints {
    /// The tints that touch `range`, with the uppermost last.
    fn touching(&self, range: Range<usize>) -> Vec<Tint>;

    /// Hears that `range` has been painted.
    fn note_painted(&self, _range: Range<usize>) {}
}

impl Tint {
    /// A bar of `ink` behind the text.
    pub fn highlight(range: Range<usize>, ink: Ink) -> Self {
        Self {
            range,
            style: ink
                .style()
                .add_modifier(Modifier::REVERSED | Modifier::BOLD),
            is_pointed_at: false,
        }
    }
}

impl Tints for Tint {
    fn touching(&self, range: Range<usize>) -> Vec<Tint> {
        if self.range.start < range.end && self.range.end > range.start {
            vec![self.clone()]
        } else {
            Vec::new()
        }
    }
}
