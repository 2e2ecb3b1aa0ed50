//! The Output pane: its tabs, and which view of an attempt it shows.

use std::rc::Rc;

use super::exchange::{add_call, add_tool};
use super::resolved::{add_agent, add_scope};
use super::verdicts::add_verdict_line;
use super::{agents, answer, gates, json_or_text, opens_as_json};
use crate::report::{Piece, Tag, word_diff};
use crate::run::{Attempt, CallId, Status, Task, TaskState};
use crate::tui::state::{App, JsonText, Node, Shown, View};
use crate::tui::text::{Block, Doc, Home, Styled, Tone};

/// More tabs than this scroll with the selected one.
const MOST_TABS: usize = 7;

pub fn doc(app: &App, node: Node, attempt: Option<usize>) -> Doc<'_> {
    let run = &app.shown.run;
    let mut doc = Doc::default();
    let task = match node {
        Node::Task(task) => &run.tasks[task],
        Node::Agent(index) => {
            if let Some(agent) = run.header.snapshot.agents.get(index) {
                add_agent(&mut doc, app, agent);
            }
            return doc;
        }
    };
    match (app.screen.view, attempt) {
        (View::Scope, _) => {
            doc.heading(if task.start.parent.is_some() {
                "Task"
            } else {
                "Input"
            });
            doc.push(json_or_text(
                app,
                JsonText::Instruction(task.start.task),
                &task.start.instruction,
            ));
            add_scope(&mut doc, app);
            doc.heading("Agent");
            if let Some(agent) = run.header.snapshot.agent(&task.start.agent) {
                add_agent(&mut doc, app, agent);
            }
        }
        (_, None) => add_unstarted(&mut doc, app, task),
        (View::Answer, Some(index)) => doc = answer::doc(app, task, index, false),
        (View::Raw, Some(index)) => doc = answer::doc(app, task, index, true),
        (View::Diff, Some(index)) => add_diff(&mut doc, app, task, index),
        (View::Request, Some(index)) => {
            if let Some(call) = run.latest_call(&task.attempts[index]) {
                add_call(&mut doc, app, call);
            }
        }
        (View::Tools, Some(index)) => add_tools(&mut doc, app, &task.attempts[..=index]),
        (View::Reasoning, Some(index)) => add_reasoning(&mut doc, app, &task.attempts[index]),
    }
    doc
}

fn add_unstarted<'a>(doc: &mut Doc<'a>, app: &'a App, task: &'a Task) {
    if task.state == TaskState::Waiting {
        doc.say(
            format!("○ {}", agents::waiting_for(&app.shown.run, task)),
            Tone::Dim,
        );
    }
    doc.heading(if task.start.parent.is_some() {
        "Task"
    } else {
        "Input"
    });
    doc.text(&task.start.instruction, Tone::Plain);
    doc.gap();
    task.checks
        .iter()
        .for_each(|check| add_verdict_line(doc, app, &app.shown.run.checks[*check]));
    if task.state != TaskState::Ended(Status::Rejected) {
        answer::add_ending(doc, task);
    }
}

/// An attempt goes on from those before it, so their calls are its too.
fn add_tools<'a>(doc: &mut Doc<'a>, app: &'a App, attempts: &'a [Attempt]) {
    for tool in attempts
        .iter()
        .flat_map(|attempt| app.shown.run.tools_in(&attempt.steps))
    {
        add_tool(doc, app, tool);
    }
    if doc.blocks.is_empty() {
        doc.text("It had called no tool by this attempt.", Tone::Dim);
    }
}

fn add_reasoning<'a>(doc: &mut Doc<'a>, app: &'a App, attempt: &'a Attempt) {
    let calls = app.shown.run.calls_in(&attempt.steps);
    for call in calls {
        for reasoning in call.reasoning() {
            doc.gap();
            doc.text(reasoning, Tone::Plain);
            doc.home = if call.span.is_open() {
                Home::Tail
            } else {
                Home::Top
            };
        }
    }
    if doc.blocks.is_empty() {
        doc.text("The model showed no reasoning.", Tone::Dim);
    }
}

fn add_diff(doc: &mut Doc<'_>, app: &App, task: &Task, index: usize) {
    let earlier = task.attempts[..index]
        .iter()
        .rposition(|attempt| attempt.answer.is_some());
    let (Some(earlier), Some(new)) = (earlier, task.attempts[index].answer) else {
        return doc.say(
            if index == 0 {
                "This is the first attempt."
            } else {
                "There are not two answers to compare yet."
            },
            Tone::Dim,
        );
    };
    let old = task.attempts[earlier].answer.unwrap_or(new);
    let legend = Styled::new(
        format!("attempt {} → {}  ", earlier + 1, index + 1),
        Tone::Dim,
    );
    doc.push(
        legend
            .with("[-removed-]", Tone::Removed)
            .with(" ", Tone::Plain)
            .with("{+added+}", Tone::Added),
    );
    let diff = app.shown.memo.diffs.get((old, new), || {
        let (old, new) = (laid_out(app, old), laid_out(app, new));
        let mut diff = Styled::default();
        for Piece { tag, text } in word_diff(old.text(), new.text()) {
            match tag {
                Tag::Same => diff.push(text, Tone::Plain),
                Tag::Removed => diff.push(format!("[-{text}-]"), Tone::Removed),
                Tag::Added => diff.push(format!("{{+{text}+}}"), Tone::Added),
            }
        }
        Rc::new(diff)
    });
    doc.push(Block::from(diff).hanging(2));
}

fn laid_out(app: &App, call: CallId) -> Block<'_> {
    let call = &app.shown.run.calls[call];
    let (text, start) = (call.text(), call.reply.text.len() - call.text().len());
    let name = JsonText::Reply {
        call: call.start.call,
        exchange: call.exchanges.len(),
        start,
    };
    match text.contains('{') || opens_as_json(text) {
        true => app.shown.memo.pretty(name, text).styled().into(),
        false => Block::new(text, Tone::Plain),
    }
}

/// The pane's title in pieces, each with the attempt that a click on it selects.
pub fn title(app: &App, node: Node, selected: Option<usize>) -> super::titles::Title {
    let run = &app.shown.run;
    let task = match node {
        Node::Task(task) => &run.tasks[task],
        Node::Agent(index) => {
            return vec![(
                Styled::new(
                    run.header
                        .snapshot
                        .agents
                        .get(index)
                        .map_or("Output", |agent| &agent.id),
                    Tone::Strong,
                ),
                None,
            )];
        }
    };
    let first = selected
        .unwrap_or(0)
        .saturating_sub(MOST_TABS / 2)
        .min(task.attempts.len().saturating_sub(MOST_TABS));
    let tabs = (first..task.attempts.len()).take(MOST_TABS).map(|index| {
        let (open, close) = if Some(index) == selected {
            ("[", "]")
        } else {
            (" ", " ")
        };
        let number = Styled::new(
            (index + 1).to_string(),
            if Some(index) == selected {
                Tone::Strong
            } else {
                Tone::Dim
            },
        );
        (
            Styled::new(open, Tone::Strong)
                .then(&attempt_mark(app, task, index))
                .then(&number)
                .with(close, Tone::Strong),
            Some(index),
        )
    });
    let name = Styled::new(agents::name(task).text(), Tone::Strong)
        .with(if task.attempts.is_empty() { "" } else { " " }, Tone::Plain);
    [(name, None)].into_iter().chain(tabs).collect()
}

fn attempt_mark(app: &App, task: &Task, index: usize) -> Styled {
    let (run, attempt) = (&app.shown.run, &task.attempts[index]);
    let recorded = match (run.attempt_status(task, index), task.state) {
        (Some(status), _) => agents::status_mark(status, run.checked(task)),
        (None, _) if index + 1 < task.attempts.len() => Styled::new("↩", Tone::Dim),
        (None, TaskState::Ended(status)) if task.delivered.is_none() => {
            Styled::new(status.mark(), status)
        }
        (None, TaskState::Ended(_)) => Styled::new("!", Tone::Bad),
        (None, _) => Styled::new(app.spinner(), Tone::Accent),
    };
    let was_valid = attempt.shape.as_ref().is_none_or(|shape| shape.is_valid());
    match app
        .shown
        .today(attempt)
        .filter(|today| today.is_valid() != was_valid)
    {
        Some(today) => recorded
            .with("→", Tone::Dim)
            .then(&gates::shape_mark(today)),
        None => recorded,
    }
}

/// The tasks to tile: those at work, or else the selected one's siblings or children.
pub fn tiles(shown: &Shown) -> Vec<&Task> {
    let run = &shown.run;
    let active: Vec<&Task> = shown.active_tasks().collect();
    let family = shown
        .task()
        .map(|task| task.start.parent.map_or(task, |parent| &run.tasks[parent]));
    match family.filter(|_| {
        active.len() < 2
            && !(shown.is_live() && shown.task().is_some_and(|task| task.start.parent.is_none()))
    }) {
        Some(family) => family
            .children
            .iter()
            .map(|child| &run.tasks[*child])
            .collect(),
        None => active,
    }
}

pub fn view_name(view: View) -> &'static str {
    match view {
        View::Answer => "",
        View::Raw => "raw reply",
        View::Diff => "diff",
        View::Request => "request",
        View::Tools => "tool calls",
        View::Reasoning => "reasoning",
        View::Scope => "task and scope",
    }
}
