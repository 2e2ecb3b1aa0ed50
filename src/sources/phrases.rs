//! Finding a run of words in a text, whatever the case and the punctuation.

use std::ops::Range;

use memchr::memmem;

use super::index::MAX_CANDIDATES;
use super::read::plain::Plain;
use super::value::hash;

#[derive(Debug)]
pub(super) struct Phrases {
    /// The words in lower case, each between two spaces.
    folded: Vec<u8>,
    /// For each word, where it starts in `folded`, and its place in the text.
    words: Vec<(usize, Range<usize>)>,
}

impl Phrases {
    pub fn new(text: &str) -> Self {
        // A JSON string often holds JSON.
        let outer = Plain::of_json(text);
        let inner = Plain::of_json(&outer.text);
        Self::of_plain(&inner.text, |range| outer.original(inner.original(range)))
    }

    fn of_plain(text: &str, place: impl Fn(Range<usize>) -> Range<usize>) -> Self {
        let mut folded = Vec::with_capacity(text.len() + 2);
        let mut words = Vec::new();
        folded.push(b' ');
        let mut word_start = None;
        let mut previous = ' ';
        for (at, character) in text.char_indices().chain([(text.len(), ' ')]) {
            let is_letter = character.is_alphanumeric();
            // Chinese and Japanese put no spaces between words, so each character stands alone.
            if (!is_letter || is_ideograph(character) || is_ideograph(previous))
                && let Some((position, start)) = word_start.take()
            {
                words.push((position, place(start..at)));
                folded.push(b' ');
            }
            previous = character;
            if !is_letter {
                continue;
            }
            word_start.get_or_insert((folded.len(), at));
            if character.is_ascii() {
                folded.push(character.to_ascii_lowercase() as u8);
            } else {
                for lower in character.to_lowercase() {
                    folded.extend(lower.encode_utf8(&mut [0; 4]).bytes());
                }
            }
        }
        Self { folded, words }
    }

    /// Where the words of `phrase` first stand together.
    pub fn find(&self, phrase: &str) -> Option<Range<usize>> {
        let wanted = Self::of_plain(phrase, |range| range);
        let last = wanted.words.len().checked_sub(1)?;
        let found = memmem::find(&self.folded, &wanted.folded)?;
        let first = self.words.partition_point(|(start, _)| *start <= found);
        Some(self.words[first].1.start..self.words[first + last].1.end)
    }

    /// As `find`, but an ellipsis may stand for words that were left out.
    pub fn find_quotation(&self, quotation: &str) -> Option<Range<usize>> {
        let mut parts = quotation
            .split('…')
            .flat_map(|part| part.split("..."))
            .filter(|part| part.contains(char::is_alphanumeric))
            .map(|part| self.find(part));
        let first = parts.next()??;
        parts.all(|part| part.is_some()).then_some(first)
    }
}

/// The hash and the start of each run of digits in a text, sorted.
#[derive(Debug)]
pub(super) struct DigitRuns(Vec<(u64, usize)>);

impl DigitRuns {
    pub fn new(text: &str) -> Self {
        let (mut runs, mut at) = (Vec::new(), 0);
        for run in text.as_bytes().split(|byte| !byte.is_ascii_digit()) {
            if !run.is_empty() {
                runs.push((hash(run.iter().copied()), at));
            }
            at += run.len() + 1;
        }
        runs.sort_unstable();
        Self(runs)
    }

    /// Where `id` stands in `text`, perhaps with other separators or inside a path or an address.
    pub fn find_id(&self, text: &str, id: &str) -> Option<Range<usize>> {
        let digits = id
            .split(|c: char| !c.is_ascii_digit())
            .max_by_key(|run| run.len())?;
        let (head, tail) = id.split_once(digits)?;
        let bytes = text.as_bytes();
        let wanted = hash(digits.bytes());
        self.0[self.0.partition_point(|(run, _)| *run < wanted)..]
            .iter()
            .take(MAX_CANDIDATES)
            .take_while(|(run, _)| *run == wanted)
            .find_map(|&(_, at)| {
                let (before, after) = (&bytes[..at], bytes[at..].strip_prefix(digits.as_bytes())?);
                let start = at - spelled_by(head.bytes().rev(), before.iter().rev().copied())?;
                let end = at + digits.len() + spelled_by(tail.bytes(), after.iter().copied())?;
                Some(start..end)
            })
    }
}

/// Where `digits` end a longer number in `text`.
pub(super) fn find_ending(text: &str, digits: &str) -> Option<Range<usize>> {
    let found = memmem::find_iter(text.as_bytes(), digits).take(MAX_CANDIDATES);
    let is_digit = |c: char| c.is_ascii_digit();
    found.map(|at| at..at + digits.len()).find(|range| {
        text[..range.start].ends_with(is_digit) && !text[range.end..].starts_with(is_digit)
    })
}

/// How many bytes of `text` spell `part`, if the id ends there. Both run outwards from digits.
fn spelled_by(part: impl Iterator<Item = u8>, mut text: impl Iterator<Item = u8>) -> Option<usize> {
    let (mut length, mut last, mut is_apart) = (0, b'0', false);
    for wanted in part {
        if !wanted.is_ascii_alphanumeric() {
            is_apart = true;
            continue;
        }
        let (gap, found) = text
            .by_ref()
            .take(3)
            .enumerate()
            .find(|(_, byte)| !b" -_.()#".contains(byte))?;
        // Between digits, a separator is part of the number.
        let is_regrouped = last.is_ascii_digit() && found.is_ascii_digit() && is_apart != (gap > 0);
        if is_regrouped || !found.eq_ignore_ascii_case(&wanted) {
            return None;
        }
        (length, last, is_apart) = (length + gap + 1, found, false);
    }
    match (text.next(), text.next()) {
        (Some(b'.' | b'-' | b'_'), Some(b'0'..=b'9')) => None,
        (Some(next), _) if next.is_ascii_alphanumeric() => None,
        _ => Some(length),
    }
}

pub(super) fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}')
}
