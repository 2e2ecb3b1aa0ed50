//! The parts that panes and dialogs are made of: a border, a list and a document.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Modifier, Style};
use ratatui::widgets::{Block, BorderType, Widget};

use super::layout::inside;
use super::scene::Scene;
use super::screen::ListCursor;
use super::text::{Doc, Ink, Scroll, Styled, Viewport, paint_line, paint_rows};

/// A list row. Its right side keeps its place when the left is too long.
#[derive(Default)]
pub struct ListRow {
    pub left: Styled,
    pub right: Styled,
}

/// A list whose rows are worded only when they are on screen.
pub struct List<'a> {
    pub length: usize,
    pub row: Box<dyn Fn(usize) -> ListRow + 'a>,
    /// What to say when there are no rows.
    pub empty: &'static str,
}

/// What is written at the top of a pane's border. A click on a numbered piece selects the attempt
/// or the tab of that number.
#[derive(Default)]
pub struct Title(Vec<(Styled, Option<usize>)>);

impl From<Styled> for Title {
    fn from(name: Styled) -> Self {
        Self(vec![(name, None)])
    }
}

impl Title {
    pub fn plain(name: impl AsRef<str>) -> Self {
        Styled::new(name, Ink::Strong).into()
    }

    pub fn push_numbered(&mut self, piece: Styled, number: usize) {
        self.0.push((piece, Some(number)));
    }

    pub fn joined(&self) -> Styled {
        let mut joined = Styled::default();
        for (piece, _) in &self.0 {
            joined.append(piece);
        }
        joined
    }

    /// The number of the piece at `column`, counted from the border's corner.
    pub fn number_at(&self, column: usize) -> Option<usize> {
        let mut end = 2;
        for (piece, number) in &self.0 {
            end += piece.width();
            if column < end {
                return *number;
            }
        }
        None
    }
}

/// The brackets and the ink of a tab in a title.
pub fn tab_style(is_in_front: bool) -> (&'static str, &'static str, Ink) {
    if is_in_front {
        ("[", "]", Ink::Strong)
    } else {
        (" ", " ", Ink::Dim)
    }
}

/// A key's name, and what the key does.
pub type Hint = (&'static str, &'static str);

pub fn hint_line(hints: &[Hint]) -> Styled {
    let mut line = Styled::default();
    for (key, what) in hints {
        line.separate("  ", Ink::Dim);
        line.push(key, Ink::Accent);
        line.push(format!(" {what}"), Ink::Dim);
    }
    line
}

/// A border with a title at its top left and a caption at its bottom right. The focused one is
/// heavier as well as coloured.
pub fn paint_border(
    buffer: &mut Buffer,
    area: Rect,
    is_focused: bool,
    title: &Styled,
    caption: &Styled,
) {
    let (kind, ink) = if is_focused {
        (BorderType::Thick, Ink::Key)
    } else {
        (BorderType::Rounded, Ink::Dim)
    };
    Block::bordered()
        .border_type(kind)
        .border_style(ink.style())
        .render(area, buffer);
    let edges = area.inner(Margin::new(1, 0));
    let padded = |text: &Styled| {
        Styled::new(" ", Ink::Plain)
            .then(text)
            .with(" ", Ink::Plain)
    };
    paint_line(buffer, edges, &padded(title));
    if !caption.text().is_empty()
        && area.height > 1
        && let Some(bottom) = edges.rows().next_back()
    {
        paint_right(buffer, bottom, &padded(caption));
    }
}

/// Paints `text` against the right edge, and gives the columns that it took.
fn paint_right(buffer: &mut Buffer, line: Rect, text: &Styled) -> u16 {
    let width = u16::try_from(text.width())
        .unwrap_or(u16::MAX)
        .min(line.width);
    paint_line(
        buffer,
        Rect {
            x: line.right() - width,
            width,
            ..line
        },
        text,
    );
    width
}

pub fn paint_row(buffer: &mut Buffer, line: Rect, row: &ListRow) {
    let kept_for_left = (row.left.width() + 1)
        .min(usize::from(line.width) / 2)
        .min(20) as u16;
    let right_room = Rect {
        x: line.x + kept_for_left,
        width: line.width - kept_for_left,
        ..line
    };
    let taken = paint_right(buffer, right_room, &row.right);
    paint_line(
        buffer,
        Rect {
            width: (line.width - taken).saturating_sub(taken.min(1)),
            ..line
        },
        &row.left,
    );
}

pub fn highlight(buffer: &mut Buffer, line: Rect) {
    buffer.set_style(
        line,
        Style::reset()
            .patch(Ink::Key.style())
            .add_modifier(Modifier::REVERSED),
    );
}

/// Paints the rows from `cursor.top` on into `area`, which has a blank column on either side.
pub fn paint_list(
    buffer: &mut Buffer,
    area: Rect,
    list: &List<'_>,
    cursor: ListCursor,
    marks_selection: bool,
) {
    if list.length == 0 {
        paint_line(buffer, area, &Styled::new(list.empty, Ink::Dim));
    }
    for (line, index) in area.rows().zip(cursor.top..list.length) {
        paint_row(buffer, line, &(list.row)(index));
        // A bar across the row would hide the colours of its marks.
        if index == cursor.selected && marks_selection {
            let gutter = Rect {
                x: line.x.saturating_sub(1),
                width: 1,
                ..line
            };
            paint_line(buffer, gutter, &Styled::new("▌", Ink::Accent));
            buffer.set_style(line, Style::new().add_modifier(Modifier::BOLD));
        }
    }
    let hidden = list.length.saturating_sub(area.height.into());
    if hidden > 0 {
        paint_thumb(buffer, area, cursor.top as f64 / hidden as f64);
    }
}

/// Paints `doc` inside the border `area`, with the matches of the search highlighted.
pub fn paint_doc(scene: &Scene, buffer: &mut Buffer, area: Rect, doc: &Doc<'_>, scroll: Scroll) {
    let area = inside(area);
    if area.is_empty() {
        return;
    }
    let (rows, position) = Viewport::new(doc, area).visible(scroll);
    paint_rows(buffer, area, doc, &rows, scene.search.as_ref());
    if let Some(position) = position {
        paint_thumb(buffer, area, position);
    }
}

/// Shows on the border to the right of `area` how far down its content is scrolled.
fn paint_thumb(buffer: &mut Buffer, area: Rect, position: f64) {
    if area.height > 1 && area.width > 0 {
        let y = area.y + (position.clamp(0.0, 1.0) * f64::from(area.height - 1)).round() as u16;
        let cell = Rect::new(area.right() + 1, y, 1, 1);
        paint_line(buffer, cell, &Styled::new("▐", Ink::Dim));
    }
}
