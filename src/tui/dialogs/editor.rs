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
use crate::text::{counted, stand_in};
use crate::tui::base::{
    Doc, Ink, Scene, Screen, Scroll, Styled, Viewport, inside, paint_doc, paint_line,
};

/// The rows that long remarks leave to the text, with its top border.
const LEAST_TEXT_ROWS: u16 = 4;

pub struct Editor {
    pub field: TextArea<'static>,
    remarks: Doc<'static>,
    remarks_scroll: Scroll,
}

impl Editor {
    pub fn new(text: &str) -> Self {
        let mut field = text_area(text);
        field.set_wrap_mode(WrapMode::WordOrGlyph);
        field.set_placeholder_text("Type or paste here");
        Self {
            field,
            remarks: Doc::default(),
            remarks_scroll: Scroll::Home,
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
        self.remarks = Doc::default();
        for mut remark in remarks {
            if redactor.finds(remark.text()) {
                remark = Styled::new(redactor.text(remark.text()), Ink::Plain);
            }
            self.remarks.item(0, remark);
        }
    }

    /// Turns a page of remarks that do not all fit, and says whether `key` was for that.
    pub fn page_remarks(&mut self, screen: &Screen, key: KeyEvent) -> bool {
        let pages = match key.code {
            KeyCode::PageUp => -1,
            KeyCode::PageDown => 1,
            _ => return false,
        };
        let [_, below] = self.parts(editor_area(screen));
        let viewport = Viewport::new(&self.remarks, inside(below));
        let by = pages * viewport.height.cast_signed();
        self.remarks_scroll = viewport.scrolled(self.remarks_scroll, by);
        viewport.row_count() > viewport.height
    }

    /// The places of the text and of the remarks, which grow to fit as far as they can.
    fn parts(&self, area: Rect) -> [Rect; 2] {
        let rows = Viewport::new(&self.remarks, inside(area)).row_count();
        let wanted = u16::try_from(rows + 2).unwrap_or(u16::MAX);
        let height = wanted
            .min(area.height.saturating_sub(LEAST_TEXT_ROWS))
            .max(area.height * 2 / 5 + 1);
        area.layout(&Layout::vertical([Fill(1), Length(height)]))
    }

    pub fn draw(&self, scene: &Scene, buffer: &mut Buffer, title: &str, caption: &Styled) {
        let area = editor_area(&scene.screen);
        open_box(buffer, area, title, caption);
        let [above, below] = self.parts(area);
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
        let viewport = Viewport::new(&self.remarks, inside(below));
        let hidden = viewport.row_count().saturating_sub(viewport.height);
        if hidden > 0 {
            let more = format!("{} · PgUp PgDn ", counted(hidden, "more line"));
            paint_line(buffer, rule, &Styled::new(more, Ink::Warn));
        }
        paint_doc(scene, buffer, below, &self.remarks, self.remarks_scroll);
    }
}

fn editor_area(screen: &Screen) -> Rect {
    centred(screen, 100, 22)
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
