//! What the keys do in the Output pane.

use ratatui::layout::Rect;

use super::tiles::Tiling;
use super::views::selected_doc;
use crate::location::Location;
use crate::model::SCRIPTED;
use crate::run::CheckId;
use crate::tui::base::{
    ActionError, ActionResult, AgentRow, Motion, OutputView, Pane, Scene, Scroll, ViewedRun, around,
};
use crate::workspace::Topology;

pub fn step_attempt(scene: &mut Scene, by: isize) {
    let Some((task, attempt)) = scene.viewed.attempt() else {
        return;
    };
    let attempt = attempt
        .saturating_add_signed(by)
        .min(task.attempts.len() - 1);
    // The usual attempt is not pinned, so that the view moves on when the task makes another.
    let pinned = if ViewedRun::usual_attempt(task) == Some(attempt) {
        None
    } else {
        Some(attempt)
    };
    scene.show(scene.viewed.row(), pinned);
}

pub fn toggle_view(scene: &mut Scene, view: OutputView) -> ActionResult {
    if scene.viewed.task().is_none() {
        return Err(ActionError::NoTask);
    }
    let screen = &mut scene.screen;
    screen.view = if screen.view == view {
        OutputView::Answer
    } else {
        view
    };
    screen.output_scroll = Scroll::Home;
    // The arrows should scroll a long view, so it takes the focus.
    let is_long = matches!(
        screen.view,
        OutputView::Request | OutputView::Tools | OutputView::Reasoning | OutputView::Scope
    );
    if is_long || screen.zoomed {
        screen.focus = Pane::Output;
    }
    Ok(())
}

/// Scrolls the pane, whose content is in `area`, or the selected one of its tiles.
pub fn scroll(scene: &mut Scene, area: Rect, motion: Motion) {
    let area = match Tiling::of(scene, around(area)) {
        Some(tiling) => tiling.content_area(),
        None => area,
    };
    let scroll = motion.scroll(scene.screen.output_scroll, &selected_doc(scene), area);
    // Whoever scrolls up is reading, and would lose their place if the view moved on.
    if scroll != Scroll::Tail && scene.viewed.is_live() {
        let (row, attempt) = scene.viewed.selection();
        scene.viewed.pick(row, attempt);
    }
    scene.screen.output_scroll = scroll;
}

/// The checks that judged the selected attempt.
pub fn selected_checks(viewed: &ViewedRun) -> Vec<CheckId> {
    let Some((task, attempt)) = viewed.attempt() else {
        return Vec::new();
    };
    let checks = viewed.run.verdicts_on(&task.attempts[attempt]);
    checks.map(|check| check.start.check).collect()
}

/// The text behind the view, without our layout and marks, if there is one such text.
pub fn exact_text(scene: &Scene) -> Option<&str> {
    let run = &scene.viewed.run;
    let (task, attempt) = scene.viewed.attempt()?;
    let attempt = &task.attempts[attempt];
    match scene.screen.view {
        OutputView::Answer => run.answer(attempt),
        OutputView::Raw => run.reply(attempt),
        OutputView::Request => Some(&run.latest_call(attempt)?.exchanges.last()?.request.body),
        _ => None,
    }
}

/// The script behind a raw reply, the rule that the attempt breaks, or else the agent's prompt.
pub fn file_to_edit(scene: &Scene) -> Option<Location> {
    let viewed = &scene.viewed;
    let snapshot = &viewed.run.header.snapshot;
    let agent = match viewed.row() {
        AgentRow::Task(task) => snapshot.agent(&viewed.run.tasks[task].start.agent)?,
        AgentRow::Agent(index) => snapshot.agents.get(index)?,
    };
    if scene.screen.view == OutputView::Raw && agent.provider == SCRIPTED {
        return scripted_replies(scene.topology()?, &agent.id);
    }
    if scene.screen.view != OutputView::Request
        && let Some((task, attempt)) = viewed.attempt()
        && let Some(shape) = viewed.shape(&task.attempts[attempt])
        && let Some(rule) = shape.errors.iter().find_map(|error| error.rule.as_ref())
    {
        return Some(rule.location.clone());
    }
    Some(agent.prompt_location.clone())
}

fn scripted_replies(topology: &Topology, agent: &str) -> Option<Location> {
    let script = topology
        .files
        .iter()
        .find(|file| file.path.starts_with("replies/"))?;
    let key = format!("{agent}:");
    let line = script.text.lines().position(|line| line.starts_with(&key));
    Some(Location {
        file: script.path.clone(),
        line: line.unwrap_or(0) + 1,
        column: 1,
    })
}
