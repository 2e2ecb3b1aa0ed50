//! `cited-numbers`: every figure in a claim must be in the evidence beside it.
//!
//! `claims` splits the content into claims with their evidence, and summaries that have none of
//! their own. `figures` reads the figures in each text, with the words in `vocabulary`, so that
//! "1.2k" agrees with "1,200". This file compares the two sides and words the verdict.

mod claims;
mod figures;
mod vocabulary;

use std::collections::HashMap;

use serde::Deserialize;
use unicode_segmentation::UnicodeSegmentation;

use self::claims::Statements;
use self::figures::{Figure, Magnitude, Reading, figures_in};
use super::arguments::Arguments;
use super::error::CheckError;
use super::verdict::{Decision, ToolVerdict, listed};
use crate::text::{counted, shorten};

/// How many characters of a claim the reasoning repeats, and how many of its evidence's figures.
const QUOTED_CHARACTERS: usize = 120;
const QUOTED_FIGURES: usize = 6;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ClaimKeys {
    claim_key: String,
    evidence_key: String,
}

impl Default for ClaimKeys {
    fn default() -> Self {
        Self {
            claim_key: "claim".into(),
            evidence_key: "evidence".into(),
        }
    }
}

pub(super) fn check(arguments: Arguments) -> Decision {
    let keys: ClaimKeys = arguments.settings()?;
    if keys.claim_key == keys.evidence_key {
        return Err(CheckError::ClaimIsItsEvidence);
    }
    let statements = Statements::read(arguments.content()?, &keys);
    let mut audit = Audit::default();
    let mut all_evidence = Cited::default();
    for claim in &statements.claims {
        let evidence = figures_in(&claim.evidence);
        let mut cited = Cited::default();
        cited.add(&evidence);
        all_evidence.add(&evidence);
        if let Some(missing) = audit.missing(&claim.text, &cited) {
            audit.flag(
                &claim.text,
                format!(
                    "says {missing}, but its evidence gives {}",
                    named(evidence.iter())
                ),
            );
        }
    }
    for sentence in statements
        .summaries
        .iter()
        .flat_map(|summary| sentences(summary))
    {
        if let Some(missing) = audit.missing(sentence, &all_evidence) {
            audit.flag(sentence, format!("says {missing}, which no evidence gives"));
        }
    }
    if audit.problems.is_empty() {
        return Ok(ToolVerdict::pass(match audit.figures {
            0 => "No figure is claimed.".to_owned(),
            count => {
                format!(
                    "The evidence gives every figure that is claimed ({}).",
                    counted(count, "figure")
                )
            }
        }));
    }
    let advice = if statements.claims.is_empty() {
        let ClaimKeys {
            claim_key,
            evidence_key,
        } = &keys;
        format!(
            "Give each figure in a JSON object with its `{claim_key}` and the `{evidence_key}` \
             that states it, or remove the figure."
        )
    } else {
        "Use the figure that the evidence gives, quote evidence that states yours, or remove it."
            .to_owned()
    };
    Ok(ToolVerdict::fail(
        format!("{} {advice}", listed(audit.problems.into_iter(), " ")),
        audit.items,
    ))
}

#[derive(Default)]
struct Audit {
    figures: usize,
    problems: Vec<String>,
    items: Vec<String>,
}

impl Audit {
    /// The figures of `text` that `cited` lacks, as they are written.
    fn missing(&mut self, text: &str, cited: &Cited) -> Option<String> {
        let mut figures = figures_in(text);
        figures.retain(|figure| figure.is_claimed);
        self.figures += figures.len();
        figures.retain(|figure| !cited.supports(figure));
        (!figures.is_empty()).then(|| named(figures.iter()))
    }

    fn flag(&mut self, text: &str, problem: String) {
        self.problems.push(format!(
            "\"{}\" {problem}.",
            shorten(text, QUOTED_CHARACTERS)
        ));
        self.items.push(text.to_owned());
    }
}

/// The figures that some evidence gives.
#[derive(Default)]
struct Cited(HashMap<Magnitude, Vec<Reading>>);

impl Cited {
    fn add(&mut self, figures: &[Figure<'_>]) {
        for reading in figures.iter().flat_map(|figure| &figure.readings) {
            let known = self.0.entry(reading.magnitude.clone()).or_default();
            if !known.contains(reading) {
                known.push(reading.clone());
            }
        }
    }

    fn supports(&self, figure: &Figure<'_>) -> bool {
        figure.readings.iter().any(|claimed| {
            self.0
                .get(&claimed.magnitude)
                .into_iter()
                .flatten()
                .any(|cited| cited.agrees_with(claimed))
        })
    }
}

/// The claimed figures as they are written, in a list such as "5%, 7% and more".
fn named<'a>(figures: impl Iterator<Item = &'a Figure<'a>>) -> String {
    let mut written: Vec<_> = figures
        .filter(|figure| figure.is_claimed)
        .map(|figure| figure.written)
        .take(QUOTED_FIGURES + 1)
        .collect();
    if let Some(one_too_many) = written.get_mut(QUOTED_FIGURES) {
        *one_too_many = "more";
    }
    match written.split_last() {
        None => "no figure".to_owned(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .flat_map(|line| without_list_marker(line).unicode_sentences())
        .map(str::trim)
}

fn without_list_marker(line: &str) -> &str {
    let is_marker = |word: &str| {
        word.strip_suffix(['.', ')'])
            .is_some_and(|n| n.parse::<u8>().is_ok())
    };
    match line.trim_start().split_once(' ') {
        Some((first, rest)) if is_marker(first) => rest,
        _ => line,
    }
}
