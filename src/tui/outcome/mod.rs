//! How the viewed run stands. `status` says it in a few words, for the header too, and the Final
//! pane goes on to the answer with its annotation. Before there is a run, the pane says how to
//! start one.

use ratatui::layout::Rect;

use crate::report::tree::{Label, Meaning, OutcomeNode, RunNode};
use crate::run::Status;
use crate::text::shorten;
use crate::tui::base::{
    Action, Block, Doc, Feed, Home, Ink, Motion, Scene, Styled, ViewedRun, add_marked, brief,
    key_of, live_mark,
};
use crate::tui::trace;

/// How much of a note fits beside the status. The Final pane gives a longer one in full.
const NOTE_LENGTH: usize = 36;

/// The run's status, with whatever makes it count for less today.
pub fn status(scene: &Scene) -> Styled {
    let run = RunNode::new(&scene.viewed.run);
    let mut status = Styled::default();
    if scene.viewed.feed != Feed::Preview {
        let state = run.state();
        status.push(live_mark(scene, state).text(), state.meaning);
        status.push(format!(" {}", run.state_in_capitals()), state.meaning);
    }
    let mut qualify = |words: &str, ink: Ink| {
        status.separate(" ", ink);
        status.push(words, ink);
    };
    if run.record.is_direct_check()
        && let Some(task) = run.tasks().next()
    {
        qualify(&format!("({} only)", task.agent().as_str()), Ink::Plain);
    }
    if let Some(note) = run.never_fired_note() {
        qualify(
            &format!("({})", shorten(note.as_str(), NOTE_LENGTH)),
            Ink::Warn,
        );
    }
    if scene.is_stale() {
        qualify("stale", Ink::Bad);
    } else if scene.viewed.breaks_anywhere_today() {
        qualify("✗ now", Ink::Bad);
    }
    status
}

/// `words`, and then how many of the answer's values are in no source, if any are.
pub fn with_count(scene: &Scene, mut words: Styled) -> Styled {
    if let Some(answer) = trace::final_answer(&scene.viewed.run)
        && let Some(count) = trace::unsourced_count(&scene.viewed, answer.spot)
    {
        words.separate("  ", Ink::Plain);
        words.append(&count);
    }
    words
}

/// The header has the status too, so here it gives way to the count.
pub fn caption(scene: &Scene, width: usize) -> Styled {
    if scene.viewed.run.summary.is_none() {
        return Styled::default();
    }
    let both = with_count(scene, status(scene));
    if both.width() > width && both != status(scene) {
        with_count(scene, Styled::default())
    } else {
        both
    }
}

pub fn scroll(scene: &mut Scene, area: Rect, motion: Motion) {
    let scroll = motion.scroll(scene.screen.final_scroll, &doc(scene), area);
    scene.screen.final_scroll = scroll;
}

/// The answer and its annotation, as `gatewatch run` prints them.
pub fn exact_text(scene: &Scene) -> Option<String> {
    let outcome = RunNode::new(&scene.viewed.run).outcome()?;
    Some(outcome.annotated_answer()?.into_string())
}

pub fn doc(scene: &Scene) -> Doc<'_> {
    let run = RunNode::new(&scene.viewed.run);
    let mut doc = Doc::default();
    match run.outcome() {
        Some(outcome) => add_outcome(&mut doc, scene, outcome),
        None if scene.viewed.feed == Feed::Preview => add_welcome(&mut doc, scene),
        None => {
            let input =
                Styled::new("input  ", Ink::Dim).with(brief(run.input().as_str()), Ink::Plain);
            doc.push(Block::from(input).hanging(7));
            add_warnings(&mut doc, &run.record.warnings);
        }
    }
    doc
}

fn add_welcome(doc: &mut Doc<'_>, scene: &Scene) {
    let Some(project) = &scene.project else {
        return;
    };
    let Some(topology) = scene.topology() else {
        let advice = if project.workspace.topologies.is_empty() {
            "There is no topology here yet. `gatewatch init` writes a workspace, and \
             `gatewatch new topology NAME` adds to one."
        } else {
            "This topology does not resolve. Mend its errors, and it appears here."
        };
        doc.text(advice, Ink::Dim);
        return;
    };
    if !topology.description.is_empty() {
        doc.say(
            project.session.redactor().text(topology.description.trim()),
            Ink::Plain,
        );
    }
    let advice = format!(
        "Not run yet. {} runs it, and {} shows another topology.",
        key_of(Action::Run),
        key_of(Action::PickTopology)
    );
    doc.say(advice, Ink::Dim);
    for blocker in &topology.blockers {
        doc.item(0, Styled::new(format!("! {}", blocker.message), Ink::Warn));
    }
}

fn add_outcome<'a>(doc: &mut Doc<'a>, scene: &'a Scene, outcome: OutcomeNode<'a>) {
    let mut headline = status(scene);
    if let Some(explanation) = explanation(&scene.viewed, outcome) {
        headline.push(format!(": {explanation}"), Ink::Dim);
    }
    doc.item(0, headline);
    if let Some(answer) = outcome.answer() {
        let mut block = Block::new(answer.as_str(), Ink::Plain);
        let mut notes = Vec::new();
        if let Some(shown) = trace::final_answer(&scene.viewed.run) {
            trace::mark_values(&scene.viewed, shown, &mut block, &mut notes);
        }
        add_marked(doc, block, notes);
    }
    if let Some(error) = outcome.error() {
        doc.text(error.as_str(), Ink::Bad);
    }
    if let Some(annotation) = outcome.annotation() {
        doc.text("---", Ink::Dim);
        let meaning = Label::of_status(outcome.record.status, true).meaning;
        doc.push(Block::from(Styled::new(annotation, meaning)).hanging(2));
        doc.home = Home::Block(doc.blocks.len() - 1);
    }
    if outcome.record.status == Status::Invalid {
        let advice = format!(
            "{} lets you type the reply yourself, and {} asks again.",
            key_of(Action::TypeReply),
            key_of(Action::Fork)
        );
        doc.say(advice, Ink::Dim);
    }
    add_warnings(doc, &outcome.record.warnings);
    if let Some(note) = outcome.never_fired_note()
        && note.as_str().chars().count() > NOTE_LENGTH
    {
        doc.say(note, Ink::Warn);
    }
}

/// What the status means, unless a schema edit has since taken that meaning from a pass.
fn explanation(viewed: &ViewedRun, outcome: OutcomeNode<'_>) -> Option<&'static str> {
    let is_a_full_pass = outcome.state().meaning == Meaning::Good && !viewed.run.is_direct_check();
    if is_a_full_pass && viewed.breaks_anywhere_today() {
        Some("an answer that passed then breaks today's schema")
    } else {
        RunNode::new(&viewed.run).explanation()
    }
}

fn add_warnings(doc: &mut Doc<'_>, warnings: &[String]) {
    for warning in warnings {
        doc.item(
            0,
            Styled::new(RunNode::WARNING, Ink::Warn).with(warning, Ink::Plain),
        );
        if matches!(doc.home, Home::Top) {
            doc.home = Home::Block(doc.blocks.len() - 1);
        }
    }
}
