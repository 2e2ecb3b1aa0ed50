//! Reads text through its JSON escapes, however often it was escaped and by whichever writer.

use std::ops::Range;

/// A text with each run of backslashes, and what it escapes, replaced by one character.
pub(super) struct Unescaped {
    pub text: String,
    /// Where each escape is written.
    pub escapes: Vec<Range<usize>>,
    /// Where the character of each escape ends in `text`.
    ends: Vec<usize>,
}

impl Unescaped {
    /// Reads `written`. If it breaks off inside an escape, that escape is left out.
    pub fn of(written: &str) -> Self {
        let mut read = Self {
            text: String::new(),
            escapes: Vec::new(),
            ends: Vec::new(),
        };
        let mut rest = written;
        while let Some(start) = rest.find('\\') {
            read.text.push_str(&rest[..start]);
            let Some((character, after)) = character(&rest[start..]) else {
                return read;
            };
            read.text.push(character);
            read.escapes
                .push(written.len() - rest.len() + start..written.len() - after.len());
            read.ends.push(read.text.len());
            rest = after;
        }
        read.text.push_str(rest);
        read
    }

    /// Where the character boundary `offset` of `text` is written.
    pub fn written_at(&self, offset: usize) -> usize {
        match self
            .ends
            .partition_point(|end| *end <= offset)
            .checked_sub(1)
        {
            Some(last) => self.escapes[last].end + offset - self.ends[last],
            None => offset,
        }
    }
}

/// The character of the escape that `text` opens with, and the rest of `text`. There is none while
/// more text could change the character.
fn character(text: &str) -> Option<(char, &str)> {
    let (first, rest) = code_unit(text)?;
    if (0xd800..0xdc00).contains(&first) && (rest.is_empty() || rest.starts_with('\\')) {
        let (second, after) = code_unit(rest)?;
        if (0xdc00..0xe000).contains(&second) {
            return Some((
                char::from_u32(0x10000 + ((first - 0xd800) << 10) + second - 0xdc00)?,
                after,
            ));
        }
    }
    Some((
        char::from_u32(first).unwrap_or(char::REPLACEMENT_CHARACTER),
        rest,
    ))
}

fn code_unit(text: &str) -> Option<(u32, &str)> {
    let mut characters = text.trim_start_matches('\\').chars();
    let letter = characters.next()?;
    let rest = characters.as_str();
    let digits = rest
        .bytes()
        .take(4)
        .take_while(u8::is_ascii_hexdigit)
        .count();
    let meant = match letter {
        'u' if digits == 4 => return Some((u32::from_str_radix(&rest[..4], 16).ok()?, &rest[4..])),
        'u' if digits == rest.len() => return None,
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        other => other,
    };
    Some((meant.into(), rest))
}
