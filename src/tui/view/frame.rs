//! The parts that panes and overlays are made of: a border, a list and a document.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Modifier, Style};
use ratatui::widgets::{Block, BorderType, Widget};

use crate::tui::content::{List, ListRow};
use crate::tui::layout::inside;
use crate::tui::state::{App, Cursor};
use crate::tui::text::{Doc, Scroll, Styled, Tone, Viewport, paint_line, paint_rows};

/// A border with a title at its top left and a caption at its bottom right. The focused one is
/// heavier as well as coloured.
pub fn paint_border(
    buffer: &mut Buffer,
    area: Rect,
    is_focused: bool,
    title: &Styled,
    caption: &Styled,
) {
    let (kind, tone) = if is_focused {
        (BorderType::Thick, Tone::Key)
    } else {
        (BorderType::Rounded, Tone::Dim)
    };
    Block::bordered()
        .border_type(kind)
        .border_style(tone.style())
        .render(area, buffer);
    let edges = area.inner(Margin::new(1, 0));
    let padded = |text: &Styled| {
        Styled::new(" ", Tone::Plain)
            .then(text)
            .with(" ", Tone::Plain)
    };
    paint_line(buffer, edges, &padded(title));
    if let Some(bottom) = edges
        .rows()
        .next_back()
        .filter(|_| !caption.text().is_empty() && area.height > 1)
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
            .patch(Tone::Key.style())
            .add_modifier(Modifier::REVERSED),
    );
}

/// Paints the rows from `cursor.top` on into `area`, which has a column of air on either side.
pub fn paint_list(
    buffer: &mut Buffer,
    area: Rect,
    list: &List<'_>,
    cursor: Cursor,
    is_focused: bool,
) {
    if list.length == 0 {
        paint_line(buffer, area, &Styled::new(list.empty, Tone::Dim));
    }
    for (line, index) in area.rows().zip(cursor.top..list.length) {
        paint_row(buffer, line, &(list.row)(index));
        // A bar would hide the colours of the marks, which are what the row is there for.
        if index == cursor.selected && is_focused {
            paint_line(
                buffer,
                Rect {
                    x: line.x.saturating_sub(1),
                    width: 1,
                    ..line
                },
                &Styled::new("▌", Tone::Accent),
            );
            buffer.set_style(line, Style::new().add_modifier(Modifier::BOLD));
        }
    }
    let hidden = list.length.saturating_sub(area.height.into());
    paint_thumb(
        buffer,
        area,
        (hidden > 0).then(|| cursor.top as f64 / hidden as f64),
    );
}

/// Paints `doc` inside the border `area`.
pub fn paint_doc(app: &App, buffer: &mut Buffer, area: Rect, doc: &Doc<'_>, scroll: Scroll) {
    let area = inside(area);
    if !area.is_empty() {
        let (rows, position) = Viewport::new(doc, area).visible(scroll);
        paint_rows(buffer, area, doc, &rows, app.search.as_ref());
        paint_thumb(buffer, area, position);
    }
}

/// Shows on the border to the right of `area` how far down its content is scrolled.
fn paint_thumb(buffer: &mut Buffer, area: Rect, position: Option<f64>) {
    if let Some(position) = position.filter(|_| area.height > 1 && area.width > 0) {
        let y = area.y + (position.clamp(0.0, 1.0) * f64::from(area.height - 1)).round() as u16;
        paint_line(
            buffer,
            Rect::new(area.right() + 1, y, 1, 1),
            &Styled::new("▐", Tone::Dim),
        );
    }
}
