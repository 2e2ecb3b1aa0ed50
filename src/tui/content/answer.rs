//! An attempt's answer: how it came about, its text with marks, and what each gate said.

use super::marks::{add_marked, leaves, notes, reviews_of};
use super::verdicts::add_verdict_line;
use super::{brief, exchange, opens_as_json};
use crate::gate::Trigger;
use crate::run::{Attempt, Call, Cause, ReplySource, Task};
use crate::text::counted;
use crate::tui::keys::{Action, key_of};
use crate::tui::state::{App, JsonText, View};
use crate::tui::text::{Block, Doc, Home, Styled, Tone};

/// The Tools view lists them all.
const RECENT_TOOLS: usize = 6;

pub fn doc<'a>(app: &'a App, task: &'a Task, index: usize, raw: bool) -> Doc<'a> {
    let (run, attempt) = (&app.shown.run, &task.attempts[index]);
    let mut doc = Doc::default();
    add_cause(&mut doc, attempt);
    add_tools(&mut doc, app, attempt);
    if let Some(call) = run.latest_call(attempt) {
        add_reply(&mut doc, app, (task, index), call, raw);
    }
    doc.gap();
    add_shape(&mut doc, app, attempt);
    let own = run.checks_in(&attempt.steps);
    for check in own.chain(reviews_of(run, task).filter(|_| task.delivered == Some(index))) {
        let is_on_this_text = run.binding_of(check).trigger == Trigger::PostOutput;
        if is_on_this_text || check.outcome() != Some(crate::gate::Outcome::Pass) {
            leaves(run, check)
                .into_iter()
                .for_each(|leaf| add_verdict_line(&mut doc, app, leaf));
        }
    }
    if index + 1 == task.attempts.len() {
        add_ending(&mut doc, task);
        if task.span.is_open() {
            doc.home = Home::Tail;
        }
    }
    doc
}

pub fn add_ending<'a>(doc: &mut Doc<'a>, task: &'a Task) {
    if let Some(error) = &task.error {
        doc.gap();
        doc.text(error, Tone::Bad);
        if matches!(doc.home, Home::Top) {
            doc.home = Home::Tail;
        }
    }
}

fn add_cause(doc: &mut Doc<'_>, attempt: &Attempt) {
    let cause = match attempt.cause {
        Cause::First => return,
        Cause::Correction { round, of } => format!("correction {round} of {of}"),
        Cause::Revision { round, of } => format!("revision {round} of {of}"),
        Cause::SentBack => format!(
            "sent back: {}",
            brief(attempt.feedback.as_deref().unwrap_or_default())
        ),
        Cause::Synthesis => "written by the synthesis model".to_owned(),
    };
    doc.item(0, Styled::new(format!("↳ {cause}"), Tone::Dim));
}

fn add_tools(doc: &mut Doc<'_>, app: &App, attempt: &Attempt) {
    let tools: Vec<_> = app.shown.run.tools_in(&attempt.steps).collect();
    let hidden = tools.len().saturating_sub(RECENT_TOOLS);
    if hidden > 0 {
        doc.say(
            format!(
                "… {}; {} shows them",
                counted(hidden, "earlier tool call"),
                key_of(Action::Show(View::Tools))
            ),
            Tone::Dim,
        );
    }
    for tool in &tools[hidden..] {
        let error = tool
            .end
            .as_ref()
            .and_then(|end| end.error.as_deref())
            .map(|error| format!(" {}", brief(error)));
        doc.item(
            0,
            exchange::tool_title(app, tool).with(error.unwrap_or_default(), Tone::Bad),
        );
    }
}

fn add_reply<'a>(
    doc: &mut Doc<'a>,
    app: &'a App,
    (task, index): (&Task, usize),
    call: &'a Call,
    raw: bool,
) {
    let text = if raw { &call.reply.text } else { call.text() };
    let start = call.reply.text.len() - text.len();
    if call.start.source == ReplySource::Typed {
        doc.say("↳ this reply was given, not generated", Tone::Dim);
    }
    if text.is_empty() && call.span.is_open() {
        call.reasoning()
            .for_each(|reasoning| doc.text(reasoning, Tone::Dim));
    } else if call.reasoning().next().is_some() && !raw {
        doc.say(
            format!(
                "↳ it reasoned first; {} shows how",
                key_of(Action::Show(View::Reasoning))
            ),
            Tone::Dim,
        );
    }
    if call.redacted {
        doc.say(
            "↳ a secret was taken out, so a rerun asks the model again",
            Tone::Dim,
        );
    }
    let mut notes = notes(app, task, index);
    for note in &mut notes {
        note.mark.range =
            note.mark.range.start.saturating_sub(start)..note.mark.range.end.saturating_sub(start);
    }
    let has_schema = app
        .shown
        .run
        .header
        .snapshot
        .agent(&task.start.agent)
        .is_some_and(|agent| agent.schema.is_some());
    let block = if !raw && (has_schema || opens_as_json(text)) {
        let pretty = app.shown.memo.pretty(
            JsonText::Reply {
                call: call.start.call,
                exchange: call.exchanges.len(),
                start,
            },
            text,
        );
        notes
            .iter_mut()
            .for_each(|note| note.mark.range = pretty.place(note.mark.range.clone()));
        Block::from(pretty.styled()).hanging(2)
    } else {
        Block::new(text, Tone::Plain)
    };
    add_marked(doc, block, notes);
    if let Some(state) =
        exchange::call_state(app, call).filter(|_| text.is_empty() || call.retrying().is_some())
    {
        doc.item(0, state);
    }
}

fn add_shape(doc: &mut Doc<'_>, app: &App, attempt: &Attempt) {
    let said = |shape: &crate::gate::Shape| match shape.errors.len() {
        0 => Styled::new("✓ ", Tone::Good).with("output_schema", Tone::Plain),
        errors => Styled::new("✗ ", Tone::Bad).with(
            format!("output_schema: {}", counted(errors, "error")),
            Tone::Plain,
        ),
    };
    let today = app.shown.today(attempt);
    if let Some(shape) = &attempt.shape {
        let removed: Vec<&str> = shape
            .removed
            .iter()
            .map(|packaging| packaging.name())
            .collect();
        let removed = if removed.is_empty() {
            String::new()
        } else {
            format!(", without {}", removed.join(" and "))
        };
        doc.item(
            0,
            said(shape)
                .with(if today.is_some() { " when it ran" } else { "" }, Tone::Dim)
                .with(removed, Tone::Dim),
        );
    }
    if let Some(shape) = today {
        doc.item(0, said(shape).with(" as the schema is now", Tone::Accent));
    }
}
