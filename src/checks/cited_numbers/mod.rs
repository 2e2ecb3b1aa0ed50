//! `cited-numbers`: every figure in a claim must be in the evidence beside it.
//!
//! `claims` splits the content into claims with their evidence, and summaries that have none of
//! their own. This file compares the figures of the two sides, holds the evidence to any sources
//! that are given, and words the verdict.

mod claims;

use serde::Deserialize;
use unicode_segmentation::UnicodeSegmentation;

use self::claims::{Claim, Statements};
use super::arguments::Arguments;
use super::error::CheckError;
use super::given::Sources;
use super::verdict::{Decision, ToolVerdict, listed};
use crate::sources::{SourceIndex, TextValue, TraceOptions, figures_in};
use crate::text::{counted, shorten};

/// How many characters of a claim the reasoning repeats, and how many of its evidence's figures.
const QUOTED_CHARACTERS: usize = 120;
const QUOTED_FIGURES: usize = 6;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    claim_key: String,
    evidence_key: String,
    sources: Option<Sources>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            claim_key: "claim".into(),
            evidence_key: "evidence".into(),
            sources: None,
        }
    }
}

pub(super) fn check(arguments: Arguments) -> Decision {
    let keys: Settings = arguments.settings()?;
    if keys.claim_key == keys.evidence_key {
        return Err(CheckError::ClaimIsItsEvidence);
    }
    let statements = Statements::read(arguments.content()?, &keys, arguments.may_judge_tasks);
    let mut audit = Audit::default();
    for claim in &statements.claims {
        let evidence = SourceIndex::new(&claim.evidence);
        if let Some(missing) = audit.missing(&claim.text, &evidence) {
            let given = named(&figures_in(&claim.evidence));
            audit.flag(
                &claim.text,
                format!("says {missing}, but its evidence gives {given}."),
            );
        }
        if let Some(sources) = &keys.sources {
            audit.trace(claim, &evidence, sources);
        }
    }
    let all_evidence = Vec::from_iter(statements.claims.iter().map(|claim| &*claim.evidence));
    let all_evidence = SourceIndex::new(&all_evidence.join("\n"));
    for sentence in statements
        .summaries
        .iter()
        .flat_map(|summary| sentences(summary))
    {
        if let Some(missing) = audit.missing(sentence, &all_evidence) {
            audit.flag(
                sentence,
                format!("says {missing}, which no evidence gives."),
            );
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
        let Settings {
            claim_key,
            evidence_key,
            ..
        } = &keys;
        format!(
            "Give each figure in a JSON object with its `{claim_key}` and the `{evidence_key}` \
             that states it, or remove the figure."
        )
    } else if audit.has_unsourced_evidence {
        "Quote as evidence only what a source says and use its figure, or remove the claim."
            .to_owned()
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
    has_unsourced_evidence: bool,
}

impl Audit {
    /// The figures of `text` that `evidence` lacks, as they are written.
    fn missing(&mut self, text: &str, evidence: &SourceIndex) -> Option<String> {
        let mut figures = figures_in(text);
        self.figures += figures.len();
        figures.retain(|figure| !evidence.states(figure));
        (!figures.is_empty()).then(|| named(&figures))
    }

    /// Flags a claim whose evidence has a figure that is in no source.
    fn trace(&mut self, claim: &Claim, evidence: &SourceIndex, sources: &Sources) {
        let [stated, mut claimed] = [&claim.evidence, &claim.text].map(|text| {
            let mut traced = sources.trace(text, &TraceOptions::default());
            traced.retain(|traced| traced.value.is_numeric());
            traced
        });
        // Evidence may hold a figure without stating it, in an id or as a word. Then the claim's
        // own figure is traced.
        claimed.retain(|traced| {
            evidence.states(&traced.value)
                && evidence.find(&traced.value).is_some_and(|held| {
                    !stated.iter().any(|it| it.value.range.contains(&held.start))
                })
        });
        let problems: Vec<_> = stated
            .iter()
            .chain(&claimed)
            .filter_map(|traced| sources.problem(traced))
            .take(QUOTED_FIGURES)
            .collect();
        if !problems.is_empty() {
            self.has_unsourced_evidence = true;
            self.flag(
                &claim.text,
                format!("has evidence in which {}", problems.join(" ")),
            );
        }
    }

    fn flag(&mut self, text: &str, problem: String) {
        self.problems.push(format!(
            "\"{}\" {problem}",
            shorten(text, QUOTED_CHARACTERS)
        ));
        if self.items.last().is_none_or(|last| last != text) {
            self.items.push(text.to_owned());
        }
    }
}

/// The figures as they are written, in a list such as "5%, 7% and more".
fn named(figures: &[TextValue]) -> String {
    let mut written: Vec<_> = figures
        .iter()
        .map(TextValue::spelling)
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
