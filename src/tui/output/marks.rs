//! Marks schema errors and flagged claims in the text of a reply, each with a note under its line.

use std::ops::Range;

use crate::report::tree::{CheckNode, FindingNode, ShapeNode};
use crate::run::{Call, CallId, Task};
use crate::text::shorten;
use crate::tui::base::{Ink, MarginNote, Styled, ViewedRun};

const MOST_CLAIMS: usize = 50;

/// The notes on an attempt's answer, with the schema errors first. Their ranges are in the reply.
pub fn notes_on(viewed: &ViewedRun, task: &Task, index: usize) -> Vec<MarginNote> {
    let run = &viewed.run;
    let attempt = &task.attempts[index];
    let mut notes = Vec::new();
    let Some(call) = attempt.answer else {
        return notes;
    };
    if let Some(shape) = viewed.shape(attempt) {
        notes.extend(ShapeNode::new(shape).findings().map(finding_note));
    }
    let mut checks: Vec<_> = run.verdicts_on(attempt).collect();
    if task.delivered == Some(index) {
        checks.extend(run.reviews_of(task));
    }
    for check in checks {
        for leaf in CheckNode::new(run, check).leaves() {
            add_claim_notes(&mut notes, viewed, call, leaf);
        }
    }
    notes
}

fn finding_note(finding: FindingNode<'_>) -> MarginNote {
    let state = finding.state();
    let ink = Ink::from(state.meaning);
    let mut lines = vec![Styled::new(
        format!("{} {}", state.mark, finding.note().as_str()),
        ink,
    )];
    if let Some((location, rule)) = finding.rule_location().zip(finding.rule_text()) {
        let place = Styled::new(format!("  {} │ ", location.as_str()), Ink::Dim);
        lines.push(place.with(shorten(rule.as_str(), 160), Ink::Literal));
    }
    let range = finding.record.span.clone();
    MarginNote {
        range,
        underline: Some(ink),
        is_urgent: true,
        lines,
    }
}

/// Adds a note for each claim that `check` objects to and that is found in the reply of `call`.
fn add_claim_notes(
    notes: &mut Vec<MarginNote>,
    viewed: &ViewedRun,
    call: CallId,
    check: CheckNode<'_>,
) {
    let Some(verdict) = check.verdict() else {
        return;
    };
    if !verdict.record.outcome.is_failure() {
        return;
    }
    let ranges = viewed
        .cache
        .items
        .get((call, check.record.start.check), || {
            let claims = verdict.claims().take(MOST_CLAIMS);
            claims
                .map(|claim| find_claim(&viewed.run.calls[call], claim.text().as_str()))
                .collect()
        });
    for (claim, range) in verdict.claims().zip(ranges.iter()) {
        let Some(range) = range.clone() else { continue };
        let ink = Ink::Warn;
        let mut line = Styled::new(
            format!("⚑ {}{}", check.skill().as_str(), check.mode_suffix()),
            ink,
        );
        if let Some(issue) = claim.issue() {
            line.push(format!(": {}", issue.as_str()), ink);
        }
        notes.push(MarginNote {
            range,
            underline: Some(ink),
            is_urgent: true,
            lines: vec![line],
        });
    }
}

/// The bytes of a reply that hold `claim`, as it is or as a JSON string would spell it.
fn find_claim(call: &Call, claim: &str) -> Option<Range<usize>> {
    let text = call.text();
    let reasoning_length = call.reply.text.len() - text.len();
    let find = |words: &str| {
        let start = reasoning_length + text.find(words)?;
        Some(start..start + words.len())
    };
    let quoted = serde_json::Value::from(claim).to_string();
    find(claim).or_else(|| find(&quoted[1..quoted.len() - 1]))
}
