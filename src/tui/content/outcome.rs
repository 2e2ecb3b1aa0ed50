//! The Final pane: the status, and the answer with its annotation.

use crate::gate::annotation;
use crate::run::{Status, Summary};
use crate::tui::keys::{Action, key_of};
use crate::tui::state::{App, Feed};
use crate::tui::text::{Block, Doc, Home, Styled, Tone};

pub fn doc(app: &App) -> Doc<'_> {
    let run = &app.shown.run;
    let mut doc = Doc::default();
    match &run.summary {
        Some(summary) => add_summary(&mut doc, app, summary),
        None if app.shown.feed == Feed::Preview => add_welcome(&mut doc, app),
        None => {
            doc.push(
                Block::from(
                    Styled::new("input  ", Tone::Dim)
                        .with(super::brief(&run.header.input), Tone::Plain),
                )
                .hanging(7),
            );
            add_warnings(&mut doc, &run.warnings);
        }
    }
    doc
}

fn add_welcome(doc: &mut Doc<'_>, app: &App) {
    let Some(project) = &app.project else { return };
    let Some(topology) = project.topology(&app.shown.run.header.topology) else {
        let advice = match project.workspace.topologies.is_empty() {
            true => {
                "There is no topology here yet. `gatewatch init` writes a workspace, and `gatewatch new topology NAME` adds to one."
            }
            false => "This topology does not resolve. Mend its errors, and it appears here.",
        };
        return doc.text(advice, Tone::Dim);
    };
    if !topology.description.is_empty() {
        doc.say(
            project.session.redactor().text(topology.description.trim()),
            Tone::Plain,
        );
    }
    doc.say(
        format!(
            "Not run yet. {} runs it, and {} shows another topology.",
            key_of(Action::Run),
            key_of(Action::PickTopology)
        ),
        Tone::Dim,
    );
    topology
        .blockers
        .iter()
        .for_each(|blocker| doc.item(0, Styled::new(format!("! {}", blocker.message), Tone::Warn)));
}

fn add_summary<'a>(doc: &mut Doc<'a>, app: &'a App, summary: &'a Summary) {
    let status = summary.status;
    let meaning = match status {
        Status::Passed if !summary.checked => "nothing was checked",
        Status::Passed if app.shown.run.is_direct_check() => {
            "this one reply passes today's checks; nothing else ran"
        }
        Status::Passed if app.shown.breaks_anywhere_today() => {
            "an answer that passed then breaks today's schema"
        }
        Status::Passed => "every required check passed",
        Status::Failed => "the run could not finish",
        Status::Rejected => "a pre_input check refused the input",
        Status::Flagged => "a required check still fails",
        Status::Unverified => "a required check gave no usable verdict",
        Status::Invalid => "the answer never met its output_schema",
        Status::Cancelled => "stopped by the user",
        Status::Interrupted => "",
    };
    doc.item(
        0,
        super::chrome::status(app)
            .with(if meaning.is_empty() { "" } else { ": " }, Tone::Dim)
            .with(meaning, Tone::Dim),
    );
    if let Some(output) = &summary.output {
        doc.text(output, Tone::Plain);
    }
    if let Some(error) = &summary.error {
        doc.text(error, Tone::Bad);
    }
    let flags = annotation(&summary.flags).filter(|_| status != Status::Rejected);
    if let Some(flags) = &flags {
        doc.text("---", Tone::Dim);
        doc.push(Block::from(Styled::new(flags, status)).hanging(2));
        doc.home = Home::Block(doc.blocks.len() - 1);
    }
    if status == Status::Invalid {
        doc.say(
            format!(
                "{} lets you type the reply yourself, and {} asks again.",
                key_of(Action::TypeReply),
                key_of(Action::Fork)
            ),
            Tone::Dim,
        );
    }
    add_warnings(doc, &summary.warnings);
    if summary.output.is_some() && status != Status::Rejected && !summary.never_fired.is_empty() {
        doc.say(
            format!("never fired: {}", summary.never_fired.join(", ")),
            Tone::Dim,
        );
    }
}

fn add_warnings(doc: &mut Doc<'_>, warnings: &[String]) {
    for warning in warnings {
        doc.item(
            0,
            Styled::new("warning: ", Tone::Warn).with(warning, Tone::Plain),
        );
        if matches!(doc.home, Home::Top) {
            doc.home = Home::Block(doc.blocks.len() - 1);
        }
    }
}
