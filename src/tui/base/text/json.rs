//! Lays JSON out as it streams in. It changes only whitespace, and takes broken JSON and the prose
//! around it as they come, because those are the replies worth looking at.

use std::ops::Range;
use std::rc::Rc;

use super::styled::{Ink, Styled};

/// Deeper levels are not indented further, so that the result stays in proportion to its source.
const DEEPEST_INDENT: usize = 16;

#[derive(Default)]
pub struct JsonLayout {
    styled: Rc<Styled>,
    /// A source offset with its offset in the result, wherever the two shift apart.
    shifts: Vec<(usize, usize)>,
    /// How many bytes of the source have been laid out.
    fed: usize,
    /// The opening bracket of each level.
    open: Vec<u8>,
    /// The ink of the string that is open, if one is.
    string: Option<Ink>,
    escaped: bool,
    /// The last byte outside a string that was not whitespace.
    last: u8,
    skipped_space: bool,
}

impl JsonLayout {
    pub fn styled(&self) -> Rc<Styled> {
        self.styled.clone()
    }

    /// Catches up with `source`, which has only grown since the last call.
    pub fn feed(&mut self, source: &str) {
        if !source.is_char_boundary(self.fed) {
            *self = Self::default();
        }
        while self.fed < source.len() {
            let rest = &source[self.fed..];
            match self.string {
                Some(ink) => self.take_string(rest, ink),
                None if self.open.is_empty() && !rest.starts_with(['{', '[']) => {
                    self.write(
                        &rest[..rest.find(['{', '[']).unwrap_or(rest.len())],
                        Ink::Plain,
                    );
                    self.last = 0;
                }
                None => self.take_token(rest),
            }
        }
    }

    /// Where the bytes `source` of the source are in the result.
    pub fn place(&self, source: Range<usize>) -> Range<usize> {
        let text = self.styled.text();
        let shown = |offset: usize| {
            let before =
                self.shifts[..self.shifts.partition_point(|(from, _)| *from <= offset)].last();
            before.map_or(offset, |(from, to)| to + offset - from)
        };
        let start = text.floor_char_boundary(shown(source.start));
        let end = if source.is_empty() {
            start
        } else {
            text.ceil_char_boundary(shown(source.end - 1) + 1)
        };
        start..end.max(start)
    }

    /// Prompts are mostly lines in strings, so an escaped line break is followed by a real one.
    fn take_string(&mut self, rest: &str, ink: Ink) {
        let stops = |byte: u8| {
            let was_escaped = self.escaped;
            self.escaped = !was_escaped && byte == b'\\';
            byte == if was_escaped { b'n' } else { b'"' }
        };
        let stop = rest.bytes().position(stops);
        self.write(&rest[..stop.map_or(rest.len(), |last| last + 1)], ink);
        match stop.map(|last| rest.as_bytes()[last]) {
            Some(b'"') => self.string = None,
            Some(_) => {
                self.break_line();
                self.insert("  ");
            }
            None => {}
        }
    }

    fn take_token(&mut self, rest: &str) {
        let is_bare = |byte: u8| !byte.is_ascii_whitespace() && !b"{}[],:\"".contains(&byte);
        let byte = rest.as_bytes()[0];
        if byte.is_ascii_whitespace() {
            self.fed += 1;
            self.skipped_space = true;
            return;
        }
        // A bracket in prose, as in "see [note 1]", opens no JSON.
        let is_amid_prose = self.open == [self.last] && self.styled.text().len() > 1;
        if is_amid_prose && is_bare(byte) {
            self.open.clear();
            if self.skipped_space {
                self.insert(" ");
            }
            return;
        }
        let closes = matches!(byte, b'}' | b']');
        if closes {
            self.open.pop();
        }
        match self.last {
            _ if self.open.is_empty() && !closes => {}
            b'{' | b'[' if closes => {}
            b'{' | b'[' | b',' => self.break_line(),
            _ if closes => self.break_line(),
            b':' => self.insert(" "),
            _ if self.skipped_space && !matches!(byte, b',' | b':') => self.insert(" "),
            _ => {}
        }
        let is_key = self.open.last() == Some(&b'{') && self.last != b':';
        self.last = byte;
        self.skipped_space = false;
        match byte {
            b'"' => {
                let ink = if is_key { Ink::Key } else { Ink::Plain };
                self.string = Some(ink);
                self.write("\"", ink);
            }
            _ if is_bare(byte) => {
                let length = rest.bytes().position(|byte| !is_bare(byte));
                self.write(&rest[..length.unwrap_or(rest.len())], Ink::Literal);
            }
            _ => {
                if matches!(byte, b'{' | b'[') {
                    self.open.push(byte);
                }
                self.write(&rest[..1], Ink::Dim);
            }
        }
    }

    fn break_line(&mut self) {
        const LINE: &str = "\n                                ";
        self.insert(&LINE[..1 + 2 * self.open.len().min(DEEPEST_INDENT)]);
    }

    fn insert(&mut self, whitespace: &str) {
        Rc::make_mut(&mut self.styled).push(whitespace, Ink::Dim);
    }

    /// Copies the next bytes of the source.
    fn write(&mut self, text: &str, ink: Ink) {
        let at = self.styled.text().len();
        if self
            .shifts
            .last()
            .map_or(self.fed, |(from, to)| to + self.fed - from)
            != at
        {
            self.shifts.push((self.fed, at));
        }
        Rc::make_mut(&mut self.styled).push(text, ink);
        self.fed += text.len();
    }
}
