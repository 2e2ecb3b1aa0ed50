//! A text of many lines, with remarks on it underneath.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::widgets::Widget;
use ratatui_textarea::{TextArea, WrapMode};

use super::field::text_area;
use super::frame::{centred, open_box};
use crate::gate::ShapeError;
use crate::redact::Redactor;
use crate::text::stand_in;
use crate::tui::base::{Doc, Ink, Scene, Scroll, Styled, inside, paint_doc, paint_line};

pub struct Editor {
    pub field: TextArea<'static>,
    remarks: Vec<Styled>,
}

impl Editor {
    pub fn new(text: &str) -> Self {
        let mut field = text_area(text);
        field.set_wrap_mode(WrapMode::WordOrGlyph);
        field.set_placeholder_text("Type or paste here");
        Self {
            field,
            remarks: Vec::new(),
        }
    }

    pub fn text(&self) -> String {
        self.field.lines().join("\n")
    }

    pub fn take_key(&mut self, key: KeyEvent) {
        let field = &mut self.field;
        match (key.code, key.modifiers) {
            (KeyCode::Enter, _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => {
                field.insert_newline()
            }
            (KeyCode::Char('a'), KeyModifiers::CONTROL) => field.select_all(),
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => _ = field.delete_line_by_head(),
            (KeyCode::Char('z'), KeyModifiers::CONTROL) => _ = field.undo(),
            _ => _ = field.input(key),
        }
    }

    /// Remarks may quote the text, so any secret in them is hidden.
    pub fn set_remarks(&mut self, mut remarks: Vec<Styled>, redactor: &Redactor) {
        if self
            .text()
            .contains(|character| stand_in(character).is_some())
        {
            remarks.push(Styled::new(
                "! The text holds control characters, which are not drawn here.",
                Ink::Warn,
            ));
        }
        for remark in &mut remarks {
            if redactor.finds(remark.text()) {
                *remark = Styled::new(redactor.text(remark.text()), Ink::Plain);
            }
        }
        self.remarks = remarks;
    }

    pub fn draw(&self, scene: &Scene, buffer: &mut Buffer, title: &str, caption: &Styled) {
        let area = centred(&scene.screen, 100, 20);
        open_box(buffer, area, title, caption);
        let rows = Layout::vertical([Fill(1), Length(area.height * 2 / 5 + 1)]);
        let [above, below] = area.layout(&rows);
        // The rule at the top of `below` is the text's bottom border.
        let bordered = Rect {
            height: above.height + 1,
            ..above
        };
        self.field
            .render(inside(bordered).intersection(inside(area)), buffer);
        let rule = below.inner(Margin::new(2, 0));
        paint_line(
            buffer,
            rule,
            &Styled::new("─".repeat(rule.width.into()), Ink::Dim),
        );
        let mut doc = Doc::default();
        for remark in &self.remarks {
            doc.item(0, remark.clone());
        }
        paint_doc(scene, buffer, below, &doc, Scroll::Home);
    }
}

/// Remarks on how a text stands against the schema that is named `schema`.
pub fn schema_remarks(schema: &str, errors: &[ShapeError]) -> Vec<Styled> {
    if errors.is_empty() {
        return vec![Styled::new(format!("✓ meets {schema}"), Ink::Good)];
    }
    errors
        .iter()
        .map(|error| Styled::new(format!("✗ {error}"), Ink::Bad))
        .collect()
}
