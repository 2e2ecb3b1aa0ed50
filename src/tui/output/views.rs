//! The document that each view of an attempt shows.

use super::agent::add_agent;
use super::answer::{add_answer, add_error};
use super::diff::add_diff;
use crate::report::tree::{CheckNode, RunNode, TaskNode};
use crate::run::{Attempt, Status, Task, TaskState};
use crate::tui::base::{AgentRow, Doc, Home, Ink, JsonText, OutputView, Scene, ViewedRun};
use crate::tui::{calls, gates};

pub fn selected_doc(scene: &Scene) -> Doc<'_> {
    doc_of(scene, scene.viewed.row(), scene.viewed.attempt_index())
}

pub fn doc_of(scene: &Scene, row: AgentRow, attempt: Option<usize>) -> Doc<'_> {
    let run = &scene.viewed.run;
    let mut doc = Doc::default();
    let task = match row {
        AgentRow::Task(task) => &run.tasks[task],
        AgentRow::Agent(index) => {
            if let Some(agent) = run.header.snapshot.agents.get(index) {
                add_agent(&mut doc, scene, agent);
            }
            return doc;
        }
    };
    match (scene.screen.view, attempt) {
        (OutputView::Scope, _) => add_task_and_scope(&mut doc, scene, task),
        (_, None) => add_unstarted(&mut doc, scene, task),
        (OutputView::Answer | OutputView::Raw, Some(index)) => {
            add_answer(&mut doc, scene, task, index)
        }
        (OutputView::Diff, Some(index)) => add_diff(&mut doc, scene, task, index),
        (OutputView::Request, Some(index)) => {
            if let Some(call) = run.latest_call(&task.attempts[index]) {
                calls::add_call(&mut doc, scene, call);
            }
        }
        (OutputView::Tools, Some(index)) => add_tools(&mut doc, scene, &task.attempts[..=index]),
        (OutputView::Reasoning, Some(index)) => {
            add_reasoning(&mut doc, scene, &task.attempts[index])
        }
    }
    doc
}

fn instruction_heading(task: &Task) -> &'static str {
    match task.start.parent {
        Some(_) => "Task",
        None => "Input",
    }
}

fn add_task_and_scope<'a>(doc: &mut Doc<'a>, scene: &'a Scene, task: &'a Task) {
    let ViewedRun { run, cache, .. } = &scene.viewed;
    doc.heading(instruction_heading(task));
    doc.push(cache.json_or_text(
        JsonText::Instruction(task.start.task),
        &task.start.instruction,
    ));
    doc.heading("Scope");
    match RunNode::new(run).scope().map(|scope| scope.as_str()) {
        Some(scope) => doc.push(cache.json_or_text(JsonText::Whole(scope.to_owned()), scope)),
        None => doc.text("No coordinator has written one.", Ink::Dim),
    }
    doc.heading("Agent");
    if let Some(agent) = run.header.snapshot.agent(&task.start.agent) {
        add_agent(doc, scene, agent);
    }
}

fn add_unstarted<'a>(doc: &mut Doc<'a>, scene: &'a Scene, task: &'a Task) {
    let run = &scene.viewed.run;
    if task.state == TaskState::Waiting {
        let node = TaskNode::new(run, task);
        doc.say(
            format!("{} {}", node.long_state().mark, node.waiting_for().as_str()),
            Ink::Dim,
        );
    }
    doc.heading(instruction_heading(task));
    doc.text(&task.start.instruction, Ink::Plain);
    doc.gap();
    for check in &task.checks {
        gates::add_verdict_line(doc, scene, CheckNode::new(run, &run.checks[*check]));
    }
    if task.state != TaskState::Ended(Status::Rejected) {
        add_error(doc, task);
    }
}

/// An attempt goes on from those before it, so their calls are its too.
fn add_tools<'a>(doc: &mut Doc<'a>, scene: &'a Scene, attempts: &'a [Attempt]) {
    for attempt in attempts {
        for tool in scene.viewed.run.tools_in(&attempt.steps) {
            calls::add_tool(doc, scene, tool);
        }
    }
    if doc.blocks.is_empty() {
        doc.text("It had called no tool by this attempt.", Ink::Dim);
    }
}

fn add_reasoning<'a>(doc: &mut Doc<'a>, scene: &'a Scene, attempt: &'a Attempt) {
    let calls = scene.viewed.run.calls_in(&attempt.steps);
    for call in calls {
        for reasoning in call.reasoning() {
            doc.gap();
            doc.text(reasoning, Ink::Plain);
            doc.home = if call.span.is_open() {
                Home::Tail
            } else {
                Home::Top
            };
        }
    }
    if doc.blocks.is_empty() {
        doc.text("The model showed no reasoning.", Ink::Dim);
    }
}
