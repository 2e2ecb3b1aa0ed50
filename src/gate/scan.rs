//! Finds the outermost bracketed stretches of a text that mixes prose and JSON.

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
        rest = &rest[start..];
        if rest.starts_with('<') {
            match reasoning_block(rest) {
                Some((_, Some(after))) => rest = after,
                Some((_, None)) => {
                    // Either prose that names the tag, or reasoning that was cut short.
                    found.push(rest);
                    strays += 1;
                    rest = if strays > STRAY_BRACKETS { "" } else { &rest[1..] };
                }
                None => rest = &rest[1..],
            }
        } else if rest.starts_with("[source:") {
            rest = &rest[rest.find([']', '\n']).unwrap_or(rest.len())..];
        } else if rest.starts_with('[') && !opens_like_json(rest) {
            rest = &rest[1..];
        } else if let Some(length) = closed_length(rest) {
            found.push(&rest[..length]);
            rest = &rest[length..];
        } else {
            found.push(rest);
            strays += 1;
            if opens_like_json(rest) || strays > STRAY_BRACKETS {
                break;
            }
            rest = &rest[1..];
        }
    }
    found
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
