//! A list to choose from, narrowed by typing.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Position, Rect};
use ratatui::widgets::Widget;
use ratatui_textarea::TextArea;

use super::field::text_area;
use super::frame::{CLOSE_HINT, centred, open_box};
use crate::tui::base::{
    Hint, Ink, List, ListCursor, ListRow, Motion, Screen, Styled, inside, paint_list,
};

pub const PICKER_HINTS: &[Hint] = &[("Enter", "choose"), ("↑↓", "select"), CLOSE_HINT];

pub struct Picker<T> {
    title: &'static str,
    choices: Vec<Choice<T>>,
    typed: TextArea<'static>,
    /// The place among the choices that match.
    cursor: ListCursor,
}

pub struct Choice<T> {
    pub name: String,
    pub detail: Styled,
    pub value: T,
}

impl<T> Picker<T> {
    pub fn new(
        screen: &Screen,
        title: &'static str,
        choices: Vec<Choice<T>>,
        selected: usize,
    ) -> Self {
        let mut typed = text_area("");
        typed.set_placeholder_text("type to narrow");
        let mut picker = Self {
            title,
            choices,
            typed,
            cursor: ListCursor::default(),
        };
        picker.select(screen, selected);
        picker
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Picker<U> {
        let convert = |Choice {
                           name,
                           detail,
                           value,
                       }| Choice {
            name,
            detail,
            value: convert(value),
        };
        Picker {
            title: self.title,
            choices: self.choices.into_iter().map(convert).collect(),
            typed: self.typed,
            cursor: self.cursor,
        }
    }

    pub fn selected(&self) -> Option<&T> {
        Some(&self.matching().get(self.cursor.selected)?.value)
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut TextArea<'static>)) {
        change(&mut self.typed);
        self.cursor = ListCursor::default();
    }

    pub fn move_by(&mut self, screen: &Screen, motion: Motion) {
        let height = self.list_area(screen).height;
        self.select(
            screen,
            motion.select(self.cursor.selected, self.matching().len(), height),
        );
    }

    /// Selects the choice at `at`, and says whether there is one.
    pub fn click(&mut self, screen: &Screen, at: Position) -> bool {
        let rows = self.list_area(screen).outer(Margin::new(1, 0));
        let row = self.cursor.top + usize::from(at.y.saturating_sub(rows.y));
        let is_on_a_choice = rows.contains(at) && row < self.matching().len();
        if is_on_a_choice {
            self.select(screen, row);
        }
        is_on_a_choice
    }

    pub fn draw(&self, screen: &Screen, buffer: &mut Buffer) {
        let area = self.area(screen);
        open_box(buffer, area, self.title, &Styled::default());
        if let Some(line) = inside(area).rows().next() {
            self.typed.render(line, buffer);
        }
        paint_list(
            buffer,
            self.list_area(screen),
            &self.list(),
            self.cursor,
            true,
        );
    }

    fn select(&mut self, screen: &Screen, row: usize) {
        self.cursor.selected = row;
        self.cursor
            .settle(self.matching().len(), self.list_area(screen).height.into());
    }

    fn matching(&self) -> Vec<&Choice<T>> {
        let typed = self.typed.lines().concat().to_lowercase();
        self.choices
            .iter()
            .filter(|choice| choice.name.to_lowercase().contains(typed.trim()))
            .collect()
    }

    fn list(&self) -> List<'_> {
        let matching = self.matching();
        let name_lengths = self
            .choices
            .iter()
            .map(|choice| choice.name.chars().count());
        let column = name_lengths.max().unwrap_or(0).min(32);
        let length = matching.len();
        let row = move |index: usize| {
            let choice = matching[index];
            let name = Styled::new(format!("{:column$}  ", choice.name), Ink::Plain);
            ListRow {
                left: name.then(&choice.detail),
                right: Styled::default(),
            }
        };
        List {
            length,
            row: Box::new(row),
            empty: "Nothing matches.",
        }
    }

    fn area(&self, screen: &Screen) -> Rect {
        centred(screen, 100, self.choices.len().clamp(1, 20) as u16 + 4)
    }

    /// The rows of the choices, below the line that is typed into.
    fn list_area(&self, screen: &Screen) -> Rect {
        let [_, list] = inside(self.area(screen)).layout(&Layout::vertical([Length(2), Fill(1)]));
        list
    }
}
