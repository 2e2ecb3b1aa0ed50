//! Values that no source holds, but that follow from one: conversions, lengths and dates.

use std::ops::Range;

use super::figure::Figure;
use super::index::{MAX_CANDIDATES, SourceIndex};
use super::read::List;
use super::read::plain::unescaped;
use super::units::{Dimension, Unit};
use super::value::{Date, Meaning, TextValue};

/// How many bytes may lie between a count and the list that it announces.
const LIST_REACH: usize = 300;
/// With lists of more lengths than this, a count would match one by chance.
const FEW_LENGTHS: usize = 3;

/// The working of a conversion, a list's length, a date whose year is given apart, or an id.
pub(super) fn from_sources(value: &TextValue, sources: &[&SourceIndex]) -> Option<String> {
    value.meanings.iter().find_map(|meaning| match meaning {
        Meaning::Figure(figure) => sources
            .iter()
            .find_map(|source| converted(figure, source))
            .map(|from| format!("{from} = {}", value.spelling))
            .or_else(|| list_length(figure, sources)),
        Meaning::Date(date) => dated(*date, sources),
        Meaning::Name(..) => lettered(value, sources),
        _ => None,
    })
}

/// The working of an id that a tool made of a number that it was given, if that is sourced.
fn lettered(value: &TextValue, sources: &[&SourceIndex]) -> Option<String> {
    let number = sources.iter().find_map(|source| {
        let number = source.echoed_number(value)?;
        source.any_match(value).and(Some(Meaning::Figure(number)))
    })?;
    sources.iter().find_map(|source| {
        let (_, range) = source.matching(&number)?;
        Some(format!(
            "a tool writes {} as {}",
            unescaped(&source.text[range]),
            value.spelling
        ))
    })
}

/// The working of a count of the items that the text itself lists next, or has just listed.
pub(super) fn from_own_list(value: &TextValue, lists: &[List]) -> Option<String> {
    let figure = value.figures().next()?;
    let count = figure.count()?;
    let (earlier, later) =
        lists.split_at(lists.partition_point(|it| it.range.start < value.range.end));
    let announces =
        |list: &List| list.length == count && list.range.start - value.range.end <= LIST_REACH;
    let sums_up = |list: &List| list.length == count && figure.counts_things();
    (later.first().is_some_and(announces) || earlier.last().is_some_and(sums_up))
        .then(|| format!("the list beside it has a length of {count}"))
}

/// The sizes, in the figure's own unit, of which it is an honest conversion.
pub(super) fn converted_from(figure: &Figure) -> Range<f64> {
    if !figure.is_a(Dimension::Temperature) || figure.last_place != 0 {
        return figure.rounded_from();
    }
    // An oven's temperature is given to the nearest mark of its dial.
    let slack = if figure.size >= 100.0 && figure.size % 5.0 == 0.0 {
        5.0
    } else {
        0.9
    };
    figure.size - slack..figure.size + slack
}

/// The figure of `source`, as it is written, that is `ours` in another unit.
fn converted(ours: &Figure, source: &SourceIndex) -> Option<String> {
    let percent = Unit::named("%")?;
    // Each unit that the source may use, and what the figure's size is in it.
    let convert = |size: f64, to: Option<Unit>| match (ours.unit, to) {
        (Some(from), Some(to)) => from.convert(size, to),
        (Some(_), None) => size / 100.0,
        (None, _) => size * 100.0,
    };
    let units: Vec<_> = match ours.unit {
        Some(unit) if unit == percent && ours.size < 100.0 => vec![None],
        Some(unit) => unit.relatives().map(Some).collect(),
        None if ours.size < 1.0 => vec![Some(percent)],
        None => Vec::new(),
    };
    let sizes = converted_from(ours);
    let (_, range) = units.into_iter().find_map(|unit| {
        let mut near = source.figures(convert(sizes.start, unit)..=convert(sizes.end, unit));
        near.find(|(theirs, _)| theirs.unit == unit && theirs.size > 0.0)
    })?;
    Some(unescaped(&source.text[range.clone()]))
}

fn list_length(figure: &Figure, sources: &[&SourceIndex]) -> Option<String> {
    let (count, noun) = (figure.with_unit(None).count()?, figure.noun?);
    let lists = || {
        sources
            .iter()
            .flat_map(|source| source.lists.iter().take(MAX_CANDIDATES))
    };
    let is_listed = if lists().any(|list| list.is_of(noun)) {
        lists().any(|list| list.is_of(noun) && list.length == count)
    } else {
        let mut lengths: Vec<_> = lists().map(|list| list.length).collect();
        lengths.sort_unstable();
        lengths.dedup();
        figure.counts_things() && lengths.len() <= FEW_LENGTHS && lengths.contains(&count)
    };
    is_listed.then(|| format!("a list in a source has a length of {count}"))
}

fn dated(date: Date, sources: &[&SourceIndex]) -> Option<String> {
    let yearless = Meaning::Date(Date { year: 0, ..date });
    let day = sources.iter().find_map(|source| {
        let reading = source
            .around(&yearless, 1)
            .find(|it| it.meaning == yearless)?;
        Some(unescaped(&source.text[reading.range.clone()]))
    })?;
    let year = Meaning::Figure(Figure::whole(date.year.into()));
    let is_given = sources
        .iter()
        .any(|source| source.matching(&year).is_some());
    is_given.then(|| format!("{day} in {}", date.year))
}
