//! Walking the JSON in a text. It is not validated, because a result may be cut short.

use std::ops::Range;

use super::cursor::{Cursor, is_one_of};
use super::headings::key_scale;
use super::plain::Plain;
use super::{List, Reader, Role, name_of};
use crate::sources::figure::Noun;
use crate::sources::schedule::weekday;
use crate::sources::units::Unit;
use crate::sources::value::Meaning;

/// How deep JSON is followed inside the strings of other JSON.
const MAX_NESTING: usize = 4;
/// How many bytes of a key are looked at for each item under it.
const LONGEST_KEY: usize = 256;

/// An open object or array.
struct Frame<'a> {
    is_array: bool,
    start: usize,
    /// The key of the current field. An array has the key of the field that it is in.
    key: Option<(&'a str, usize)>,
    items: usize,
    is_ignored: bool,
    /// Where the readings of the last field start, for a `unit` field that follows it.
    last_field: usize,
}

impl Reader<'_> {
    pub(super) fn document(&mut self, text: &str, nesting: usize) {
        let (mut prose_start, mut at) = (0, 0);
        while nesting < MAX_NESTING
            && let Some(found) = memchr::memchr2(b'{', b'[', &text.as_bytes()[at..])
        {
            at += found;
            if opens_json(Cursor::new(text, at), self.is_reply && nesting > 0) {
                self.stretch(text, prose_start..at);
                at = self.json(Cursor::new(text, at), nesting);
                prose_start = at;
            } else {
                at += 1;
            }
        }
        self.stretch(text, prose_start..text.len());
    }

    fn stretch(&mut self, text: &str, range: Range<usize>) {
        let start = range.start;
        self.within(
            |reader| reader.prose(&text[range]),
            |it| start + it.start..start + it.end,
        );
    }

    /// Reads to the end of the object or array at `cursor`, or to where it stops being JSON.
    fn json(&mut self, mut cursor: Cursor, nesting: usize) -> usize {
        let text = cursor.text;
        let mut open: Vec<Frame> = Vec::new();
        loop {
            cursor =
                cursor.skip_while(|byte| byte.is_ascii_whitespace() || matches!(byte, b',' | b':'));
            let byte = cursor.byte();
            if matches!(byte, b'}' | b']') {
                cursor = cursor.skip(1);
                if let Some(frame) = open.pop() {
                    self.close(frame);
                }
                if open.is_empty() {
                    return cursor.at;
                }
                continue;
            }
            let (inside, end) = match byte {
                b'{' | b'[' => (cursor.to(cursor), cursor.skip(1)),
                b'"' => string(cursor),
                _ => match literal(cursor) {
                    Some(end) => (cursor.to(end), end),
                    None => return cursor.at,
                },
            };
            let is_key = byte == b'"' && end.space().byte() == b':';
            cursor = end;
            if is_key && let Some(frame) = open.last_mut() {
                let end = text.floor_char_boundary(inside.end.min(inside.start + LONGEST_KEY));
                frame.key = Some((&text[inside.start..end], inside.start));
                if !frame.is_ignored {
                    self.key(text, inside);
                }
                continue;
            }
            let is_ignored = self.is_ignored(&open);
            let key = open.last().and_then(|frame| frame.key);
            let first = self.found.readings.len();
            if let Some(frame) = open.last_mut() {
                frame.items += 1;
                let previous = std::mem::replace(&mut frame.last_field, first);
                if !is_ignored && !inside.is_empty() {
                    let key = key.map_or("", |(key, _)| key);
                    self.field(key, text, inside.clone(), nesting);
                    if matches!(key, "unit" | "units" | "currency") {
                        self.give_unit(previous..first, &text[inside]);
                    }
                }
            }
            if matches!(byte, b'{' | b'[') {
                open.push(Frame {
                    is_array: byte == b'[',
                    start: end.at - 1,
                    key: if byte == b'[' { key } else { None },
                    items: 0,
                    is_ignored,
                    last_field: first,
                });
            }
        }
    }

    /// Notes the length of an array, or of an object that has a field for each of some days.
    fn close(&mut self, frame: Frame) {
        let stem = |word| Noun::new(word).stem;
        let (range, names) = match frame.key {
            Some((key, at)) if frame.is_array => {
                let first = key.split(['_', '-', ' ']).next().unwrap_or(key);
                (
                    at..at + key.len(),
                    Some([stem(first), stem(last_word(key).1)]),
                )
            }
            None if frame.is_array => (frame.start..frame.start + 1, None),
            Some((key, at)) if weekday(key).is_some() => {
                (at..at + key.len(), Some([stem("day"); 2]))
            }
            _ => return,
        };
        self.found.lists.push(List {
            range,
            length: frame.items,
            names,
        });
    }

    fn is_ignored(&self, open: &[Frame]) -> bool {
        let Some(frame) = open.last() else {
            return false;
        };
        let is_at = |frame: &Frame, step: &str| match frame.key {
            _ if step == "*" => true,
            _ if frame.is_array => step.parse() == Ok(frame.items),
            Some((key, _)) => key == step,
            None => false,
        };
        frame.is_ignored
            || self
                .ignored
                .iter()
                .any(|name| match name.strip_prefix('/') {
                    Some(pointer) => {
                        pointer.split('/').count() == open.len()
                            && open
                                .iter()
                                .zip(pointer.split('/'))
                                .all(|(it, step)| is_at(it, step))
                    }
                    None => frame.key.is_some_and(|(key, _)| key == *name),
                })
    }

    /// Data may be keyed by ids or dates, but a reply's `line_1` only names a field.
    fn key(&mut self, text: &str, range: Range<usize>) {
        let digits = text[range.clone()]
            .bytes()
            .filter(u8::is_ascii_digit)
            .count();
        if digits > if self.is_reply { 3 } else { 0 } {
            self.field("", text, range, MAX_NESTING);
        }
    }

    fn field(&mut self, key: &str, text: &str, range: Range<usize>, nesting: usize) {
        let (first, start) = (self.found.readings.len(), range.start);
        let plain = Plain::of_json(&text[range.clone()]);
        self.within(
            |reader| reader.document(&plain.text, nesting + 1),
            |found| {
                let found = plain.original(found);
                start + found.start..start + found.end
            },
        );
        let readings = &mut self.found.readings[first..];
        if let [only] = readings
            && only.range == range
            && let Meaning::Figure(figure) = &mut only.meaning
            && figure.unit.is_none()
            && !key.is_empty()
        {
            let (before, name) = last_word(key);
            figure.noun = Some(Noun {
                is_field: true,
                ..Noun::new(name)
            });
            // `min` is as often a minimum, and `price_per_day` is no number of days.
            if !before.is_empty() && name != "min" && !is_one_of(last_word(before).1, "per of") {
                figure.unit = Unit::named(name);
            }
            if let Some(scale) = key_scale(key, name) {
                self.scale_from(first, |_| Some(scale));
            }
        } else if self.is_reply
            && text.as_bytes()[start - 1] == b'"'
            && readings.iter().all(|reading| reading.role == Role::Implied)
            && is_id(key, &plain.text)
        {
            self.add(range, name_of(&plain.text), Role::Stated);
        }
    }

    /// Gives a unit to the readings of a field, if they are of one value.
    fn give_unit(&mut self, field: Range<usize>, name: &str) {
        let readings = &mut self.found.readings[field];
        if readings
            .iter()
            .skip(1)
            .any(|it| it.role != Role::Alternative)
        {
            return;
        }
        for reading in readings {
            if let Meaning::Figure(figure) = &mut reading.meaning
                && figure.unit.is_none()
                && !figure.counts_things()
            {
                figure.unit = Unit::named(name);
            }
        }
    }
}

/// Whether the field's name shows that its value is an id, even if it looks like a word.
fn is_id(key: &str, value: &str) -> bool {
    let (before, name) = last_word(key);
    !before.is_empty()
        && is_one_of(name, "id ids number")
        && value.starts_with(|c: char| c.is_ascii_alphabetic())
        && value
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

/// A key in snake case or camel case, split before its last word.
fn last_word(key: &str) -> (&str, &str) {
    let bytes = key.as_bytes();
    let starts_word = |at: &usize| {
        matches!(bytes[at - 1], b'_' | b'-' | b' ')
            || (bytes[at - 1].is_ascii_lowercase() && bytes[*at].is_ascii_uppercase())
    };
    let (before, word) = key.split_at((1..bytes.len()).rfind(starts_word).unwrap_or(0));
    (before.trim_end_matches(['_', '-', ' ']), word)
}

fn opens_json(cursor: Cursor, may_cite: bool) -> bool {
    let next = cursor.skip(1).skip_while(|byte| byte.is_ascii_whitespace());
    match (cursor.byte(), next.byte()) {
        (_, b'"') | (b'[', b'{') => true,
        // Amid prose, numbers in brackets are a citation.
        (b'[', b'0'..=b'9' | b'-' | b'[') => {
            !may_cite
                && cursor.before().trim_end().is_empty()
                && cursor
                    .rest()
                    .bytes()
                    .all(|byte| byte <= b' ' || b"[]0123456789,.+-eE".contains(&byte))
        }
        _ => false,
    }
}

/// The inside of the string at `cursor`, and its end.
fn string(cursor: Cursor) -> (Range<usize>, Cursor) {
    let mut end = cursor.skip(1);
    loop {
        end = end.skip_while(|byte| byte != b'"' && byte != b'\\');
        match end.byte() {
            b'\\' => end = end.skip(1 + usize::from(matches!(end.peek(1), b'"' | b'\\'))),
            last => return (cursor.skip(1).to(end), end.skip(usize::from(last == b'"'))),
        }
    }
}

/// The end of the number, `true`, `false` or `null` at `cursor`.
fn literal(cursor: Cursor) -> Option<Cursor> {
    let end = match cursor.byte() {
        b'0'..=b'9' | b'-' => {
            cursor.skip_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'))
        }
        _ => cursor.eat_any(&["true", "false", "null"])?,
    };
    matches!(
        end.space().byte(),
        b',' | b'}' | b']' | b'\n' | b'\r' | b' ' | 0
    )
    .then_some(end)
}
