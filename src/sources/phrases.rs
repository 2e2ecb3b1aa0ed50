//! Finding a run of words in a text, whatever the case and the punctuation.

use std::ops::Range;

use memchr::memmem;

use super::read::plain::Plain;

#[derive(Debug)]
pub(super) struct Phrases {
    /// The words in lower case, each between two spaces.
    folded: Vec<u8>,
    /// For each word, where it starts in `folded`, and its place in the text.
    words: Vec<(usize, Range<usize>)>,
}

impl Phrases {
    pub fn new(text: &str) -> Self {
        let plain = Plain::of_json(text);
        let mut folded = Vec::with_capacity(text.len() + 2);
        let mut words = Vec::new();
        folded.push(b' ');
        let mut word_start = None;
        let mut previous = ' ';
        for (at, character) in plain.text.char_indices().chain([(plain.text.len(), ' ')]) {
            // JSON inside a JSON string still has its line breaks escaped.
            let is_letter = character.is_alphanumeric() && (previous, character) != ('\\', 'n');
            // Chinese and Japanese put no spaces between words, so each character stands alone.
            if (!is_letter || is_ideograph(character) || is_ideograph(previous))
                && let Some((position, start)) = word_start.take()
            {
                words.push((position, plain.original(start..at)));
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
        let wanted = Self::new(phrase);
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

pub(super) fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}')
}
