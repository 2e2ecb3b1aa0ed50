//! One line, typed at the foot of the screen.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::widgets::Widget;
use ratatui_textarea::TextArea;

use super::field::text_area;
use crate::tui::base::{Ink, Styled, paint_line};

pub struct LinePrompt {
    label: String,
    pub field: TextArea<'static>,
}

impl LinePrompt {
    pub fn new(label: impl Into<String>, text: &str) -> Self {
        Self {
            label: label.into(),
            field: text_area(text),
        }
    }

    pub fn text(&self) -> String {
        self.field.lines().concat()
    }

    pub fn draw(&self, buffer: &mut Buffer, footer: Rect) {
        let label = Styled::new(&self.label, Ink::Accent);
        let columns = Layout::horizontal([Length(label.width() as u16 + 1), Fill(1)]);
        let [left, right] = footer.layout(&columns);
        paint_line(buffer, left, &label);
        self.field.render(right, buffer);
    }
}
