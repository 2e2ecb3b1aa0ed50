//! The stretch of a text to quote around a value.

use std::ops::Range;

/// The most bytes that a passage has on each side of its value.
const REACH: usize = 160;

/// A short stretch of `text` around `range`: its line, sentence or JSON field.
pub fn passage(text: &str, range: Range<usize>) -> Range<usize> {
    const STOPS: [&str; 12] = [
        "\n", "\\n", ". ", "! ", "? ", "。", ", \"", ",\"", "{", "}", "[\"", "\"]",
    ];
    let start = text.floor_char_boundary(range.start);
    let end = text.ceil_char_boundary(range.end).max(start);
    let from = text.ceil_char_boundary(start.saturating_sub(REACH));
    let to = text.floor_char_boundary(end + REACH);
    let (before, after) = (&text[from..start], &text[end..to]);
    let opening = |stop: &&str| Some(before.rfind(stop)? + stop.trim_end_matches('"').len());
    let closing = |stop: &&str| {
        let kept = stop.len() - stop.trim_start_matches(['.', '!', '?', '。', '"']).len();
        Some(after.find(stop)? + kept)
    };
    // Where nothing ends the stretch, it is cut between words.
    let first = match STOPS.iter().filter_map(opening).max() {
        Some(first) => first,
        None if from == 0 => 0,
        None => before.find(' ').unwrap_or(0),
    };
    let last = match STOPS.iter().filter_map(closing).min() {
        Some(last) => last,
        None if to == text.len() => after.len(),
        None => after.rfind(' ').unwrap_or(after.len()),
    };
    start - before[first..].trim_start().len()..end + after[..last].trim_end().len()
}
