//! The Agents pane: the tree, with each task's state and what it has spent.

use super::{List, ListRow};
use crate::gate::point_of_note;
use crate::run::{Cause, Run, Status, Task, TaskId, TaskState};
use crate::tui::state::{App, Feed, Node};
use crate::tui::text::{Styled, Tone};

pub struct Branch {
    pub node: Node,
    /// The lines that lead to it.
    twigs: String,
}

/// Every task under its coordinator, and after them the agents that have had none.
pub fn tree(run: &Run) -> Vec<Branch> {
    let root = if run.tasks.is_empty() {
        (!run.header.snapshot.agents.is_empty()).then_some(Node::Agent(0))
    } else {
        Some(Node::Task(TaskId::ROOT))
    };
    let mut tree = Vec::new();
    let mut stack: Vec<_> = root
        .map(|node| (node, String::new(), ""))
        .into_iter()
        .collect();
    while let Some((node, trunk, twig)) = stack.pop() {
        let below = format!(
            "{trunk}{}",
            match twig {
                "├ " => "│ ",
                "└ " => "  ",
                _ => "",
            }
        );
        for (index, child) in children(run, node).into_iter().rev().enumerate() {
            stack.push((child, below.clone(), if index == 0 { "└ " } else { "├ " }));
        }
        tree.push(Branch {
            node,
            twigs: trunk + twig,
        });
    }
    tree
}

fn children(run: &Run, node: Node) -> Vec<Node> {
    let agents = &run.header.snapshot.agents;
    let (id, tasks, after) = match node {
        Node::Agent(index) => (&agents[index].id, &[][..], index + 1),
        Node::Task(task) if is_own(run, &run.tasks[task]) => return Vec::new(),
        Node::Task(task) => (
            &run.tasks[task].start.agent,
            run.tasks[task].children.as_slice(),
            0,
        ),
    };
    let is_idle = |id: &str| !tasks.iter().any(|task| run.tasks[*task].start.agent == id);
    let idle = agents
        .iter()
        .enumerate()
        .skip(after)
        .filter(|(_, agent)| agent.parent.as_ref() == Some(id) && is_idle(&agent.id));
    tasks
        .iter()
        .map(|task| Node::Task(*task))
        .chain(idle.map(|(index, _)| Node::Agent(index)))
        .collect()
}

fn is_own(run: &Run, task: &Task) -> bool {
    task.start
        .parent
        .is_some_and(|parent| run.tasks[parent].start.agent == task.start.agent)
}

pub fn list(app: &App) -> List<'_> {
    let tree = tree(&app.shown.run);
    List {
        length: tree.len(),
        row: Box::new(move |index| row(app, &tree[index])),
        empty: "It does not resolve.",
    }
}

fn row(app: &App, branch: &Branch) -> ListRow {
    let run = &app.shown.run;
    let twigs = Styled::new(&branch.twigs, Tone::Dim);
    match branch.node {
        Node::Task(task) => {
            let task = &run.tasks[task];
            ListRow {
                left: twigs
                    .then(&mark(app, task))
                    .with(" ", Tone::Plain)
                    .then(&name(task)),
                right: progress(app, task),
            }
        }
        Node::Agent(index) if app.shown.feed == Feed::Preview => {
            let agent = &run.header.snapshot.agents[index];
            let model = if agent.model.is_empty() {
                &agent.provider
            } else {
                &agent.model
            };
            ListRow {
                left: twigs
                    .with("○ ", Tone::Dim)
                    .with(&agent.id, Tone::Plain)
                    .with(format!("  {model}"), Tone::Dim),
                ..ListRow::default()
            }
        }
        Node::Agent(index) => ListRow {
            left: twigs.with(
                format!("○ {}", run.header.snapshot.agents[index].id),
                Tone::Dim,
            ),
            right: Styled::new(if app.shown.is_live() { "" } else { "no task" }, Tone::Dim),
        },
    }
}

pub fn name(task: &Task) -> Styled {
    let agent = Styled::new(&task.start.agent, Tone::Plain);
    if task.start.name == task.start.agent {
        agent
    } else {
        agent.with(format!(" {}", task.start.name), Tone::Dim)
    }
}

pub fn mark(app: &App, task: &Task) -> Styled {
    match task.state {
        TaskState::Waiting => Styled::new("○", Tone::Dim),
        TaskState::Running => Styled::new(app.spinner(), Tone::Accent),
        TaskState::Skipped => Styled::new("–", Tone::Dim),
        TaskState::Ended(status) => status_mark(status, app.shown.run.checked(task)),
    }
}

pub fn status_mark(status: Status, checked: bool) -> Styled {
    let (mark, _) = status.label(checked);
    Styled::new(
        mark,
        if mark == status.mark() {
            status.into()
        } else {
            Tone::Dim
        },
    )
}

fn progress(app: &App, task: &Task) -> Styled {
    let run = &app.shown.run;
    let retrying = task
        .attempts
        .last()
        .and_then(|attempt| run.latest_call(attempt)?.retrying());
    let delivered = task
        .delivered
        .map(|attempt| &task.attempts[attempt])
        .filter(|attempt| attempt.shape.is_some());
    let note = delivered.and_then(|attempt| {
        app.shown
            .memo
            .notes
            .get(attempt.answer?, || point_of_note(run.answer(attempt)?))
    });

    match (task.state, retrying, note) {
        (TaskState::Waiting, ..) => Styled::new(waiting_for(run, task), Tone::Dim),
        (TaskState::Skipped, ..) => Styled::new("skipped", Tone::Dim),
        _ if app.shown.breaks_today(task) => Styled::new("✗ now", Tone::Bad),
        (_, Some(retry), _) => Styled::new(
            format!(
                "retry in {}s",
                retry
                    .due_us
                    .saturating_sub(app.now_us())
                    .div_ceil(1_000_000)
            ),
            Tone::Warn,
        ),
        (_, _, Some(note)) => Styled::new(note, Tone::Warn),
        _ => Styled::new(spent(task), Tone::Dim),
    }
}

pub fn waiting_for(run: &Run, task: &Task) -> String {
    let siblings = task
        .start
        .parent
        .iter()
        .flat_map(|parent| &run.tasks[*parent].children)
        .map(|sibling| &run.tasks[*sibling]);
    let awaited = siblings.filter(|sibling| {
        sibling.span.is_open() && task.start.waits_for.contains(&sibling.start.name)
    });
    match awaited
        .map(|sibling| sibling.start.name.as_str())
        .collect::<Vec<_>>()
    {
        names if names.is_empty() => "queued".to_owned(),
        names => format!("after {}", names.join(", ")),
    }
}

/// The latest correction and revision counts, against their budgets.
fn spent(task: &Task) -> String {
    let (mut shape, mut revise) = (None, None);
    for attempt in &task.attempts {
        match attempt.cause {
            Cause::Correction { round, of } => shape = Some(format!("shape {round}/{of}")),
            Cause::Revision { round, of } => revise = Some(format!("revise {round}/{of}")),
            _ => {}
        }
    }
    revise
        .into_iter()
        .chain(shape)
        .collect::<Vec<_>>()
        .join(" ")
}
