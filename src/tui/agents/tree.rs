//! The rows of the agent tree.

use crate::run::{Run, Task, TaskId};
use crate::tui::base::AgentRow;

pub struct Branch {
    pub row: AgentRow,
    /// The lines that lead to it.
    pub(super) twigs: String,
}

/// Every task under its coordinator, and after them the agents that have had none.
pub fn branches(run: &Run) -> Vec<Branch> {
    let root = if !run.tasks.is_empty() {
        AgentRow::Task(TaskId::ROOT)
    } else if !run.header.snapshot.agents.is_empty() {
        AgentRow::Agent(0)
    } else {
        return Vec::new();
    };
    let mut branches = Vec::new();
    let mut stack = vec![(root, String::new(), "")];
    while let Some((row, trunk, twig)) = stack.pop() {
        let below = match twig {
            "├ " => format!("{trunk}│ "),
            "└ " => format!("{trunk}  "),
            _ => trunk.clone(),
        };
        for (index, child) in children(run, row).into_iter().rev().enumerate() {
            stack.push((child, below.clone(), if index == 0 { "└ " } else { "├ " }));
        }
        branches.push(Branch {
            row,
            twigs: trunk + twig,
        });
    }
    branches
}

fn children(run: &Run, row: AgentRow) -> Vec<AgentRow> {
    let agents = &run.header.snapshot.agents;
    let (id, tasks, first_agent) = match row {
        AgentRow::Agent(index) => (&agents[index].id, &[][..], index + 1),
        AgentRow::Task(task) => {
            let task = &run.tasks[task];
            if is_self_assigned(run, task) {
                return Vec::new();
            }
            (&task.start.agent, task.children.as_slice(), 0)
        }
    };
    let has_task = |id: &str| tasks.iter().any(|task| run.tasks[*task].start.agent == id);
    let mut children: Vec<_> = tasks.iter().copied().map(AgentRow::Task).collect();
    for (index, agent) in agents.iter().enumerate().skip(first_agent) {
        if agent.parent.as_ref() == Some(id) && !has_task(&agent.id) {
            children.push(AgentRow::Agent(index));
        }
    }
    children
}

/// Whether a coordinator gave this task to itself.
fn is_self_assigned(run: &Run, task: &Task) -> bool {
    task.start
        .parent
        .is_some_and(|parent| run.tasks[parent].start.agent == task.start.agent)
}
