//! The rows of the Agents pane, and its cursor.

use super::tree::{Branch, branches};
use crate::gate::point_of_note;
use crate::report::tree::TaskNode;
use crate::run::{Run, Task, TaskId, TaskState};
use crate::tui::base::{
    AgentRow, Feed, Ink, List, ListRow, Pane, Scene, Styled, ViewedRun, live_mark,
};

/// Puts the cursor on the selected row, which other panes and the run itself also move.
pub fn settle(scene: &mut Scene) {
    let selected = scene.viewed.row();
    let index = branches(&scene.viewed.run)
        .iter()
        .position(|branch| branch.row == selected);
    scene.screen.cursor_mut(Pane::Agents).selected = index.unwrap_or(0);
}

pub fn select(scene: &mut Scene, index: usize) {
    if let Some(branch) = branches(&scene.viewed.run).get(index) {
        scene.show(branch.row, None);
    }
}

pub fn list(scene: &Scene) -> List<'_> {
    let branches = branches(&scene.viewed.run);
    List {
        length: branches.len(),
        row: Box::new(move |index| row(scene, &branches[index])),
        empty: "It does not resolve.",
    }
}

/// A task's agent, and then its own name if it has one.
pub fn name(run: &Run, task: TaskId) -> Styled {
    let task = TaskNode::new(run, &run.tasks[task]);
    let mut name = Styled::new(task.agent(), Ink::Plain);
    if let Some(own) = task.own_name() {
        name.push(format!(" {}", own.as_str()), Ink::Dim);
    }
    name
}

fn row(scene: &Scene, branch: &Branch) -> ListRow {
    let run = &scene.viewed.run;
    let mut left = Styled::new(&branch.twigs, Ink::Dim);
    let mut right = Styled::default();
    match branch.row {
        AgentRow::Task(id) => {
            let task = TaskNode::new(run, &run.tasks[id]);
            left.append(&live_mark(scene, task.long_state()));
            left.push(" ", Ink::Plain);
            left.append(&name(run, id));
            right = progress(scene, task);
        }
        AgentRow::Agent(index) if scene.viewed.feed == Feed::Preview => {
            let agent = &run.header.snapshot.agents[index];
            let model = if agent.model.is_empty() {
                &agent.provider
            } else {
                &agent.model
            };
            left.push("○ ", Ink::Dim);
            left.push(&agent.id, Ink::Plain);
            left.push(format!("  {model}"), Ink::Dim);
        }
        AgentRow::Agent(index) => {
            left.push(
                format!("○ {}", run.header.snapshot.agents[index].id),
                Ink::Dim,
            );
            if !scene.viewed.is_live() {
                right.push("no task", Ink::Dim);
            }
        }
    }
    ListRow { left, right }
}

/// The one thing that matters most about how a task is getting on.
fn progress(scene: &Scene, task: TaskNode<'_>) -> Styled {
    match task.record.state {
        TaskState::Waiting => return Styled::new(task.waiting_for(), Ink::Dim),
        TaskState::Skipped => return Styled::new(task.state().words, Ink::Dim),
        TaskState::Running | TaskState::Ended(_) => {}
    }
    if scene.viewed.breaks_today(task.record) {
        Styled::new("✗ now", Ink::Bad)
    } else if let Some(attempt) = task.record.attempts.last()
        && let Some(call) = scene.viewed.run.latest_call(attempt)
        && let Some(retry) = call.retrying()
    {
        let seconds = scene.seconds_until(retry.due_us);
        Styled::new(format!("retry in {seconds}s"), Ink::Warn)
    } else if let Some(admission) = admission(&scene.viewed, task.record) {
        Styled::new(admission, Ink::Warn)
    } else {
        Styled::new(task.budgets_spent(), Ink::Dim)
    }
}

/// What a task's structured answer admits about itself.
fn admission(viewed: &ViewedRun, task: &Task) -> Option<String> {
    let attempt = &task.attempts[task.delivered?];
    match (attempt.answer, &attempt.shape) {
        (Some(call), Some(_)) => viewed
            .cache
            .notes
            .get(call, || point_of_note(viewed.run.answer(attempt)?)),
        _ => None,
    }
}
