//! Finding the next failure, or the next match of a search. Both go through every attempt of the
//! run in the order of the agent tree, starting after the selected one. The pattern itself is kept
//! in the `Scene`, because every document highlights it.

use regex::{Regex, RegexBuilder};

use crate::gate::Outcome;
use crate::run::{Check, Status, TaskId, TaskState};
use crate::tui::base::{
    ActionError, ActionResult, AgentRow, Areas, Doc, OutputView, Pane, Scene, Scroll, ViewedRun,
    Viewport,
};
use crate::tui::dialogs::LinePrompt;
use crate::tui::{agents, outcome, output};

/// A task, and one of its attempts if it has made any.
type Visit = (TaskId, Option<usize>);

pub fn prompt() -> LinePrompt {
    LinePrompt::new("search", "")
}

/// The pattern for `words`. It minds case only if they have a capital in them.
pub fn pattern(words: &str) -> Option<Regex> {
    if words.is_empty() {
        return None;
    }
    RegexBuilder::new(&regex::escape(words))
        .case_insensitive(!words.contains(char::is_uppercase))
        .build()
        .ok()
}

/// Goes to the next match in Final if that has the focus, and else in Output.
pub fn next_match(scene: &mut Scene, areas: &Areas, forward: bool) -> ActionResult {
    let Some(pattern) = scene.search.clone() else {
        return Ok(());
    };
    if scene.screen.focus == Pane::Final {
        let found = Viewport::new(&outcome::doc(scene), areas.content(Pane::Final)).find_round(
            &pattern,
            scene.screen.final_scroll,
            forward,
        );
        scene.screen.final_scroll = found.ok_or(ActionError::NoMatch)?;
        return Ok(());
    }
    let area = areas.content(Pane::Output);
    let find = |doc: Doc<'_>, from| Viewport::new(&doc, area).find(&pattern, from, forward);
    if let Some(found) = find(output::selected_doc(scene), scene.screen.output_scroll) {
        scene.screen.output_scroll = found;
        return Ok(());
    }
    for (task, attempt) in visits(&scene.viewed, forward) {
        let row = AgentRow::Task(task);
        if let Some(found) = find(output::doc_of(scene, row, attempt), Scroll::Home) {
            scene.show(row, attempt);
            scene.screen.output_scroll = found;
            return Ok(());
        }
    }
    // An agent without a task is not among the visits, so its search goes round here.
    let found = find(output::selected_doc(scene), Scroll::Home);
    scene.screen.output_scroll = found.ok_or(ActionError::NoMatch)?;
    Ok(())
}

pub fn next_failure(scene: &mut Scene, forward: bool) -> ActionResult {
    let (task, attempt) = visits(&scene.viewed, forward)
        .into_iter()
        .find(|visit| is_failure(&scene.viewed, *visit))
        .ok_or(ActionError::NoFailure)?;
    scene.show(AgentRow::Task(task), attempt);
    scene.screen.view = OutputView::Answer;
    Ok(())
}

fn is_failure(viewed: &ViewedRun, (task, attempt): Visit) -> bool {
    let run = &viewed.run;
    let task = &run.tasks[task];
    let is_last = attempt == task.attempts.len().checked_sub(1);
    if is_last && task.error.is_some() && task.state != TaskState::Skipped {
        return true;
    }
    let Some(index) = attempt else { return false };
    let objects = |check: &Check| {
        check
            .outcome()
            .is_some_and(|outcome| outcome != Outcome::Pass)
    };
    run.attempt_status(task, index)
        .is_some_and(|status| status != Status::Passed)
        || viewed
            .today(&task.attempts[index])
            .is_some_and(|shape| !shape.is_valid())
        || (task.delivered == attempt && run.reviews_of(task).any(objects))
}

/// Every attempt of the run in the tree's order, from the one after the selected one round to it.
fn visits(viewed: &ViewedRun, forward: bool) -> Vec<Visit> {
    let mut visits = Vec::new();
    for branch in agents::branches(&viewed.run) {
        let AgentRow::Task(task) = branch.row else {
            continue;
        };
        match viewed.run.tasks[task].attempts.len() {
            0 => visits.push((task, None)),
            attempts => visits.extend((0..attempts).map(|index| (task, Some(index)))),
        }
    }
    if !forward {
        visits.reverse();
    }
    let selection = viewed.selection();
    let is_selected = |(task, attempt): &Visit| (AgentRow::Task(*task), *attempt) == selection;
    if let Some(selected) = visits.iter().position(is_selected) {
        visits.rotate_left(selected + 1);
    }
    visits
}
