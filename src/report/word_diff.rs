//! What changed between two texts, word by word.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline};

/// How long a comparison may take. Whatever has not been compared by then counts as replaced.
pub(super) const BUDGET: Duration = Duration::from_millis(100);
/// Changed stretches longer than this, in bytes, are compared by line only.
const LONGEST_BY_WORD: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    Same,
    Removed,
    Added,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Piece<'a> {
    pub tag: Tag,
    pub text: &'a str,
}

/// The pieces that are not `Added` spell `old`, and those that are not `Removed` spell `new`.
pub fn word_diff<'a>(old: &'a str, new: &'a str) -> Vec<Piece<'a>> {
    let deadline = Instant::now() + BUDGET;

    let mut pieces = Vec::new();
    for (old, new) in stretches(old, new, lines, deadline) {
        let is_refinable =
            old != new && old.len() + new.len() <= LONGEST_BY_WORD && Instant::now() < deadline;
        let finer = if is_refinable {
            stretches(old, new, words, deadline)
        } else {
            vec![(old, new)]
        };
        for (old, new) in finer {
            if old == new {
                push(&mut pieces, Tag::Same, old);
            } else {
                push(&mut pieces, Tag::Removed, old);
                push(&mut pieces, Tag::Added, new);
            }
        }
    }
    pieces
}

fn push<'a>(pieces: &mut Vec<Piece<'a>>, tag: Tag, text: &'a str) {
    if !text.is_empty() {
        pieces.push(Piece { tag, text });
    }
}

/// Both texts cut at the same places, into pairs that are equal or that replace each other.
fn stretches<'a>(
    old: &'a str,
    new: &'a str,
    split: impl Fn(&'a str) -> Vec<&'a str>,
    deadline: Instant,
) -> Vec<(&'a str, &'a str)> {
    let (old_tokens, new_tokens) = (split(old), split(new));
    let length = |tokens: &[&str], range: Range<usize>| {
        tokens[range].iter().map(|token| token.len()).sum::<usize>()
    };
    let changes = changes(&old_tokens, &new_tokens, deadline);
    // A lone space between two changes joins them, or a new sentence would read as a row of swaps.
    let is_kept = |index: usize, change: &DiffOp| {
        let is_between = index > 0 && index + 1 < changes.len();
        let joins = is_between && old_tokens[change.old_range()] == [" "];
        change.tag() == DiffTag::Equal && !joins
    };
    let changes: Vec<(bool, &DiffOp)> = changes
        .iter()
        .enumerate()
        .map(|(index, change)| (is_kept(index, change), change))
        .collect();
    let mut pairs = Vec::new();
    let (mut old_start, mut new_start) = (0, 0);
    for alike in changes.chunk_by(|(one, _), (next, _)| one == next) {
        let (mut old_end, mut new_end) = (old_start, new_start);
        for (_, change) in alike {
            old_end += length(&old_tokens, change.old_range());
            new_end += length(&new_tokens, change.new_range());
        }
        pairs.push((&old[old_start..old_end], &new[new_start..new_end]));
        old_start = old_end;
        new_start = new_end;
    }
    pairs
}

/// Every comparison goes through here: each other type of token would add 200 KB of code.
pub(super) fn changes(old: &[&str], new: &[&str], deadline: Instant) -> Vec<DiffOp> {
    capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
}

pub(super) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn words(text: &str) -> Vec<&str> {
    unicode_segmentation::UnicodeSegmentation::split_word_bounds(text).collect()
}
