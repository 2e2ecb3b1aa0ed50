//! A text without JSON escapes and with ASCII digits, and the way back to its places.

use std::borrow::Cow;
use std::ops::Range;

/// The zeros of the Arabic, Persian, Devanagari, Bengali, Thai and full-width digits.
const ZEROS: [u32; 6] = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50, 0xff10];

pub struct Plain<'a> {
    pub text: Cow<'a, str>,
    /// After each replaced character, the offset here and the offset in the original.
    shifts: Vec<(usize, usize)>,
}

/// `text` as a person would read it, even from JSON inside a JSON string.
pub fn unescaped(text: &str) -> String {
    Plain::of_json(&Plain::of_json(text).text).text.into_owned()
}

impl<'a> Plain<'a> {
    pub fn of_prose(text: &'a str) -> Self {
        Self::new(text, false)
    }

    pub fn of_json(text: &'a str) -> Self {
        Self::new(text, true)
    }

    fn new(original: &'a str, has_escapes: bool) -> Self {
        let (mut text, mut shifts) = (String::new(), Vec::new());
        let (bytes, mut copied, mut at) = (original.as_bytes(), 0, 0);
        if original.is_ascii() {
            let first_escape = if has_escapes {
                memchr::memchr(b'\\', bytes)
            } else {
                None
            };
            at = first_escape.unwrap_or(bytes.len());
        }
        while at < bytes.len() {
            let replacement = match bytes[at] {
                b'\\' if has_escapes => escape(&original[at..]),
                0xd9 | 0xdb | 0xe0 | 0xef => original[at..]
                    .chars()
                    .next()
                    .and_then(|character| Some((digit(character)?, character.len_utf8()))),
                _ => None,
            };
            let Some((character, length)) = replacement else {
                at += 1;
                continue;
            };
            text.push_str(&original[copied..at]);
            text.push(digit(character).unwrap_or(character));
            at += length;
            copied = at;
            shifts.push((text.len(), at));
        }
        let text = if copied == 0 {
            original.into()
        } else {
            (text + &original[copied..]).into()
        };
        Self { text, shifts }
    }

    pub fn original(&self, range: Range<usize>) -> Range<usize> {
        let place = |at: usize| match self.shifts.partition_point(|shift| shift.0 <= at) {
            0 => at,
            after => self.shifts[after - 1].1 + at - self.shifts[after - 1].0,
        };
        place(range.start)..place(range.end)
    }
}

fn digit(character: char) -> Option<char> {
    let value = |zero: &u32| char::from_digit(u32::from(character).checked_sub(*zero)?, 10);
    ZEROS.iter().find_map(value)
}

/// The character of the escape that starts `text`, and the escape's length.
fn escape(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let character = match text.as_bytes().get(1)? {
        b'n' => '\n',
        b't' | b'r' | b'b' | b'f' => ' ',
        byte @ (b'"' | b'\\' | b'/') => char::from(*byte),
        _ => {
            let units = [unit(0)?].into_iter().chain(unit(6));
            let character = char::decode_utf16(units).next()?.unwrap_or(' ');
            return Some((character, 6 * character.len_utf16()));
        }
    };
    Some((character, 2))
}
