//! What is written on the Output pane's border: the task, a tab for each attempt, and the view.

use crate::report::tree::{ShapeNode, TaskNode};
use crate::run::Task;
use crate::tui::agents;
use crate::tui::base::{
    AgentRow, Feed, Ink, OutputView, Scene, Styled, Title, live_mark, mark, tab_style,
};

/// More tabs than this scroll with the selected one.
const MOST_TABS: usize = 7;

pub fn title_of(scene: &Scene, row: AgentRow, selected: Option<usize>) -> Title {
    let run = &scene.viewed.run;
    let task = match row {
        AgentRow::Task(task) => &run.tasks[task],
        AgentRow::Agent(index) => {
            let agent = run.header.snapshot.agents.get(index);
            return Title::plain(agent.map_or("Output", |agent| &agent.id));
        }
    };
    let mut name = Styled::new(agents::name(run, task.start.task).text(), Ink::Strong);
    if !task.attempts.is_empty() {
        name.push(" ", Ink::Plain);
    }
    let mut title = Title::from(name);
    let last_start = task.attempts.len().saturating_sub(MOST_TABS);
    let start = selected
        .unwrap_or(0)
        .saturating_sub(MOST_TABS / 2)
        .min(last_start);
    for index in (start..task.attempts.len()).take(MOST_TABS) {
        let (open, close, ink) = tab_style(Some(index) == selected);
        let tab = Styled::new(open, Ink::Strong)
            .then(&attempt_mark(scene, task, index))
            .with((index + 1).to_string(), ink)
            .with(close, Ink::Strong);
        title.push_numbered(tab, index);
    }
    title
}

/// How the attempt ended, and after an arrow how it stands today if a schema edit has changed that.
fn attempt_mark(scene: &Scene, task: &Task, index: usize) -> Styled {
    let node = TaskNode::new(&scene.viewed.run, task).attempt(index);
    let recorded = live_mark(scene, node.state());
    let was_valid = node
        .record
        .shape
        .as_ref()
        .is_none_or(|shape| shape.is_valid());
    match scene.viewed.today(node.record) {
        Some(today) if today.is_valid() != was_valid => recorded
            .with("→", Ink::Dim)
            .then(&mark(ShapeNode::new(today).state())),
        _ => recorded,
    }
}

pub fn caption(scene: &Scene) -> Styled {
    if scene.viewed.feed == Feed::Preview {
        return Styled::new("as resolved", Ink::Dim);
    }
    let mut caption = Styled::new(view_name(scene.screen.view), Ink::Accent);
    if scene.viewed.is_live() && scene.viewed.is_following() {
        caption.separate(" ", Ink::Accent);
        caption.push("following", Ink::Accent);
    }
    caption
}

fn view_name(view: OutputView) -> &'static str {
    match view {
        OutputView::Answer => "",
        OutputView::Raw => "raw reply",
        OutputView::Diff => "diff",
        OutputView::Request => "request",
        OutputView::Tools => "tool calls",
        OutputView::Reasoning => "reasoning",
        OutputView::Scope => "task and scope",
    }
}
