//! The only way that text reaches the screen, so that it can only ever be text.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use regex::Regex;

use super::viewport::Row;
use super::wrap::{columns_of, drawn, fitting, width};
use super::{Doc, Styled, Tone};

/// Room for a character and more accents than any script puts on one.
const MOST_CELL_BYTES: usize = 24;

/// Paints one line in the first row of `area`, cut with an ellipsis if it is too long.
pub fn paint_line(buffer: &mut Buffer, area: Rect, line: &Styled) {
    let (text, columns) = (line.text(), usize::from(area.width));
    let is_cut = fitting(text, columns) < text.len();
    let shown = if is_cut {
        fitting(text, columns.saturating_sub(1))
    } else {
        text.len()
    };
    paint_pieces(
        buffer,
        area,
        line.pieces(0..shown)
            .chain(is_cut.then_some(("…", Tone::Dim))),
    );
}

pub fn paint_rows(
    buffer: &mut Buffer,
    area: Rect,
    doc: &Doc<'_>,
    rows: &[Row],
    search: Option<&Regex>,
) {
    let mut lines = area.rows();
    for row in rows {
        let Some(line) = lines.next() else { return };
        let block = &doc.blocks[row.block];
        let text = &block.text()[row.range.clone()];
        let cells_of = |line: Rect, bytes: Range<usize>| {
            let start = row.indent + width(&text[..bytes.start]);
            columns(line, start..start + width(&text[bytes]))
        };
        let part_of = |range: &Range<usize>| {
            let within =
                |offset: usize| text.floor_char_boundary(offset.saturating_sub(row.range.start));
            let (start, end) = (within(range.start), within(range.end));
            end - text[start..end].trim_start().len()..end
        };
        paint_pieces(
            buffer,
            columns(line, row.indent..usize::MAX),
            block.pieces(row.range.clone()),
        );
        for mark in &block.marks {
            buffer.set_style(
                cells_of(line, part_of(&mark.range)),
                mark.tone.style().add_modifier(Modifier::BOLD),
            );
        }
        for hit in search.iter().flat_map(|pattern| pattern.find_iter(text)) {
            buffer.set_style(
                cells_of(line, hit.range()),
                Style::new().add_modifier(Modifier::REVERSED),
            );
        }
        let Some(below) = (!row.ruled.is_empty()).then(|| lines.next()).flatten() else {
            continue;
        };
        for mark in &row.ruled {
            let rule = cells_of(below, part_of(&mark.range));
            paint_pieces(
                buffer,
                rule,
                [("━".repeat(rule.width.into()).as_str(), mark.tone)],
            );
        }
    }
}

fn columns(line: Rect, range: Range<usize>) -> Rect {
    let clamp = |column: usize| u16::try_from(column).unwrap_or(u16::MAX).min(line.width);
    Rect {
        x: line.x + clamp(range.start),
        width: clamp(range.end) - clamp(range.start),
        ..line
    }
}

/// Each character that has a width gets its own cell, even within one grapheme. A terminal gives it
/// one too, and would otherwise leave it behind when the first is overwritten.
fn paint_pieces<'t>(
    buffer: &mut Buffer,
    area: Rect,
    pieces: impl IntoIterator<Item = (&'t str, Tone)>,
) {
    let area = area.intersection(buffer.area);
    let (mut x, mut last) = (area.x, None);
    for (text, tone) in pieces.into_iter().filter(|_| !area.is_empty()) {
        let style = Style::reset().patch(tone.style());
        for character in text.chars().flat_map(drawn) {
            let end = x.saturating_add(columns_of(character) as u16);
            if end > area.right() {
                return;
            } else if end > x {
                buffer[(x, area.y)].set_char(character).set_style(style);
                (x + 1..end).for_each(|covered| buffer[(covered, area.y)].reset());
                (last, x) = (Some(x), end);
            } else if let Some(base) = last {
                let cell = &mut buffer[(base, area.y)];
                if cell.symbol().len() < MOST_CELL_BYTES {
                    cell.set_symbol(&format!("{}{character}", cell.symbol()));
                }
            }
        }
    }
}
