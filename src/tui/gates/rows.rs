//! The rows of the Gates pane, in the order in which a run meets them.

use indexmap::IndexMap;

use crate::gate::Trigger;
use crate::location::Location;
use crate::report::tree::{CheckNode, ShapeNode};
use crate::run::{CheckId, Run, Task, TaskId};
use crate::tui::base::{Feed, ViewedRun};
use crate::workspace::Workspace;

pub enum GateRow<'a> {
    InputSchema,
    /// A trigger's name or `output_schema`, with what to say if nothing is under it.
    Heading(&'static str, Option<&'static str>),
    /// An agent's schema, for one of its tasks if it has had any.
    Shape {
        agent: usize,
        task: Option<&'a Task>,
    },
    Binding {
        index: usize,
        checks: Vec<CheckId>,
    },
    /// A binding's evaluations of one task, where it judged several.
    OnTask {
        index: usize,
        task: TaskId,
        checks: Vec<CheckId>,
    },
    /// A part of a binding's composed skill.
    Part {
        index: usize,
        depth: usize,
        checks: Vec<CheckId>,
    },
    /// Where the row above was declared.
    DeclaredAt(&'a Location),
}

impl GateRow<'_> {
    pub fn checks(&self) -> &[CheckId] {
        match self {
            Self::Binding { checks, .. }
            | Self::OnTask { checks, .. }
            | Self::Part { checks, .. } => checks,
            _ => &[],
        }
    }

    pub fn binding(&self) -> Option<usize> {
        match self {
            Self::Binding { index, .. } | Self::OnTask { index, .. } | Self::Part { index, .. } => {
                Some(*index)
            }
            _ => None,
        }
    }

    /// Where the row's schema, binding or skill is declared.
    pub fn file(&self, workspace: &Workspace, run: &Run) -> Option<Location> {
        let snapshot = &run.header.snapshot;
        let location = match self {
            Self::InputSchema => &snapshot.input_schema.as_ref()?.location,
            Self::Heading(..) => return None,
            Self::Shape { agent, .. } => &snapshot.agents[*agent].schema.as_ref()?.location,
            Self::Binding { index, .. } | Self::OnTask { index, .. } => {
                &snapshot.bindings[*index].location
            }
            Self::Part { checks, .. } => return Some(skill_file(workspace, run, checks[0])),
            Self::DeclaredAt(location) => location,
        };
        Some(location.clone())
    }
}

/// The skill to mend for a check: of a composed one, the part that objected.
pub fn skill_file(workspace: &Workspace, run: &Run, check: CheckId) -> Location {
    let check = CheckNode::new(run, &run.checks[check]);
    let blamed = check
        .leaves()
        .into_iter()
        .max_by_key(|leaf| leaf.record.outcome());
    match workspace
        .skills
        .get(&blamed.unwrap_or(check).record.start.skill)
    {
        Some(skill) => skill.location.clone(),
        None => run.binding_of(check.record).skill_location.clone(),
    }
}

pub fn all_rows(viewed: &ViewedRun) -> Vec<GateRow<'_>> {
    let snapshot = &viewed.run.header.snapshot;
    if snapshot.agents.is_empty() {
        return Vec::new();
    }
    let mut rows = vec![GateRow::InputSchema];
    if let Some(schema) = &snapshot.input_schema {
        add_declaration(&mut rows, viewed, &schema.location);
    }
    for trigger in Trigger::ALL {
        if trigger == Trigger::PostOutput {
            add_output_schemas(&mut rows, viewed);
        }
        add_trigger(&mut rows, viewed, trigger);
    }
    rows
}

/// Only a preview has room to say where things are declared.
fn add_declaration<'a>(rows: &mut Vec<GateRow<'a>>, viewed: &ViewedRun, location: &'a Location) {
    if viewed.feed == Feed::Preview {
        rows.push(GateRow::DeclaredAt(location));
    }
}

fn add_output_schemas<'a>(rows: &mut Vec<GateRow<'a>>, viewed: &'a ViewedRun) {
    let agents = &viewed.run.header.snapshot.agents;
    let has_none = agents.iter().all(|agent| agent.schema.is_none());
    rows.push(GateRow::Heading(
        ShapeNode::NAME,
        has_none.then_some("none"),
    ));
    for (index, agent) in agents.iter().enumerate() {
        let Some(schema) = &agent.schema else {
            continue;
        };
        let before = rows.len();
        for task in &viewed.run.tasks {
            if task.start.agent == agent.id && !task.attempts.is_empty() {
                rows.push(GateRow::Shape {
                    agent: index,
                    task: Some(task),
                });
            }
        }
        if rows.len() == before {
            rows.push(GateRow::Shape {
                agent: index,
                task: None,
            });
        }
        add_declaration(rows, viewed, &schema.location);
    }
}

fn add_trigger<'a>(rows: &mut Vec<GateRow<'a>>, viewed: &'a ViewedRun, trigger: Trigger) {
    let run = &viewed.run;
    let bindings = &run.header.snapshot.bindings;
    let if_empty = if bindings.iter().any(|binding| binding.trigger == trigger) {
        None
    } else if run.is_direct_check() && trigger != Trigger::PostOutput {
        Some("not tried")
    } else {
        Some("unbound")
    };
    rows.push(GateRow::Heading(trigger.name(), if_empty));
    for (index, binding) in bindings.iter().enumerate() {
        if binding.trigger == trigger {
            add_evaluations(rows, run, index);
            add_declaration(rows, viewed, &binding.location);
        }
    }
}

fn add_evaluations(rows: &mut Vec<GateRow<'_>>, run: &Run, index: usize) {
    let mut checks = Vec::new();
    let mut by_task: IndexMap<TaskId, Vec<CheckId>> = IndexMap::new();
    for start in run.checks.iter().map(|check| &check.start) {
        if start.binding == index && start.owner.for_check.is_none() {
            checks.push(start.check);
            by_task
                .entry(start.owner.task)
                .or_default()
                .push(start.check);
        }
    }
    rows.push(GateRow::Binding {
        index,
        checks: checks.clone(),
    });
    if by_task.len() > 1 {
        for (task, checks) in by_task {
            rows.push(GateRow::OnTask {
                index,
                task,
                checks,
            });
        }
    } else {
        add_parts(rows, run, index, &checks, 1);
    }
}

fn add_parts(rows: &mut Vec<GateRow<'_>>, run: &Run, index: usize, of: &[CheckId], depth: usize) {
    let mut by_skill: IndexMap<&str, Vec<CheckId>> = IndexMap::new();
    for part in of
        .iter()
        .flat_map(|check| run.checks_in(&run.checks[*check].steps))
    {
        by_skill
            .entry(&part.start.skill)
            .or_default()
            .push(part.start.check);
    }
    for checks in by_skill.into_values() {
        rows.push(GateRow::Part {
            index,
            depth,
            checks: checks.clone(),
        });
        add_parts(rows, run, index, &checks, depth + 1);
    }
}
