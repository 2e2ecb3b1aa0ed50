//! What the reader overlay shows.

use super::exchange::{add_call, add_tool};
use super::{agents, problems, resolved, verdicts};
use crate::gate::Outcome;
use crate::run::{Status, Step};
use crate::tui::keys::KEYS;
use crate::tui::state::{App, Topic};
use crate::tui::text::{Block, Doc, Styled, Tone};

pub fn title(app: &App, topic: &Topic) -> String {
    let run = &app.shown.run;
    match topic {
        Topic::Help => "Help".to_owned(),
        Topic::Checks { all, at } => {
            let check = &run.checks[all[*at]];
            let agent = agents::name(&run.tasks[check.start.owner.task]);
            format!(
                "{} on {} · {} of {}",
                run.binding_of(check).trigger,
                agent.text(),
                at + 1,
                all.len()
            )
        }
        Topic::Binding(_) => "Binding".to_owned(),
        Topic::Problem(_) => "Problem".to_owned(),
        Topic::Step(Step::Tool(_)) => "Tool call".to_owned(),
        Topic::Step(_) => "Model call".to_owned(),
        Topic::Report { title, .. } => title.clone(),
    }
}

pub fn doc<'a>(app: &'a App, topic: &'a Topic) -> Doc<'a> {
    let run = &app.shown.run;
    let mut doc = Doc::default();
    match topic {
        Topic::Help => add_help(&mut doc),
        Topic::Checks { all, at } => doc = verdicts::doc(app, &run.checks[all[*at]]),
        Topic::Binding(binding) => resolved::add_binding(&mut doc, app, binding),
        Topic::Problem(problem) => problems::add_problem(&mut doc, problem, false),
        Topic::Step(Step::Call(call)) => add_call(&mut doc, app, &run.calls[*call]),
        Topic::Step(Step::Tool(tool)) => add_tool(&mut doc, app, &run.tools[*tool]),
        Topic::Step(Step::Check(check)) => doc = verdicts::doc(app, &run.checks[*check]),
        Topic::Report { text, .. } => doc.push(Block::from(text.clone()).hanging(2)),
    }
    doc
}

fn add_help(doc: &mut Doc<'_>) {
    const COLUMN: usize = 17;
    let mut entry = |heading: Option<&str>, name: Styled, meaning: &str| {
        if let Some(heading) = heading {
            doc.heading(heading);
        }
        let padding = " ".repeat(COLUMN.saturating_sub(name.width()));
        doc.push(
            Block::from(name.with(padding, Tone::Plain).with(meaning, Tone::Plain))
                .indented(1)
                .hanging(COLUMN),
        );
    };
    for (group, keys) in KEYS {
        for (index, key) in keys.iter().enumerate() {
            entry(
                (index == 0).then_some(group),
                Styled::new(key.names().collect::<Vec<_>>().join(" "), Tone::Accent),
                key.help,
            );
        }
    }
    let status = |status: Status| Styled::new(status.mark(), status);
    let marks = [
        (status(Status::Passed), "Passed"),
        (
            status(Status::Invalid),
            "A reply does not meet its schema, or a check objects",
        ),
        (
            status(Status::Flagged),
            "Flagged: a required check fails on this answer",
        ),
        (
            Styled::new(Outcome::Unrecognised.mark(), Outcome::Unrecognised),
            "Unverified: no usable verdict, which is not a pass",
        ),
        (status(Status::Failed), "An error: it could not run"),
        (status(Status::Rejected), "The input was refused"),
        (
            agents::status_mark(Status::Passed, false),
            "An answer that no gate looked at",
        ),
        (
            Styled::new("↩ ■ –", Tone::Dim),
            "Sent back, cut short, skipped",
        ),
        (
            Styled::new("✓→✗", Tone::Dim),
            "As it ran, and with the schema as it is now",
        ),
        (
            Styled::new("shape 1/2", Tone::Dim),
            "Corrections spent on meeting the schema, of those allowed",
        ),
        (
            Styled::new("revise 1/4", Tone::Dim),
            "Revisions spent on a check's objection, of those allowed",
        ),
        (
            Styled::new("◆", Tone::Literal),
            "Proven: the check caught its canaries when they were last tried",
        ),
    ];
    for (index, (mark, meaning)) in marks.into_iter().enumerate() {
        entry((index == 0).then_some("Marks"), mark, meaning);
    }
}
