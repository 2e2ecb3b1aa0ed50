//! Finds the outermost bracketed stretches of a text that mixes prose and JSON.

use serde::de::IgnoredAny;

use super::packaging::reasoning_block;

/// Each stray bracket costs a pass over the rest of the text, so only so many are stepped over.
const STRAY_BRACKETS: usize = 16;

/// The outermost `{…}` and `[…]` stretches of `text`, valid JSON or not, outside reasoning blocks
/// and `[source: …]` tags. A stretch or a block that never closes runs to the end of the text.
/// Nothing inside a stretch is ever offered apart from it, unless it may have begun as prose.
pub(super) fn bracketed(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut strays = 0;
    let mut rest = text;
    while let Some(start) = rest.find(['{', '[', '<']) {
        // A tool's coloured output has a `[` in each escape sequence.
        let is_escape = rest[..start].ends_with('\x1b');
        rest = &rest[start..];
        match if is_escape {
            Opening::Skipped(1)
        } else {
            opening(rest)
        } {
            Opening::Prose if strays < STRAY_BRACKETS => (strays, rest) = (strays + 1, &rest[1..]),
            Opening::Prose => return [found, vec![rest]].concat(),
            Opening::Skipped(length) => rest = &rest[length..],
            Opening::Closed(length) => {
                found.push(&rest[..length]);
                rest = &rest[length..];
            }
            Opening::Stray(length) => {
                found.push(rest);
                strays += 1;
                rest = if strays > STRAY_BRACKETS {
                    ""
                } else {
                    &rest[length..]
                };
            }
        }
    }
    found
}

/// What a text opens with, and how many bytes to step over.
enum Opening {
    Skipped(usize),
    Closed(usize),
    /// Where it ends is anyone's guess.
    Stray(usize),
    /// A bracket that only looked like JSON, as in `[0, 1)`.
    Prose,
}

fn opening(text: &str) -> Opening {
    if let Some((inside, after)) = reasoning_block(text) {
        // Unclosed, or closed inside a JSON string, it is either prose that names the tag or
        // reasoning that was cut short.
        let after = after.filter(|_| !ends_inside_object(inside));
        return after.map_or(Opening::Stray(1), |after| {
            Opening::Skipped(text.len() - after.len())
        });
    }
    if text.starts_with("[source:") {
        let tag = &text[..text.find([']', '\n']).unwrap_or(text.len())];
        return if tag.contains('{') {
            Opening::Stray(tag.len())
        } else {
            Opening::Skipped(tag.len())
        };
    }
    let is_json = opens_like_json(text);
    if !is_json && !text.starts_with('{') {
        return Opening::Skipped(1);
    }

    match closed_length(text) {
        Some(length) => Opening::Closed(length),
        None if !is_json => Opening::Stray(1),
        None if is_broken_list_of_numbers(text) => Opening::Prose,
        None => Opening::Stray(text.len()),
    }
}

/// Whether it has stopped being JSON before any object in it starts.
fn is_broken_list_of_numbers(text: &str) -> bool {
    let text = &text[..text.find('{').unwrap_or(text.len())];
    let inside = text.strip_prefix('[').unwrap_or_default().trim_start();
    inside.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        && serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| !error.is_eof())
}

fn ends_inside_object(mut text: &str) -> bool {
    while let Some(start) = text.find('{') {
        text = &text[start..];
        let length = if opens_like_json(text) {
            closed_length(text)
        } else {
            Some(1)
        };
        let Some(length) = length else { return true };
        text = &text[length..];
    }
    false
}

pub(super) fn opens_like_json(stretch: &str) -> bool {
    let inside = stretch[1..].trim_start();
    match stretch.bytes().next() {
        Some(b'{') => inside.starts_with(['"', '\'', '}']),
        Some(b'[') => inside.starts_with(|c: char| c.is_ascii_digit() || "\"{[]-".contains(c)),
        _ => false,
    }
}

/// The length of the stretch that `text` opens with, if it closes.
fn closed_length(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(index + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    None
}
