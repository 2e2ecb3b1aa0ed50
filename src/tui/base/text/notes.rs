//! Notes under the lines of a text.

use std::ops::Range;

use super::doc::{Block, Doc, Home, Underline};
use super::styled::{Ink, Styled};

/// A note goes after the end of its line, unless that is further off than this.
const NEAR_BYTES: usize = 600;

/// A stretch of a text, with the lines that speak of it.
pub struct MarginNote {
    pub range: Range<usize>,
    pub underline: Option<Ink>,
    pub lines: Vec<Styled>,
    /// The first urgent note is brought into view.
    pub is_urgent: bool,
}

/// Adds `block` with its notes, whose ranges index its text.
pub fn add_marked<'a>(doc: &mut Doc<'a>, mut block: Block<'a>, mut notes: Vec<MarginNote>) {
    let first = notes
        .iter()
        .find(|note| note.is_urgent)
        .map(|note| note.range.clone());
    notes.sort_by_key(|note| note.range.end);
    let underlines = notes.iter().filter_map(|note| {
        let range = note.range.clone();
        note.underline.map(|ink| Underline { range, ink })
    });
    block.underlines = underlines.collect();
    let text = block.text();
    let mut done = 0;
    let mut indent = 0;
    for note in notes {
        let end = text.ceil_char_boundary(note.range.end);
        if end > done || done == 0 {
            let line_end = near_line_end(text, end);
            indent = near_indent(text, end);
            if line_end > done {
                doc.push(block.slice(done..line_end));
            }
            done = line_end + usize::from(text[line_end..].starts_with('\n'));
        }
        for line in note.lines {
            doc.item(block.indent + indent, line);
        }
        if first == Some(note.range) {
            doc.home = Home::Block(doc.blocks.len() - 1);
        }
    }
    if done < text.len() {
        doc.push(block.slice(done..text.len()));
    }
}

/// The end of the line that `offset` is in, or `offset` itself if that end is far off.
fn near_line_end(text: &str, offset: usize) -> usize {
    let near = &text[offset..text.floor_char_boundary(offset + NEAR_BYTES)];
    match near.find('\n') {
        Some(length) => offset + length,
        // Short by more than a character, so the text itself ends here.
        None if near.len() < NEAR_BYTES - 4 => offset + near.len(),
        None => offset,
    }
}

/// The indent of the line that `offset` is in, or 0 if that line starts far off.
fn near_indent(text: &str, offset: usize) -> usize {
    let before = &text[text.floor_char_boundary(offset.saturating_sub(NEAR_BYTES))..offset];
    match before.rsplit_once('\n') {
        Some((_, line)) => line.len() - line.trim_start_matches(' ').len(),
        None => 0,
    }
}
