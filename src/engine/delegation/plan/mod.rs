//! A coordinator's task plan: which tasks there are, and which can run. It runs nothing itself.
//!
//! An edit makes a new plan or an error, and never half of either. A result stays with its task
//! until a newer one replaces it, so no edit can shed a flag.

#[cfg(test)]
mod tests;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use crate::engine::agent::TaskResult;
use crate::engine::evidence::Evidence;
use crate::run::{Given, TaskId};
use crate::workspace::Agent;

/// The agent id of a task that the coordinator does itself.
const SELF: &str = "self";

/// This is far above any real plan, and below what would make checking one slow.
const MOST_TASKS: usize = 1000;

/// A task to add, or the parts of one to change.
#[derive(Debug, Default, Deserialize)]
pub(super) struct TaskEdit {
    pub id: String,
    pub agent: Option<String>,
    pub instruction: Option<String>,
    pub depends_on: Option<Vec<String>>,
}

#[derive(Debug, Default)]
pub(super) struct PlanEdit {
    pub add: Vec<TaskEdit>,
    pub update: Vec<TaskEdit>,
    pub remove: Vec<String>,
    pub drop_unstarted: bool,
}

/// What is wrong with an edit, worded for the model to mend it.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum PlanError {
    #[error("there is no task `{0}` to remove")]
    NothingToRemove(String),
    #[error("`{0}` has run, so it cannot be removed; update it instead")]
    RemovalAfterRun(String),
    #[error("there is no task `{0}` to update")]
    NothingToUpdate(String),
    #[error("a plan holds at most {MOST_TASKS} tasks")]
    TooManyTasks,
    #[error("the task id `{0}` is used twice")]
    RepeatedId(String),
    #[error("the task `{0}` needs an agent")]
    NoAgent(String),
    #[error("there is no agent `{id}`; choose from {} or {SELF}", .children.join(", "))]
    UnknownAgent { id: String, children: Vec<String> },
    #[error("`{0}` has run, so its agent cannot change; add a task with a new id")]
    NewAgentAfterRun(String),
    #[error("the task `{0}` needs an instruction")]
    NoInstruction(String),
    #[error("`{task}` depends on `{unknown}`, which is no task of the plan")]
    UnknownDependency { task: String, unknown: String },
    #[error("depends_on forms a cycle among {}", .0.join(", "))]
    Cycle(Vec<String>),
}

#[derive(Clone)]
pub(super) struct PlannedTask<'a> {
    pub agent: &'a Agent,
    pub instruction: String,
    pub depends_on: Vec<String>,
    pub is_pending: bool,
    /// The task that shows it in the journal, from when it is planned until it starts.
    pub announced: Option<TaskId>,
    /// Its latest result stands, flags and all, until another replaces it.
    pub latest: Option<Reported>,
}

/// A result that a coordinator has been handed.
#[derive(Clone)]
pub(super) struct Reported {
    pub task: TaskId,
    pub result: TaskResult,
    /// The plan's revision once this result had come.
    pub revision: usize,
}

#[derive(Clone, Default)]
pub(super) struct Plan<'a> {
    pub tasks: IndexMap<String, PlannedTask<'a>>,
    /// The revision rises with every result.
    pub revision: usize,
}

impl<'a> Plan<'a> {
    pub fn has_pending(&self) -> bool {
        self.tasks.values().any(|planned| planned.is_pending)
    }

    pub fn results(&self) -> impl Iterator<Item = (&str, &PlannedTask<'a>, &Reported)> {
        self.tasks
            .iter()
            .filter_map(|(name, planned)| Some((name.as_str(), planned, planned.latest.as_ref()?)))
    }

    /// The results that `wanted` picks, as an agent is given them.
    pub fn evidence(&self, wanted: impl Fn(&str, &Reported) -> bool) -> Vec<Evidence> {
        let mut all = Vec::new();
        for (name, planned, reported) in self.results() {
            if wanted(name, reported) {
                let result = &reported.result;
                let evidence = Evidence::of_task(
                    name,
                    &planned.agent.id,
                    &result.raw(),
                    &result.shown_flags(),
                );
                all.push(evidence.recorded_as(reported.ids()));
            }
        }
        all
    }

    /// The pending tasks that have not started, and whose dependencies have all ended.
    pub fn ready(&self) -> Vec<String> {
        let can_start = |planned: &PlannedTask<'_>| {
            planned.announced.is_some()
                && planned
                    .depends_on
                    .iter()
                    .all(|name| !self.tasks[name].is_pending)
        };
        self.tasks
            .iter()
            .filter(|(_, planned)| can_start(planned))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// A dependency of `name` that ended with no answer.
    pub fn failed_dependency(&self, name: &str) -> Option<&str> {
        let mut dependencies = self.tasks[name].depends_on.iter().map(String::as_str);
        dependencies.find(|dependency| {
            let latest = self.tasks[*dependency].latest.as_ref();
            latest.is_some_and(|reported| reported.result.answer.is_err())
        })
    }

    /// Takes a ready task off the list of those that can start.
    pub fn start(&mut self, name: &str) -> TaskId {
        self.tasks[name]
            .announced
            .take()
            .expect("a ready task has been announced")
    }

    pub fn finish(&mut self, name: &str, task: TaskId, result: TaskResult) {
        self.revision += 1;
        let planned = &mut self.tasks[name];
        planned.is_pending = false;
        planned.latest = Some(Reported {
            task,
            result,
            revision: self.revision,
        });
    }

    /// The plan after `edit`. A task that the edit changes or drops loses its `announced` id.
    /// Tasks of the agents in `last_roles` wait for the rest.
    pub fn edited(
        &self,
        edit: PlanEdit,
        coordinator: &'a Agent,
        last_roles: &[String],
    ) -> Result<Self, PlanError> {
        let mut plan = self.clone();
        for name in edit.remove {
            match plan.tasks.shift_remove(&name) {
                None => return Err(PlanError::NothingToRemove(name)),
                Some(removed) if removed.latest.is_some() => {
                    return Err(PlanError::RemovalAfterRun(name));
                }
                Some(_) => {}
            }
        }
        if edit.drop_unstarted {
            plan.tasks.retain(|name, planned| {
                planned.latest.is_some() || edit.update.iter().any(|task| task.id == *name)
            });
        }
        if let Some(unknown) = edit
            .update
            .iter()
            .find(|task| !plan.tasks.contains_key(&task.id))
        {
            return Err(PlanError::NothingToUpdate(unknown.id.clone()));
        }
        if plan.tasks.len() + edit.add.len() > MOST_TASKS {
            return Err(PlanError::TooManyTasks);
        }
        let mut changed = IndexSet::new();
        for task in edit.add.into_iter().chain(edit.update) {
            if !changed.insert(task.id.clone()) {
                return Err(PlanError::RepeatedId(task.id));
            }
            plan.put(task, coordinator)?;
        }
        plan.order_last(&changed, coordinator, last_roles);
        // A result that was built on a replaced one is replaced too, or it would outlive that one's
        // flags.
        for name in plan.in_dependency_order()? {
            if plan.tasks[&name]
                .depends_on
                .iter()
                .any(|earlier| plan.tasks[earlier].is_pending)
            {
                plan.tasks[&name].is_pending = true;
            }
        }
        Ok(plan)
    }

    fn put(&mut self, task: TaskEdit, coordinator: &'a Agent) -> Result<(), PlanError> {
        let name = task.id;
        let known = self.tasks.get(&name);
        let agent = match (task.agent.as_deref(), known) {
            (Some(id), _) => find_agent(id, coordinator)?,
            (None, Some(known)) => known.agent,
            (None, None) => return Err(PlanError::NoAgent(name)),
        };
        if known.is_some_and(|known| known.latest.is_some() && known.agent.id != agent.id) {
            return Err(PlanError::NewAgentAfterRun(name));
        }
        let instruction = task
            .instruction
            .or_else(|| known.map(|known| known.instruction.clone()));
        let Some(instruction) = instruction.filter(|text| !text.trim().is_empty()) else {
            return Err(PlanError::NoInstruction(name));
        };
        let depends_on = task
            .depends_on
            .or_else(|| known.map(|known| known.depends_on.clone()));
        let planned = PlannedTask {
            agent,
            instruction,
            depends_on: depends_on.unwrap_or_default(),
            is_pending: true,
            announced: None,
            latest: known.and_then(|known| known.latest.clone()),
        };
        self.tasks.insert(name, planned);
        Ok(())
    }

    /// Makes a new task of a synthesis role wait for the rest, unless the plan gives it a place.
    fn order_last(&mut self, changed: &IndexSet<String>, coordinator: &Agent, roles: &[String]) {
        let goes_last = |planned: &PlannedTask<'_>| {
            let agent = &planned.agent.id;
            roles
                .iter()
                .any(|role| role == agent || (role == SELF && *agent == coordinator.id))
        };
        let others = self.tasks.iter().filter(|(_, planned)| !goes_last(planned));
        let others: Vec<String> = others.map(|(name, _)| name.clone()).collect();
        for name in changed {
            let is_awaited = self
                .tasks
                .values()
                .any(|other| other.depends_on.contains(name));
            let planned = &mut self.tasks[name];
            if goes_last(planned) && planned.depends_on.is_empty() && !is_awaited {
                planned.depends_on.clone_from(&others);
            }
        }
    }

    fn in_dependency_order(&self) -> Result<IndexSet<String>, PlanError> {
        for (name, planned) in &self.tasks {
            if let Some(unknown) = planned
                .depends_on
                .iter()
                .find(|earlier| !self.tasks.contains_key(*earlier))
            {
                return Err(PlanError::UnknownDependency {
                    task: name.clone(),
                    unknown: unknown.clone(),
                });
            }
        }
        let mut order = IndexSet::new();
        while order.len() < self.tasks.len() {
            let placed = order.len();
            for (name, planned) in &self.tasks {
                if planned
                    .depends_on
                    .iter()
                    .all(|earlier| order.contains(earlier))
                {
                    order.insert(name.clone());
                }
            }
            if order.len() == placed {
                let stuck = self.tasks.keys().filter(|name| !order.contains(*name));
                return Err(PlanError::Cycle(stuck.cloned().collect()));
            }
        }
        Ok(order)
    }
}

impl Reported {
    /// What a model has been given once it is told this result.
    pub fn ids(&self) -> Given {
        Given {
            tasks: vec![self.task],
            ..Given::default()
        }
    }
}

fn find_agent<'a>(id: &str, coordinator: &'a Agent) -> Result<&'a Agent, PlanError> {
    if let Some(child) = coordinator.children.iter().find(|child| child.id == id) {
        return Ok(child);
    }
    if id == SELF || id == coordinator.id {
        return Ok(coordinator);
    }
    let children = coordinator.children.iter().map(|child| child.id.clone());
    Err(PlanError::UnknownAgent {
        id: id.to_owned(),
        children: children.collect(),
    })
}
