//! What the English words around a figure say about it.

use std::ops::Range;

use super::figure::Hedge;
use super::read::cursor::{Cursor, is_one_of};

/// How many bytes on each side of a figure count as its surroundings.
const REACH: usize = 120;

pub(super) fn hedge(text: &str, figure: &Range<usize>) -> Hedge {
    let start = Cursor::new(text, figure.start);
    match start.before().trim_end_matches(' ').chars().next_back() {
        Some('~' | '≈' | '约' | '約') => return Hedge::About,
        Some('>' | '≥' | '超') => return Hedge::Over,
        Some('<' | '≤' | '近') => return Hedge::Under,
        _ => {}
    }
    if text[figure.end..].starts_with('+') {
        return Hedge::Over;
    }
    let (last, rest) = start.word_before();
    let said = |first: &str, second: &str| {
        is_one_of(last, second) && is_one_of(rest.word_before().0, first)
    };
    if is_one_of(
        last,
        "about around approximately approx roughly some circa estimated near",
    ) || said("close", "to")
    {
        Hedge::About
    } else if is_one_of(last, "over above exceeding")
        || said("more greater higher", "than")
        || said("at", "least")
    {
        Hedge::Over
    } else if is_one_of(last, "nearly almost under below") || said("less fewer lower", "than") {
        Hedge::Under
    } else {
        Hedge::None
    }
}

/// Whether the figure is the last digits of a number, as in "ending in 4242" and "••••4242".
pub(super) fn is_ending(text: &str, figure: &Range<usize>) -> bool {
    let before = text[..figure.start].trim_end_matches(' ');
    [
        "ending in",
        "ending with",
        "ending",
        "ends in",
        "****",
        "••",
    ]
    .iter()
    .any(|lead| before.ends_with(lead))
}

/// The text on each side of `range`, as far as `REACH` or the first of `stops`.
pub(super) fn sides<'a>(text: &'a str, range: &Range<usize>, stops: &[&str]) -> [&'a str; 2] {
    let before = &text[text.ceil_char_boundary(range.start.saturating_sub(REACH))..range.start];
    let after = &text[range.end..text.floor_char_boundary(range.end + REACH)];
    let is_stop = |rest: &[u8]| stops.iter().any(|stop| rest.starts_with(stop.as_bytes()));
    let stops_at = |side: &str, at: &usize| {
        let rest = &side.as_bytes()[*at..];
        (rest[0].is_ascii_punctuation() || rest[0] == b'\n') && is_stop(rest)
    };
    let start = (0..before.len()).rfind(|at| stops_at(before, at));
    let end = (0..after.len()).find(|at| stops_at(after, at));
    [
        &before[start.map_or(0, |at| at + 1)..],
        &after[..end.unwrap_or(after.len())],
    ]
}

/// Whether the figure's clause has a word that can do the work of a minus sign.
pub(super) fn tells_of_a_fall(text: &str, figure: &Range<usize>) -> bool {
    const OPENERS: &str = "after although amid as because but despite though whereas while yet";
    let [before, after] = sides(text, figure, &[", ", ",\"", ";", ". ", "\n", "\\n"]);
    let is_amount = |word: &str| !word.starts_with(char::is_alphabetic);
    // "And" joins two figures, or else it starts a clause.
    let opens_clause = |word: &str, next: Option<&str>| {
        is_one_of(word, OPENERS) || (word == "and" && !next.is_none_or(is_amount))
    };
    let mut next = None;
    let earlier = words(before)
        .rev()
        .take_while(|word| !opens_clause(word, next.replace(word)));
    let mut following = words(after).skip(1);
    let later = words(after).take_while(|word| !opens_clause(word, following.next()));
    earlier.chain(later).any(is_fall)
}

pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

fn is_fall(word: &str) -> bool {
    is_one_of(
        word,
        "below cut cuts down fell fewer less lost minus negative shrank",
    ) || has_stem(word, "declin decreas drop fall lower reduc shrink loss")
}

/// Whether `word` starts with one of `stems`, which spaces separate.
pub(super) fn has_stem(word: &str, stems: &str) -> bool {
    stems.as_bytes().split(|byte| *byte == b' ').any(|stem| {
        let start = word.as_bytes().get(..stem.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(stem))
    })
}
