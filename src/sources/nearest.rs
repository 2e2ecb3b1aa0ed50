//! The value of a source that a wrong value was most likely made from.

use std::ops::Range;

use super::figure::Figure;
use super::index::SourceIndex;
use super::read::name_of;
use super::value::{Date, Meaning, TextValue, ValueKind};

/// How many of a source's first readings are compared with a value, and how many on each side of
/// where it would sort. Those that are one slip away are found wherever they are.
const FIRST_READINGS: usize = 200;
const NEIGHBOURS: usize = 8;
/// The longest name that is compared letter by letter.
const LONGEST_NAME: usize = 100;

/// How unlike a value a candidate is.
type Distance = u32;

impl SourceIndex {
    /// The value of this text that `value` was most likely made from by mistake, if one is close.
    pub fn nearest(&self, value: &TextValue) -> Option<Range<usize>> {
        self.closest(value).map(|(_, range)| range)
    }

    pub(super) fn closest(&self, value: &TextValue) -> Option<(Distance, Range<usize>)> {
        if let Some(range) = self.other_hour(value) {
            return Some((0, range));
        }
        let ours = &value.meanings[0];
        let slips = slips(value);
        let slipped = slips.iter().flat_map(|slip| self.around(slip, 1));
        let first = self.readings.iter().take(FIRST_READINGS);
        slipped
            .chain(self.around(ours, NEIGHBOURS))
            .chain(first)
            .filter_map(|reading| {
                let distance = match (ours, &reading.meaning) {
                    (Meaning::Figure(ours), Meaning::Figure(theirs)) => figures(ours, theirs)?,
                    (Meaning::Date(ours), Meaning::Date(theirs)) => dates(*ours, *theirs)?,
                    (Meaning::Time(ours), Meaning::Time(theirs)) => {
                        match ours.minutes.abs_diff(theirs.minutes) {
                            720 => 60,
                            apart @ ..=180 => apart.into(),
                            _ => return None,
                        }
                    }
                    (Meaning::Name(kind, _), Meaning::Name(other, _)) if kind == other => {
                        names(&value.spelling, &self.text[reading.range.clone()])?
                    }
                    _ => return None,
                };
                Some((distance, reading.range.clone()))
            })
            .min_by_key(|(distance, range)| (*distance, range.start))
    }
}

/// What `value` would be with one slip undone.
fn slips(value: &TextValue) -> Vec<Meaning> {
    match value.meanings[0] {
        Meaning::Figure(figure) => {
            let misspelt = misspellings(&figure.digits.to_string()).into_iter();
            let retyped = misspelt.filter_map(|digits| digits.parse().ok());
            retyped
                .map(|digits| Figure::new(digits, figure.exponent))
                .chain((-9..=9).map(|scale| figure.scaled(scale)))
                .map(Meaning::Figure)
                .collect()
        }
        Meaning::Name(ValueKind::Id, _) if value.spelling.len() <= LONGEST_NAME => {
            misspellings(&value.spelling)
                .iter()
                .map(|id| name_of(id))
                .collect()
        }
        Meaning::Date(Date { year, month, day }) => {
            let swapped = Date {
                year,
                month: day,
                day: month,
            };
            let in_other_months = (1..=12).map(|month| Date { year, month, day });
            in_other_months
                .chain([swapped])
                .map(Meaning::Date)
                .collect()
        }
        _ => Vec::new(),
    }
}

/// `text` with two neighbours swapped, or with one digit changed.
fn misspellings(text: &str) -> Vec<String> {
    let mut all = Vec::new();
    for (at, byte) in text.bytes().enumerate() {
        if at > 0 {
            let mut swapped = text.as_bytes().to_vec();
            swapped.swap(at - 1, at);
            all.extend(String::from_utf8(swapped));
        }
        if byte.is_ascii_digit() {
            all.extend(('0'..='9').map(|digit| {
                let mut changed = text.to_owned();
                changed.replace_range(at..=at, digit.encode_utf8(&mut [0]));
                changed
            }));
        }
    }
    all
}

fn figures(ours: &Figure, theirs: &Figure) -> Option<Distance> {
    let same_noun = matches!((ours.noun, theirs.noun), (Some(a), Some(b)) if a.stem == b.stem);
    let same_unit = ours.unit.is_some() && ours.unit == theirs.unit;
    let is_akin = same_unit || (same_noun && ours.unit == theirs.unit);
    let same_sort = matches!((ours.unit, theirs.unit), (Some(a), Some(b)) if a.resembles(b));
    let ratio = ours.size.max(theirs.size) / ours.size.min(theirs.size);
    let slip = if ours.has_the_size_of(theirs) && same_sort {
        0
    } else if !ours.unit_fits(theirs) && !same_sort || ours.is_year() != theirs.is_year() {
        return None;
    } else if ours.digits == theirs.digits && (is_akin || same_sort || ours.digits > 9) {
        1
    } else if ours.exponent == theirs.exponent
        && ours.digits > 9
        && let Some(slip) = digits(ours.digits, theirs.digits)
    {
        slip
    } else if ratio < 1.1 || (is_akin && ratio < 3.0) {
        4
    } else {
        return None;
    };
    let doubt = slip + if is_akin { 0 } else { 3 };
    Some(doubt * 100 + (ratio.min(10.0) * 9.0) as Distance)
}

/// 1 if the digits of two numbers differ by a swap, and 3 if they differ in one place.
fn digits(mut ours: u64, mut theirs: u64) -> Option<Distance> {
    let (mut count, mut last, mut swapped) = (0, (0, 0), false);
    while ours > 0 && theirs > 0 && count <= 2 {
        let pair = (ours % 10, theirs % 10);
        if pair.0 != pair.1 {
            (count, swapped, last) = (count + 1, last == (pair.1, pair.0), pair);
        }
        (ours, theirs) = (ours / 10, theirs / 10);
    }
    match count {
        _ if ours != theirs => None,
        1 => Some(3),
        2 if swapped => Some(1),
        _ => None,
    }
}

fn dates(ours: Date, theirs: Date) -> Option<Distance> {
    let other_year = ours.year != 0 && theirs.year != 0 && ours.year != theirs.year;
    let days = Distance::from(ours.day.abs_diff(theirs.day));
    match (other_year, ours.month == theirs.month, days) {
        _ if theirs.year == 0 && theirs.day == 0 => None,
        (_, true, 0) => Some(0),
        (false, ..) if (ours.month, ours.day) == (theirs.day, theirs.month) => Some(0),
        (false, true, _) => Some(days),
        (false, false, 0) => Some(10),
        _ => None,
    }
}

fn names(ours: &str, theirs: &str) -> Option<Distance> {
    let allowed = ours.len().div_ceil(3);
    if ours.len() > LONGEST_NAME || ours.len().abs_diff(theirs.len()) > allowed {
        return None;
    }
    // What the two share at each end costs nothing, and leaves little to compare.
    let same = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
    let start = ours.bytes().zip(theirs.bytes()).take_while(same).count();
    let (ours, theirs) = (ours.get(start..)?, theirs.get(start..)?);
    let end = ours
        .bytes()
        .rev()
        .zip(theirs.bytes().rev())
        .take_while(same)
        .count();
    let (ours, theirs) = (
        ours.get(..ours.len() - end)?,
        theirs.get(..theirs.len() - end)?,
    );
    let edits = match ours.len().max(theirs.len()) {
        2 if ours.bytes().eq(theirs.bytes().rev()) => return Some(1),
        _ if ours.len() == theirs.len() => ours
            .bytes()
            .zip(theirs.bytes())
            .filter(|pair| !same(pair))
            .count(),
        longest => longest,
    };
    (edits <= allowed).then_some(2 * edits as Distance)
}
