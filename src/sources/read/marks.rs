//! List numbers and citation marks, which are not values.

use super::cursor::Cursor;
use super::{List, Reader};

/// How far a list's numbers may jump. A line that starts with a larger one states it.
const JUMP: u16 = 3;
/// The most bytes that a citation mark has.
const LONGEST_MARK: usize = 80;
/// The highest number of a citation mark that stands between words.
const FREE_REFERENCES: u8 = 30;

#[derive(Default)]
pub(super) struct Numbering {
    last: u16,
    highest: u16,
    /// The positions among the lists of the numbered and the bulleted one that are open.
    numbered: Option<usize>,
    bulleted: Option<usize>,
}

impl Numbering {
    pub fn leave_list(&mut self) {
        (self.numbered, self.bulleted) = (None, None);
    }
}

impl Reader<'_> {
    /// Passes over the bullet or the number that starts a line, and counts it.
    pub(super) fn line_start<'a>(&mut self, line: Cursor<'a>) -> Cursor<'a> {
        let first = line.skip_while(|byte| byte == b' ' || byte == b'\t');
        if let Some(end) = first.eat_any(&["- ", "* ", "• "]) {
            self.numbering.bulleted = Some(self.count_item(self.numbering.bulleted, first, end));
        } else if first.byte() != b'\n' {
            self.numbering.bulleted = None;
        }
        let start =
            first.skip_while(|byte| matches!(byte, b' ' | b'#' | b'*' | b'>' | b'(' | b'|'));
        let Some((number, end)) = start.number(1..4) else {
            return line;
        };
        let is_row = first.byte() == b'|' && [1, self.numbering.last + 1].contains(&number);
        let end = if is_row {
            end.space().eat("|")
        } else {
            closing(end)
        };
        match end {
            Some(end) if number <= self.numbering.highest + JUMP => {
                self.numbered(number, start, end)
            }
            _ => line,
        }
    }

    /// Passes over the number of a list that runs on in one line.
    pub(super) fn inline_number<'a>(&mut self, start: Cursor<'a>) -> Option<Cursor<'a>> {
        let (number, digits_end) = start.number(1..3)?;
        let end = closing(digits_end)?;
        let follows_a_stop = start.back(1) == b' ' && matches!(start.back(2), b'.' | b':' | b';');
        let is_placed = match digits_end.byte() {
            b')' => matches!(start.back(1), b'(' | b' '),
            _ => follows_a_stop,
        };
        // A first number must have a second, or it is the end of a sentence.
        let has_second = || {
            let ahead = &end.text[end.at..end.text.floor_char_boundary(end.at + 400)];
            ahead.contains(if digits_end.byte() == b')' {
                "2) "
            } else {
                " 2. "
            })
        };
        let is_next = number == self.numbering.last + 1 && self.numbering.numbered.is_some();
        (is_placed && (is_next || (number == 1 && has_second())))
            .then(|| self.numbered(number, start, end))
    }

    fn numbered<'a>(&mut self, number: u16, start: Cursor<'a>, end: Cursor<'a>) -> Cursor<'a> {
        let open = if number > 1 {
            self.numbering.numbered
        } else {
            None
        };
        self.numbering.numbered = Some(self.count_item(open, start, end));
        self.numbering.last = number;
        self.numbering.highest = self.numbering.highest.max(number);
        end
    }

    /// Adds an item to the `open` list or to a new one, and returns that list's position.
    fn count_item(&mut self, open: Option<usize>, start: Cursor, end: Cursor) -> usize {
        let lists = &mut self.found.lists;
        let position = open.unwrap_or(lists.len());
        if open.is_none() {
            lists.push(List {
                range: start.to(end),
                length: 0,
                names: None,
            });
        }
        lists[position].length += 1;
        position
    }
}

/// Past the stop or bracket after a list number, if an item follows.
fn closing(number_end: Cursor) -> Option<Cursor> {
    let end = number_end.eat_any(&[".", ")", "、"])?;
    let has_item = matches!(end.byte(), b' ' | b'\t' | b'*' | b'A'..=b'Z' | 0x80..);
    has_item.then_some(end)
}

/// Past the citation mark at `start`, such as `[1, 2]`, `[^1]` or `【3†source】`.
pub(super) fn citation(start: Cursor) -> Option<Cursor> {
    let near = &start.text[start.at..start.text.floor_char_boundary(start.at + LONGEST_MARK)];
    let (inside, closer) = match near.strip_prefix('[') {
        Some(rest) => (rest.split_once(']')?.0, "[]"),
        None => (near.strip_prefix('【')?.split_once('】')?.0, "【】"),
    };
    // Where a word could stand, only low numbers are taken for references.
    let is_attached = !matches!(start.back(1), 0 | b' ' | b'\n' | b'(' | b'*' | b'$');
    let follows_a_stop = start.before().ends_with(". ");
    let highest = if is_attached || follows_a_stop {
        u8::MAX
    } else {
        FREE_REFERENCES
    };
    let is_number = |part: &str| {
        part.trim()
            .parse()
            .is_ok_and(|it| (1..=highest).contains(&it))
    };
    // After a colon or an equals sign, it is a list of data.
    let is_data = start.before().trim_end_matches(' ').ends_with([':', '=']);
    let is_mark = inside.starts_with('^')
        || inside.contains('†')
        || (!is_data && inside.split([',', ';', '-', '–']).all(is_number));
    is_mark.then(|| start.skip(inside.len() + closer.len()))
}
