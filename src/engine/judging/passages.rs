//! The parts of the sources that a model judge is shown.

use indexmap::IndexSet;

use super::CheckInput;
use crate::engine::evidence::Evidence;
use crate::gate::wording::titled;
use crate::run::SourceText;
use crate::sources::{Provenance, passage};

const MOST_PASSAGES: usize = 50;

/// A section title and a text for each passage that one of the content's values points to: where it
/// stands or, if it is in no source, where the nearest value does. What the judge has anyway, in
/// the request or the evidence, is left out.
pub(super) fn passages<'a>(input: &CheckInput<'a>) -> Vec<(String, &'a str)> {
    let sources = input.sources.unwrap_or_default();
    let mut found = IndexSet::new();
    for traced in SourceText::trace(input.content, sources) {
        let (Provenance::Sourced(place)
        | Provenance::Unsourced {
            nearest: Some(place),
        }) = traced.provenance
        else {
            continue;
        };
        let source = &sources[place.source];
        found.insert((
            source.name.as_str(),
            &source.text[passage(&source.text, place.range)],
        ));
    }
    let mut shown: Vec<&str> = input.evidence.iter().map(Evidence::text).collect();
    shown.push(&input.assignment.input);
    let unseen = found
        .into_iter()
        .filter(|(_, words)| !shown.iter().any(|text| text.contains(words)));
    let section = |(name, words)| (titled("source-passage", &[("source", name)]), words);
    unseen.take(MOST_PASSAGES).map(section).collect()
}
