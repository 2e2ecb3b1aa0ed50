//! Marks schema errors and flagged claims in the text of a reply, each with a note under its line.

use std::ops::Range;

use crate::report::tree::{CheckNode, FindingNode, ShapeNode};
use crate::run::{Call, CallId, Task};
use crate::text::shorten;
use crate::tui::base::{Block, Doc, Home, Ink, Styled, Underline, ViewedRun};

/// A note goes after the end of its line, unless that is further off than this.
const NEAR_BYTES: usize = 600;
const MOST_CLAIMS: usize = 50;

/// A stretch of a reply that a gate objected to, with the lines that say why.
pub struct MarginNote {
    /// Its range is in the reply, until the caller places it in the text that is shown.
    pub underline: Underline,
    lines: Vec<Styled>,
}

/// The notes on an attempt's answer, with the schema errors first.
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
        underline: Underline { range, ink },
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
            underline: Underline { range, ink },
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

/// Adds `block` with its notes, whose ranges index its text, and brings the first note into view.
pub fn add_marked<'a>(doc: &mut Doc<'a>, mut block: Block<'a>, mut notes: Vec<MarginNote>) {
    let first = notes.first().map(|note| note.underline.range.clone());
    notes.sort_by_key(|note| note.underline.range.end);
    block.underlines = notes.iter().map(|note| note.underline.clone()).collect();
    let text = block.text();
    let mut done = 0;
    let mut indent = 0;
    for note in notes {
        let end = text.ceil_char_boundary(note.underline.range.end);
        if end > done || done == 0 {
            let line_end = near_line_end(text, end);
            indent = near_indent(text, end);
            if line_end > done {
                doc.push(block.slice(done..line_end));
            }
            done = line_end + usize::from(text[line_end..].starts_with('\n'));
        }
        for line in note.lines {
            doc.item(indent, line);
        }
        if first == Some(note.underline.range) {
            doc.home = Home::Block(doc.blocks.len() - 1);
        }
    }
    if done < text.len() {
        doc.push(block.slice(done..text.len()));
    }
}

/// The end of the line that `offset` is in, or `offset` itself if that end is far off.
fn near_line_end(text: &str, offset: usize) -> usize {
    let near = &text[offset..text.floor_char_boundary(offset + NEAR_BYTES)];
    match near.find('\n') {
        Some(length) => offset + length,
        // Short by more than a character, so the text itself ends here.
        None if near.len() < NEAR_BYTES - 4 => offset + near.len(),
        None => offset,
    }
}

/// The indent of the line that `offset` is in, or 0 if that line starts far off.
fn near_indent(text: &str, offset: usize) -> usize {
    let before = &text[text.floor_char_boundary(offset.saturating_sub(NEAR_BYTES))..offset];
    match before.rsplit_once('\n') {
        Some((_, line)) => line.len() - line.trim_start_matches(' ').len(),
        None => 0,
    }
}
