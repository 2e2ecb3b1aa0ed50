//! Reads the values of a text in one pass.
//!
//! `json` walks whatever JSON the text has, and hands the rest and each string to `prose` in its
//! `plain` form. That moves a `cursor` from word to word, passes over `marks`, and tries
//! `calendar`, `names` and `amounts`, which reads `numerals`, number `words` and their `affixes`.
//! A figure may take its scale from `headings`.

mod affixes;
mod amounts;
mod calendar;
pub(super) mod cursor;
mod headings;
mod json;
mod marks;
mod names;
mod numerals;
pub(super) mod plain;
mod prose;
pub(super) mod words;

use std::ops::Range;

use self::marks::Numbering;
pub(super) use self::names::name_of;
use super::figure::Noun;
use super::value::Meaning;

#[derive(Debug, Clone)]
pub(super) struct Reading {
    pub range: Range<usize>,
    pub meaning: Meaning,
    pub role: Role,
}

/// A source holds all of its readings. Their roles say which of them a reply must answer for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    Stated,
    /// Stated, but as a small count in words.
    Casual,
    /// Another way to take the reading before it.
    Alternative,
    /// Held without being stated, as a date holds its year.
    Implied,
}

/// A JSON array, or a run of bulleted or numbered lines.
#[derive(Debug)]
pub(super) struct List {
    /// Its name, or else its first mark.
    pub range: Range<usize>,
    pub length: usize,
    /// The stems of the first and the last word of its name.
    pub names: Option<[u32; 2]>,
}

impl List {
    pub fn is_of(&self, noun: Noun) -> bool {
        self.names.is_some_and(|names| names.contains(&noun.stem))
    }
}

#[derive(Default)]
pub(super) struct Found {
    pub readings: Vec<Reading>,
    pub lists: Vec<List>,
}

pub(super) fn source(text: &str) -> Found {
    Reader::default().read(text)
}

/// As `source`, with quotations, and without the JSON fields in `ignored`.
pub(super) fn reply(text: &str, ignored: &[&str]) -> Found {
    Reader {
        is_reply: true,
        words: text.split_whitespace().count(),
        ignored,
        ..Reader::default()
    }
    .read(text)
}

#[derive(Default)]
struct Reader<'a> {
    found: Found,
    is_reply: bool,
    /// The length of a reply.
    words: usize,
    ignored: &'a [&'a str],
    numbering: Numbering,
    /// The first of the readings in the prose that is being read.
    first_of_prose: usize,
    /// Where the last label, such as "step 2", ends in that prose.
    label_end: Option<usize>,
}

impl Reader<'_> {
    fn read(mut self, text: &str) -> Found {
        self.document(text, 0);
        self.found
    }

    fn add(&mut self, range: Range<usize>, meaning: Meaning, role: Role) {
        self.found.readings.push(Reading {
            range,
            meaning,
            role,
        });
    }

    /// Runs `read` on a part of the text, and moves what it finds to its place in the whole.
    fn within(
        &mut self,
        read: impl FnOnce(&mut Self),
        mut place: impl FnMut(Range<usize>) -> Range<usize>,
    ) {
        let (readings, lists) = (self.found.readings.len(), self.found.lists.len());
        read(self);
        let readings = self.found.readings[readings..]
            .iter_mut()
            .map(|it| &mut it.range);
        let lists = self.found.lists[lists..].iter_mut().map(|it| &mut it.range);
        for range in readings.chain(lists) {
            *range = place(range.clone());
        }
    }
}
