//! A place in a text, and the small steps that the readers take from it. The smallest are inlined
//! by force, because a release is built for size.

use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
}

/// Whether `word`, in any case, is in `list`, which spaces separate.
pub fn is_one_of(word: &str, list: &str) -> bool {
    let mut entries = list.as_bytes().split(|byte| *byte == b' ');
    !word.is_empty() && entries.any(|entry| entry.eq_ignore_ascii_case(word.as_bytes()))
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    #[inline(always)]
    pub fn rest(self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn before(self) -> &'a str {
        &self.text[..self.at]
    }

    #[inline(always)]
    pub fn to(self, end: Self) -> Range<usize> {
        self.at..end.at
    }

    /// The byte here, or 0 at the end.
    #[inline(always)]
    pub fn byte(self) -> u8 {
        self.peek(0)
    }

    #[inline(always)]
    pub fn peek(self, ahead: usize) -> u8 {
        let bytes = self.text.as_bytes();
        if self.at + ahead < bytes.len() {
            bytes[self.at + ahead]
        } else {
            0
        }
    }

    /// The byte that is `distance` before this one, or 0 before the start.
    #[inline(always)]
    pub fn back(self, distance: usize) -> u8 {
        self.at
            .checked_sub(distance)
            .map_or(0, |at| self.text.as_bytes()[at])
    }

    #[inline(always)]
    pub fn skip(self, bytes: usize) -> Self {
        Self {
            at: self.at + bytes,
            ..self
        }
    }

    #[inline(always)]
    pub fn skip_while(mut self, test: impl Fn(u8) -> bool) -> Self {
        while self.at < self.text.len() && test(self.byte()) {
            self.at += 1;
        }
        self
    }

    #[inline(always)]
    pub fn eat(self, expected: &str) -> Option<Self> {
        let is_here = self.byte() == expected.as_bytes()[0] && self.rest().starts_with(expected);
        is_here.then(|| self.skip(expected.len()))
    }

    pub fn eat_any(self, choices: &[&str]) -> Option<Self> {
        choices.iter().find_map(|choice| self.eat(choice))
    }

    /// Past one space, if there is one.
    #[inline(always)]
    pub fn space(self) -> Self {
        match self.byte() {
            b' ' => self.skip(1),
            0xc2 | 0xe2 => self
                .eat_any(&["\u{a0}", "\u{2009}", "\u{202f}"])
                .unwrap_or(self),
            _ => self,
        }
    }

    /// Past one space or hyphen, if there is one.
    pub fn joint(self) -> Self {
        if self.byte() == b'-' {
            self.skip(1)
        } else {
            self.space()
        }
    }

    #[inline(always)]
    pub fn digits(self) -> (&'a str, Self) {
        let end = self.skip_while(|byte| byte.is_ascii_digit());
        (&self.text[self.to(end)], end)
    }

    /// A whole number with a count of digits in `lengths`, which is at most four.
    pub fn number(self, lengths: Range<usize>) -> Option<(u16, Self)> {
        let (digits, end) = self.digits();
        let value = || {
            digits
                .bytes()
                .fold(0, |sum, digit| sum * 10 + u16::from(digit - b'0'))
        };
        lengths.contains(&digits.len()).then(|| (value(), end))
    }

    /// The letters here, of any alphabet that puts spaces between words.
    pub fn word(self) -> (&'a str, Self) {
        let mut end = self;
        loop {
            end = end.skip_while(|byte| byte.is_ascii_alphabetic());
            if !matches!(end.byte(), 0xc2..=0xdf) || !end.rest().starts_with(char::is_alphabetic) {
                return (&self.text[self.to(end)], end);
            }
            end = end.skip(2);
        }
    }

    /// Past the word here, if it is in `list`.
    pub fn keyword(self, list: &str) -> Option<Self> {
        let (word, end) = self.word();
        is_one_of(word, list).then_some(end)
    }

    /// The word that ends here or a space earlier, and its start.
    pub fn word_before(self) -> (&'a str, Self) {
        let end = Self::new(self.text, self.at - usize::from(self.back(1) == b' '));
        let mut start = end;
        while start.back(1).is_ascii_alphabetic() && start.back(2) != b'\\' {
            start.at -= 1;
        }
        (&self.text[start.to(end)], start)
    }

    /// Past what joins the two ends of a range.
    pub fn range_joint(self) -> Option<Self> {
        let next = self.space();
        let end = next
            .eat_any(&["-", "–", "—", "~"])
            .or_else(|| next.keyword("to and or"))?;
        Some(end.space())
    }
}
