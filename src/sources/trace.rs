//! Saying of each value in a text whether a source holds it, it follows, or neither.

use std::ops::Range;

use super::arithmetic::Arithmetic;
use super::derive;
use super::index::{MAX_CANDIDATES, SourceIndex};
use super::read;
use super::value::{Meaning, TextValue, values_of};

/// Fields that describe an answer, not its subject.
const BOOKKEEPING: [&str; 2] = ["confidence", "schema_version"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// An index into the sources that were given.
    pub source: usize,
    pub range: Range<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Provenance {
    Sourced(Place),
    Derived { working: String },
    Unsourced { nearest: Option<Place> },
}

#[derive(Debug, Clone, PartialEq)]
pub struct TracedValue {
    pub value: TextValue,
    pub provenance: Provenance,
}

#[derive(Debug, Clone, Default)]
pub struct TraceOptions {
    /// JSON fields that hold no values: names at any depth, or pointers in which `*` is any step.
    pub ignore: Vec<String>,
}

/// The values of `text` in its order. Only a quotation overlaps others, which follow it.
pub fn trace(text: &str, sources: &[&SourceIndex], options: &TraceOptions) -> Vec<TracedValue> {
    let ignored: Vec<_> = options
        .ignore
        .iter()
        .map(String::as_str)
        .chain(BOOKKEEPING)
        .collect();
    let mut found = read::reply(text, &ignored);
    found.lists.sort_by_key(|list| list.range.start);
    let values = values_of(text, found.readings);
    let direct = |value| match best(sources, |source| source.best_match(value)) {
        Some((_, place)) => Some(Provenance::Sourced(place)),
        None => derive::from_sources(value, sources)
            .or_else(|| derive::from_own_list(value, &found.lists))
            .map(|working| Provenance::Derived { working }),
    };
    let known: Vec<_> = values.iter().map(direct).collect();
    let operands = values
        .iter()
        .zip(&known)
        .filter(|(_, known)| known.is_some());
    let mut arithmetic = Arithmetic::new(text, operands.map(|(value, _)| value));
    let mut traced = Vec::new();
    for (value, known) in values.iter().zip(known) {
        let provenance = if let Some(provenance) = known {
            provenance
        } else if let Some(working) = arithmetic.explain(value) {
            Provenance::Derived { working }
        } else if !value.is_casual {
            let nearest = best(sources, |source| source.closest(value)).map(|(_, place)| place);
            Provenance::Unsourced { nearest }
        } else if let Some((_, place)) = best(sources, |source| other_count(source, value)) {
            Provenance::Unsourced {
                nearest: Some(place),
            }
        } else {
            continue;
        };
        traced.push(TracedValue {
            value: value.clone(),
            provenance,
        });
    }
    traced
}

/// The lowest-ranked answer of any source, and of equals the first.
fn best<Rank: Ord + Copy>(
    sources: &[&SourceIndex],
    ask: impl Fn(&SourceIndex) -> Option<(Rank, Range<usize>)>,
) -> Option<(Rank, Place)> {
    let answers = sources.iter().enumerate().filter_map(|(source, index)| {
        let (rank, range) = ask(index)?;
        Some((rank, Place { source, range }))
    });
    answers.min_by_key(|(rank, _)| *rank)
}

/// Where `source` has fewer of the things that `value` counts. A lower count may be of a part.
fn other_count(source: &SourceIndex, value: &TextValue) -> Option<((), Range<usize>)> {
    let ours = value.figures().next()?;
    let noun = ours.noun?;
    let stated = source
        .readings
        .iter()
        .take(MAX_CANDIDATES)
        .filter_map(|reading| {
            let Meaning::Figure(figure) = reading.meaning else {
                return None;
            };
            let counts_them = figure.counts_things() && figure.noun?.stem == noun.stem;
            counts_them.then_some((figure.size as usize, &reading.range))
        });
    let lists = source
        .lists
        .iter()
        .take(MAX_CANDIDATES)
        .filter(|list| list.is_of(noun));
    let counts = stated.chain(lists.map(|list| (list.length, &list.range)));
    let (most, range) = counts.max_by_key(|(count, _)| *count)?;
    (most < ours.count()?).then(|| ((), range.clone()))
}
