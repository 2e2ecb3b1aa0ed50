//! Going through prose from word to word.

use super::cursor::Cursor;
use super::plain::Plain;
use super::words::Word;
use super::{Reader, Role};
use crate::sources::context::words;
use crate::sources::phrases::is_ideograph;
use crate::sources::value::Meaning;

/// Fewer words between quotation marks are a name or a term.
const QUOTED_WORDS: usize = 3;
/// The most bytes that a quotation has.
const LONGEST_QUOTATION: usize = 1000;

impl Reader<'_> {
    pub(super) fn prose(&mut self, text: &str) {
        let plain = Plain::of_prose(text);
        self.within(
            |reader| reader.scan(&plain.text),
            |found| plain.original(found),
        );
    }

    fn scan(&mut self, text: &str) {
        let mut cursor = Cursor::new(text, 0);
        (self.first_of_prose, self.label_end) = (self.found.readings.len(), None);
        self.numbering.leave_list();
        cursor = self.line_start(cursor);
        while cursor.at < text.len() {
            cursor = match cursor.byte() {
                b' ' => cursor.skip(1),
                b'a'..=b'z' | b'A'..=b'Z' => self.word(cursor),
                b'0'..=b'9' => self.digits(cursor),
                b'.' if cursor.peek(1).is_ascii_digit()
                    && matches!(cursor.back(1), 0 | b' ' | b'\n' | b'(' | b'$' | b'-' | b'=') =>
                {
                    self.amount(cursor).unwrap_or(cursor.skip(1))
                }
                b'\n' => self.line_start(cursor.skip(1)),
                b'[' => super::marks::citation(cursor).unwrap_or(cursor.skip(1)),
                // An escape outside JSON, as a Python program prints it.
                b'\\' if matches!(cursor.peek(1), b'n' | b't') => cursor.skip(2),
                0xc0.. => self.symbol(cursor),
                _ => cursor.skip(1),
            };
        }
        self.scale_under_headings(text);
        if self.is_reply {
            self.quotations(text);
        }
    }

    fn word<'a>(&mut self, start: Cursor<'a>) -> Cursor<'a> {
        let (word, end) = start.word();
        let goes_on = match end.byte() {
            b'0'..=b'9' | b'_' | b'@' => true,
            b'-' | b'.' | b'+' | b':' => end.peek(1) > b' ',
            _ => false,
        };
        if goes_on && let Some(end) = self.address(start).or_else(|| self.id(start)) {
            return end;
        }
        let read = match Word::of(word) {
            Some(Word::Month(month)) => self.month_first(start, month),
            Some(Word::Hour(hour)) => Some(self.named_hour(start, hour)),
            Some(Word::Label) => {
                self.label_end = Some(end.at);
                None
            }
            Some(Word::Filler) if word.len() > 2 => None,
            Some(meaning) => self.spelled(start, meaning),
            None => word
                .strip_suffix("fold")
                .and_then(|number| self.folded(start, number))
                .or_else(|| self.lettered_code(start, word)),
        };
        read.unwrap_or(end)
    }

    fn digits<'a>(&mut self, start: Cursor<'a>) -> Cursor<'a> {
        let end = start.digits().1;
        // This is a way to say "always".
        if let Some(end) = start.eat("24/7")
            && !matches!(end.byte(), b'/' | b'0'..=b'9')
        {
            return end;
        }
        self.inline_number(start)
            .or_else(|| self.digits_first(start))
            .or_else(|| self.time(start))
            .or_else(|| self.telephone(start))
            .or_else(|| self.address(start))
            .or_else(|| self.id(start))
            .or_else(|| self.amount(start))
            .unwrap_or(end)
    }

    fn symbol<'a>(&mut self, start: Cursor<'a>) -> Cursor<'a> {
        let (word, end) = start.word();
        if !word.is_empty() {
            return end;
        }
        let read = match start.rest().chars().next() {
            Some('【') => super::marks::citation(start),
            Some('¼'..='¾' | '⅓' | '⅔' | '⅛') => self.amount(start),
            _ => None,
        };
        read.unwrap_or(Cursor::new(
            start.text,
            start.text.ceil_char_boundary(start.at + 1),
        ))
    }

    fn quotations(&mut self, text: &str) {
        let mut open = None;
        for (at, mark) in text.match_indices(['"', '“', '”', '«', '»', '「', '」', '\n']) {
            match (open.take(), mark) {
                (Some(start), "\"" | "”" | "»" | "」") => {
                    let quoted: &str = &text[start..at];
                    let length = words(quoted).count() + quoted.matches(is_ideograph).count() / 2;
                    if length >= QUOTED_WORDS && quoted.len() <= LONGEST_QUOTATION {
                        self.add(start..at, Meaning::Quotation, Role::Stated);
                    }
                }
                // After a digit, the mark means inches.
                (_, "\"") if Cursor::new(text, at).back(1).is_ascii_alphanumeric() => {}
                (_, "\"" | "“" | "«" | "「") => open = Some(at + mark.len()),
                _ => {}
            }
        }
    }
}
