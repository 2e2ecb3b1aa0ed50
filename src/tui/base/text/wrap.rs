//! Wrapping that can start anywhere in a text, so that only what is on screen is ever wrapped.

use std::iter::repeat_n;
use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use crate::text::stand_in;

/// A line much longer than this is wrapped in pieces, each of which starts on a new row.
const PIECE: usize = 4096;

fn is_plain(text: &[u8]) -> bool {
    text.iter().all(|byte| (b' '..=b'~').contains(byte))
}

/// The characters that are drawn for one of a row's text. None of them can move the cursor.
pub(super) fn drawn(character: char) -> impl Iterator<Item = char> {
    match character {
        '\t' => repeat_n(' ', 4),
        '\n' => repeat_n(' ', 1),
        _ => repeat_n(
            stand_in(character).unwrap_or(character),
            usize::from(!reshapes_an_emoji(character)),
        ),
    }
}

/// Terminals disagree about how wide an emoji is once it is joined, recoloured or restyled, and one
/// wrong guess shifts the rest of the row. Without these characters, they all agree.
fn reshapes_an_emoji(character: char) -> bool {
    matches!(
        character,
        '\u{200d}' | '\u{fe0e}' | '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}' | '\u{e0020}'..='\u{e007f}'
    )
}

/// The columns that `text` takes, counted by character, as terminals do, and not by grapheme.
pub(super) fn width(text: &str) -> usize {
    if is_plain(text.as_bytes()) {
        text.len()
    } else {
        text.chars().map(columns_of).sum()
    }
}

pub(super) fn columns_of(character: char) -> usize {
    drawn(character).filter_map(UnicodeWidthChar::width).sum()
}

/// The bytes of the longest start of `text` that fits in `columns`.
pub(super) fn fitting(text: &str, columns: usize) -> usize {
    if is_plain(&text.as_bytes()[..text.len().min(columns + 1)]) {
        return text.len().min(columns);
    }
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, character)| {
        used += columns_of(*character);
        used > columns
    });
    overflow.map_or(text.len(), |(index, _)| index)
}

/// A line without its line end, or a piece of a very long one.
pub(super) struct Segment {
    pub range: Range<usize>,
    /// Where the next one starts.
    pub next: Option<usize>,
}

pub(super) fn segment_from(text: &str, start: usize) -> Segment {
    let limit = text.floor_char_boundary((start + PIECE).next_multiple_of(PIECE));
    match text[start..limit].find('\n') {
        Some(length) => {
            let line = &text[start..start + length];
            Segment {
                range: start..start + line.strip_suffix('\r').unwrap_or(line).len(),
                next: Some(start + length + 1),
            }
        }
        None => Segment {
            range: start..limit,
            next: (limit < text.len()).then_some(limit),
        },
    }
}

pub(super) fn segment_at(text: &str, offset: usize) -> Segment {
    let offset = text.floor_char_boundary(offset);
    let piece = text.floor_char_boundary(offset.saturating_sub(1) / PIECE * PIECE);
    let window =
        text.floor_char_boundary((offset.saturating_sub(1) / PIECE).saturating_sub(1) * PIECE);
    let start = text[window..offset]
        .rfind('\n')
        .map_or(piece, |newline| window + newline + 1);
    let mut segment = segment_from(text, start);
    while let Some(next) = segment.next.filter(|next| *next <= offset) {
        segment = segment_from(text, next);
    }
    segment
}

/// The rows of a segment, each with its indent: later rows hang under the first's own.
pub(super) fn rows(
    text: &str,
    segment: Range<usize>,
    columns: usize,
    hang: usize,
) -> Vec<(Range<usize>, usize)> {
    let line = &text[segment.clone()];
    let lead = line.len() - line.trim_start_matches(' ').len();
    let mut rows = Vec::new();
    let mut start = segment.start;
    let mut indent = 0;
    loop {
        let rest = &text[start..segment.end];
        let fits = fitting(rest, columns.saturating_sub(indent));
        let (length, gap) = if fits == rest.len() {
            (fits, 0)
        } else if rest[fits..].starts_with(' ') && fits > 0 {
            (fits, 1)
        } else {
            // A break that would leave the row mostly empty is worse than a split word.
            let space = rest[..fits]
                .rfind(' ')
                .filter(|space| *space > fits / 3 && !rest[..*space].trim().is_empty());
            space.map_or((fits.max(rest.ceil_char_boundary(1)), 0), |space| {
                (space, 1)
            })
        };
        rows.push((start..start + length, indent));
        start += length + gap;
        indent = (lead + hang).min(columns / 2);
        if start >= segment.end {
            return rows;
        }
    }
}
