//! A check's verdict, in one line and in full.

use super::exchange::{add_call, add_tool};
use super::resolved::add_binding;
use crate::gate::{BindingMode, Outcome, Trigger, wording};
use crate::run::{Cause, Check, Step};
use crate::text::shorten;
use crate::tui::state::App;
use crate::tui::text::{Block, Doc, Styled, Tone};

pub fn check_mark(app: &App, check: &Check) -> Styled {
    match check.outcome() {
        Some(outcome) => Styled::new(outcome.mark(), outcome),
        None if check.gave_data => Styled::new("→", Tone::Dim),
        None if check.span.is_open() => Styled::new(app.spinner(), Tone::Accent),
        None => Styled::new("■", Tone::Dim),
    }
}

fn outcome_words(check: &Check) -> Styled {
    match check.outcome() {
        Some(Outcome::Unrecognised) => {
            Styled::new("unrecognised: the check is not running", Tone::Doubt)
        }
        Some(Outcome::Error) => Styled::new("the check could not run", Tone::Doubt),
        Some(outcome) => Styled::new(outcome.name(), outcome),
        None if check.gave_data => Styled::new("gave data to the next part", Tone::Dim),
        None if check.span.is_open() => Styled::new("judging", Tone::Dim),
        None => Styled::new("cut short", Tone::Dim),
    }
}

pub fn add_verdict_line<'a>(doc: &mut Doc<'a>, app: &'a App, check: &'a Check) {
    let run = &app.shown.run;
    let binding = run.binding_of(check);
    let mut line = check_mark(app, check).with(format!(" {}", check.start.skill), Tone::Plain);
    if binding.trigger != Trigger::PostOutput {
        line.push(format!(" at {}", binding.trigger), Tone::Dim);
    }
    line.push(
        if binding.mode == BindingMode::Advisory {
            " (advisory)"
        } else {
            ""
        },
        Tone::Dim,
    );
    if !check.outcome().is_some_and(Outcome::is_usable) {
        line = line.with(" · ", Tone::Dim).then(&outcome_words(check));
    }
    match &check.verdict {
        Some(verdict) if verdict.outcome != Outcome::Pass => doc.item(
            0,
            line.with(
                format!(": {}", shorten(&verdict.reasoning, 2000)),
                verdict.outcome,
            ),
        ),
        _ => doc.item(0, line),
    }
    if let Some(Step::Call(call)) = check.steps.last().filter(|_| check.span.is_open()) {
        let call = &run.calls[*call];
        match super::exchange::call_state(app, call).filter(|_| call.retrying().is_some()) {
            Some(countdown) => doc.item(2, countdown),
            None => doc.push(Block::new(&call.reply.text, Tone::Dim).indented(2)),
        }
    }
}

pub fn doc<'a>(app: &'a App, check: &'a Check) -> Doc<'a> {
    let run = &app.shown.run;
    let mut doc = Doc::default();
    add_verdict(&mut doc, app, check, 0);
    if let Some(feedback) = feedback(app, check) {
        doc.heading("The feedback that the agent got");
        doc.push(feedback);
    }
    doc.heading("The binding");
    add_binding(&mut doc, app, run.binding_of(check));
    for leaf in super::leaves(run, check) {
        for step in &leaf.steps {
            match step {
                Step::Call(call) => add_call(&mut doc, app, &run.calls[*call]),
                Step::Tool(tool) => add_tool(&mut doc, app, &run.tools[*tool]),
                Step::Check(_) => {}
            }
        }
    }
    doc
}

fn add_verdict<'a>(doc: &mut Doc<'a>, app: &'a App, check: &'a Check, indent: usize) {
    let confidence = check
        .verdict
        .as_ref()
        .and_then(|verdict| verdict.confidence)
        .map(|value| format!(" · confidence {value}"));
    let title = check_mark(app, check)
        .with(format!(" {} ", check.start.skill), Tone::Strong)
        .then(&outcome_words(check));
    doc.item(
        indent,
        title.with(confidence.unwrap_or_default(), Tone::Dim),
    );
    let parts: Vec<_> = app.shown.run.checks_in(&check.steps).collect();
    if let Some(verdict) = check.verdict.as_ref().filter(|_| parts.is_empty()) {
        doc.push(Block::new(&verdict.reasoning, Tone::Plain).indented(indent + 2));
        for item in verdict.items.iter().take(200) {
            let issue = item
                .issue
                .as_ref()
                .map(|issue| format!(": {issue}"))
                .unwrap_or_default();
            doc.item(
                indent + 2,
                Styled::new("- ", Tone::Dim)
                    .with(&item.text, Tone::Warn)
                    .with(issue, Tone::Plain),
            );
        }
    }
    parts
        .into_iter()
        .for_each(|part| add_verdict(doc, app, part, indent + 2));
}

fn feedback<'a>(app: &'a App, check: &'a Check) -> Option<Block<'a>> {
    let run = &app.shown.run;
    let (binding, task) = (run.binding_of(check), &run.tasks[check.start.owner.task]);
    let verdict = check
        .verdict
        .as_ref()
        .filter(|verdict| verdict.outcome.is_failure() && binding.mode == BindingMode::Required)?;
    if binding.trigger.judges_tasks() {
        let earlier = task
            .checks
            .iter()
            .map(|other| &run.checks[*other])
            .filter(|other| other.start.check < check.start.check);
        let spent = earlier
            .filter(|other| {
                other.start.binding == check.start.binding
                    && other.outcome().is_some_and(Outcome::is_failure)
            })
            .count();
        let told = || {
            wording::feedback(
                binding.trigger,
                [(binding.skill.as_str(), verdict)].into_iter(),
            )
        };
        return (spent < binding.max_retries as usize && check.start.owner.for_check.is_none())
            .then(|| Styled::new(told(), Tone::Plain).into());
    }
    let next = task
        .attempts
        .get(check.start.owner.attempt? + 1)
        .filter(|next| matches!(next.cause, Cause::Revision { .. }))?;
    Some(Block::new(next.feedback.as_ref()?, Tone::Plain))
}
