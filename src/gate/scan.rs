//! Finds JSON in a text that mixes it with prose.
//!
//! One scan steps from bracket to bracket, and a rule says what each one opens. A gate must see
//! broken JSON and must not see reasoning, whereas a check of figures reads all that is whole.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::packaging::reasoning_block;

/// Each stray bracket costs a pass over the rest of the text, so only so many are stepped over.
const STRAY_BRACKETS: usize = 16;

/// The outermost `{…}` and `[…]` stretches of `text`, valid JSON or not, outside reasoning blocks
/// and `[source: …]` tags. A stretch or a block that never closes runs to the end of the text.
/// Nothing inside a stretch is ever offered apart from it, unless it may have begun as prose.
pub(super) fn bracketed(text: &str) -> Vec<&str> {
    scan(text, any_stretch)
}

/// The outermost valid JSON objects of `text`. Broken JSON is prose up to its fault.
pub fn whole_objects(text: &str) -> Vec<&str> {
    scan(text, whole_object)
}

/// What a bracket opens, with the number of bytes to step over.
enum Bracket {
    /// Nothing that is wanted.
    Skipped(usize),
    Closed(usize),
    /// A stretch with no clear end, which is taken to run to the end of the text.
    Stray(usize),
    /// Text that only looked like JSON, as in `[0, 1)`.
    Prose,
}

/// `rule` is given the rest of the text from each bracket, tag or escape character.
fn scan(text: &str, rule: fn(&str) -> Bracket) -> Vec<&str> {
    let mut found = Vec::new();
    let mut strays = 0;
    let mut rest = text;
    while let Some(start) = rest.find(['{', '[', '<', '\x1b']) {
        rest = &rest[start..];
        let length = match rule(rest) {
            Bracket::Skipped(length) => length,
            Bracket::Closed(length) => {
                found.push(&rest[..length]);
                length
            }
            Bracket::Stray(_) | Bracket::Prose if strays == STRAY_BRACKETS => {
                found.push(rest);
                break;
            }
            Bracket::Stray(length) => {
                found.push(rest);
                strays += 1;
                length
            }
            Bracket::Prose => {
                strays += 1;
                1
            }
        };
        rest = &rest[length..];
    }
    found
}

fn whole_object(text: &str) -> Bracket {
    if !text.starts_with('{') {
        return Bracket::Skipped(1);
    }
    let mut unread = text.as_bytes();
    let parsed = IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(&mut unread));
    let length = text.len() - unread.len();
    match parsed {
        Ok(_) => Bracket::Closed(length),
        // The scan goes on from the fault, as looking inside again would take quadratic time.
        Err(_) => Bracket::Skipped(text.ceil_char_boundary(length - 1).max(1)),
    }
}

fn any_stretch(text: &str) -> Bracket {
    // A tool's coloured output has a bracket in each escape sequence.
    if let Some(escaped) = text.strip_prefix('\x1b') {
        return Bracket::Skipped(if escaped.starts_with(['{', '[', '<']) {
            2
        } else {
            1
        });
    }
    if let Some((inside, after)) = reasoning_block(text) {
        return match after {
            Some(after) if !ends_inside_object(inside) => {
                Bracket::Skipped(text.len() - after.len())
            }
            // A block that is unclosed, or closed inside a JSON string, is either prose that names
            // the tag or reasoning that was cut short.
            _ => Bracket::Stray(1),
        };
    }
    if text.starts_with("[source:") {
        let tag = &text[..text.find([']', '\n']).unwrap_or(text.len())];
        return if tag.contains('{') {
            Bracket::Stray(tag.len())
        } else {
            Bracket::Skipped(tag.len())
        };
    }
    let is_json = opens_like_json(text);
    if !is_json && !text.starts_with('{') {
        return Bracket::Skipped(1);
    }

    match closed_length(text) {
        Some(length) => Bracket::Closed(length),
        None if !is_json => Bracket::Stray(1),
        None if is_broken_list_of_numbers(text) => Bracket::Prose,
        None => Bracket::Stray(text.len()),
    }
}

/// Whether `text` opens a list of numbers that stops being JSON before any object in it starts.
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
