//! A check's verdict, in one line and in full.

use super::bindings::{ProvenBindings, add_binding};
use crate::gate::{Outcome, Trigger};
use crate::report::tree::{CheckNode, Label, Meaning};
use crate::run::{CheckId, Step};
use crate::text::shorten;
use crate::tui::base::{Block, Doc, Ink, Scene, Styled, live_mark};
use crate::tui::calls;

const MOST_CLAIMS: usize = 200;

pub fn add_verdict_line<'a>(doc: &mut Doc<'a>, scene: &'a Scene, check: CheckNode<'a>) {
    let state = check.long_state();
    let mut line = live_mark(scene, state);
    line.push(format!(" {}", check.skill().as_str()), Ink::Plain);
    if check.trigger() != Trigger::PostOutput {
        line.push(format!(" at {}", check.trigger()), Ink::Dim);
    }
    line.push(check.mode_suffix(), Ink::Dim);
    if !check.record.outcome().is_some_and(Outcome::is_usable) {
        line.push(" · ", Ink::Dim);
        line.append(&words_of(state));
    }
    if let Some(complaint) = check.verdict().and_then(|verdict| verdict.complaint()) {
        line.push(
            format!(": {}", shorten(complaint.as_str(), 2000)),
            state.meaning,
        );
    }
    doc.item(0, line);
    if check.record.span.is_open()
        && let Some(Step::Call(call)) = check.record.steps.last()
    {
        let call = &scene.viewed.run.calls[*call];
        match calls::waiting_line(scene, call) {
            Some(countdown) if call.retrying().is_some() => doc.item(2, countdown),
            _ => doc.push(Block::new(&call.reply.text, Ink::Dim).indented(2)),
        }
    }
}

/// Everything about a check: its verdict, what came of it, its binding, and the calls that it made.
pub fn check_doc<'a>(scene: &'a Scene, proven: &ProvenBindings, check: CheckId) -> Doc<'a> {
    let run = &scene.viewed.run;
    let check = CheckNode::new(run, &run.checks[check]);
    let mut doc = Doc::default();
    add_verdict(&mut doc, scene, check, 0);
    if let Some(feedback) = check.feedback() {
        doc.heading("The feedback that the agent got");
        doc.push(match feedback {
            Ok(text) => Block::new(text.as_str(), Ink::Plain),
            Err(missing) => Styled::new(missing.to_string(), Ink::Dim).into(),
        });
    }
    doc.heading("The binding");
    add_binding(&mut doc, scene, proven, run.binding_of(check.record));
    for leaf in check.leaves() {
        for step in &leaf.record.steps {
            match step {
                Step::Call(call) => calls::add_call(&mut doc, scene, &run.calls[*call]),
                Step::Tool(tool) => calls::add_tool(&mut doc, scene, &run.tools[*tool]),
                Step::Check(_) => {}
            }
        }
    }
    doc
}

/// The words of a check's state. The spinner beside them already draws the eye to a busy one.
fn words_of(state: Label) -> Styled {
    match state.meaning {
        Meaning::Busy => Styled::new(state.words, Ink::Dim),
        meaning => Styled::new(state.words, meaning),
    }
}

fn add_verdict<'a>(doc: &mut Doc<'a>, scene: &'a Scene, check: CheckNode<'a>, indent: usize) {
    let state = check.long_state();
    let mut title = live_mark(scene, state)
        .with(format!(" {} ", check.skill().as_str()), Ink::Strong)
        .then(&words_of(state));
    if let Some(confidence) = check.verdict().and_then(|verdict| verdict.confidence()) {
        title.push(format!(" · {confidence}"), Ink::Dim);
    }
    doc.item(indent, title);
    // A composed skill's verdict only repeats those of its parts.
    if check.parts().next().is_none()
        && let Some(verdict) = check.verdict()
    {
        doc.push(Block::new(verdict.reasoning().as_str(), Ink::Plain).indented(indent + 2));
        for claim in verdict.claims().take(MOST_CLAIMS) {
            let mut line = Styled::new("- ", Ink::Dim).with(claim.text(), Ink::Warn);
            if let Some(issue) = claim.issue() {
                line.push(format!(": {}", issue.as_str()), Ink::Plain);
            }
            doc.item(indent + 2, line);
        }
    }
    for part in check.parts() {
        add_verdict(doc, scene, part, indent + 2);
    }
}
