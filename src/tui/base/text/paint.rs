//! The only way that text reaches the screen, so that it can only ever be text.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use regex::Regex;

use super::doc::Doc;
use super::styled::{Ink, Styled};
use super::viewport::WrappedRow;
use super::wrap::{columns_of, drawn, fitting, width};

/// Room for a character and more accents than any script puts on one.
const MOST_CELL_BYTES: usize = 24;

/// Paints one line in the first row of `area`, cut with an ellipsis if it is too long.
pub fn paint_line(buffer: &mut Buffer, area: Rect, line: &Styled) {
    let text = line.text();
    let columns = usize::from(area.width);
    if fitting(text, columns) == text.len() {
        paint_pieces(buffer, area, line.pieces(0..text.len()));
    } else {
        let kept = line.pieces(0..fitting(text, columns.saturating_sub(1)));
        paint_pieces(buffer, area, kept.chain([("…", Ink::Dim)]));
    }
}

pub fn paint_rows(
    buffer: &mut Buffer,
    area: Rect,
    doc: &Doc<'_>,
    rows: &[WrappedRow],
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
            let start = within(range.start);
            let end = within(range.end);
            end - text[start..end].trim_start().len()..end
        };
        paint_pieces(
            buffer,
            columns(line, row.indent..usize::MAX),
            block.pieces(row.range.clone()),
        );
        block.note_painted(&row.range);
        if let Some(margin) = &block.margin {
            let text = if row.range.start == 0 {
                &margin.first
            } else {
                &margin.rest
            };
            paint_line(buffer, columns(line, 0..row.indent), text);
        }
        for underline in &block.underlines {
            buffer.set_style(
                cells_of(line, part_of(&underline.range)),
                underline.ink.style().add_modifier(Modifier::BOLD),
            );
        }
        for tint in &row.tints {
            buffer.set_style(cells_of(line, part_of(&tint.range)), tint.style);
        }
        for hit in search.iter().flat_map(|pattern| pattern.find_iter(text)) {
            buffer.set_style(
                cells_of(line, hit.range()),
                Style::new().add_modifier(Modifier::REVERSED),
            );
        }
        if !row.has_a_line_below() {
            continue;
        }
        let Some(below) = lines.next() else { return };
        let ruled = row.ruled.iter().map(|line| (&line.range, "━", line.ink));
        let pointed_at = row.tints.iter().filter(|tint| tint.is_pointed_at);
        for (range, symbol, ink) in ruled.chain(pointed_at.map(|tint| (&tint.range, "▲", Ink::Bad)))
        {
            let rule = cells_of(below, part_of(range));
            paint_pieces(
                buffer,
                rule,
                [(symbol.repeat(rule.width.into()).as_str(), ink)],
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
    pieces: impl IntoIterator<Item = (&'t str, Ink)>,
) {
    let area = area.intersection(buffer.area);
    if area.is_empty() {
        return;
    }
    let mut x = area.x;
    let mut last = None;
    for (text, ink) in pieces {
        let style = Style::reset().patch(ink.style());
        for character in text.chars().flat_map(drawn) {
            let end = x.saturating_add(columns_of(character) as u16);
            if end > area.right() {
                return;
            } else if end > x {
                buffer[(x, area.y)].set_char(character).set_style(style);
                for covered in x + 1..end {
                    buffer[(covered, area.y)].reset();
                }
                last = Some(x);
                x = end;
            } else if let Some(base) = last {
                let cell = &mut buffer[(base, area.y)];
                if cell.symbol().len() < MOST_CELL_BYTES {
                    cell.set_symbol(&format!("{}{character}", cell.symbol()));
                }
            }
        }
    }
}
