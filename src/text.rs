//! Small text helpers that every layer shares.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// The printable stand-in for a character that a terminal would obey or reorder text by.
pub fn stand_in(character: char) -> Option<char> {
    match character {
        '\n' | '\t' => None,
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(character)),
        '\x7f' => Some('␡'),
        '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => Some('␦'),
        _ => None,
    }
}

/// `text` as it is safe to write to a terminal.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(|c| stand_in(c).is_some()) {
        return Cow::Borrowed(text);
    }
    let shown = text.replace("\r\n", "\n");
    shown.chars().map(|c| stand_in(c).unwrap_or(c)).collect()
}

/// The first `limit` characters of `text`, with an ellipsis if there was more.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// `text` with each run of whitespace as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The start of `text` on one line, at a cost that does not depend on its length.
pub fn glimpse(text: &str, limit: usize) -> String {
    one_line(&shorten(text, limit))
}

/// The line and column, both from 1, of a byte offset.
pub fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    (
        before.matches('\n').count() + 1,
        before[line_start..].chars().count() + 1,
    )
}

/// "1 call", "2 calls".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "840 ms", "4.2 s", "3m 07s".
pub fn duration(microseconds: u64) -> String {
    match microseconds / 1000 {
        ms @ ..1000 => format!("{ms} ms"),
        ms @ ..60_000 => format!("{}.{} s", ms / 1000, ms % 1000 / 100),
        ms => format!("{}m {:02}s", ms / 60_000, ms / 1000 % 60),
    }
}

/// A 128-bit content hash in hexadecimal. It is stored, so it must never change.
pub fn fingerprint(bytes: impl AsRef<[u8]>) -> String {
    let digest = Sha256::digest(bytes);
    let first_half = digest[..16]
        .iter()
        .fold(0, |sum, byte| sum << 8 | u128::from(*byte));
    format!("{first_half:032x}")
}

/// A JSON pointer to the child `key` of `pointer`.
pub fn child_pointer(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}
