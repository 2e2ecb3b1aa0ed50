//! What changed between two texts, word by word.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline};

/// After this, whatever has not been compared counts as replaced.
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
            let tagged = if old == new {
                [(Tag::Same, old), (Tag::Same, "")]
            } else {
                [(Tag::Removed, old), (Tag::Added, new)]
            };
            pieces.extend(
                tagged
                    .into_iter()
                    .filter(|(_, text)| !text.is_empty())
                    .map(|(tag, text)| Piece { tag, text }),
            );
        }
    }
    pieces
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
    let (mut old, mut new) = (old, new);
    // A lone space between two changes joins them, or a new sentence would read as a row of swaps.
    let is_kept = |(index, change): (usize, &DiffOp)| {
        let joins =
            (1..changes.len() - 1).contains(&index) && old_tokens[change.old_range()] == [" "];
        (change.tag() == DiffTag::Equal && !joins, *change)
    };
    let changes: Vec<_> = changes.iter().enumerate().map(is_kept).collect();
    let alike = changes.chunk_by(|(one, _), (next, _)| one == next);
    let cut = |changes: &[(bool, DiffOp)]| {
        let (from_old, from_new);
        (from_old, old) = old.split_at(
            changes
                .iter()
                .map(|(_, change)| length(&old_tokens, change.old_range()))
                .sum(),
        );
        (from_new, new) = new.split_at(
            changes
                .iter()
                .map(|(_, change)| length(&new_tokens, change.new_range()))
                .sum(),
        );
        (from_old, from_new)
    };
    alike.map(cut).collect()
}

/// Every comparison goes through here: each other type of token would add 200 KB of code.
pub(crate) fn changes(old: &[&str], new: &[&str], deadline: Instant) -> Vec<DiffOp> {
    capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
}

pub(crate) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn words(text: &str) -> Vec<&str> {
    unicode_segmentation::UnicodeSegmentation::split_word_bounds(text).collect()
}
