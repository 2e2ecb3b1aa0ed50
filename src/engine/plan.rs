//! A coordinator's task plan: which tasks there are, and which can run. It runs nothing itself.

use indexmap::IndexMap;
use serde::Deserialize;

use super::subject::Evidence;
use super::task::TaskResult;
use crate::run::TaskId;
use crate::workspace::Agent;

/// The agent id of a task that the coordinator does itself.
pub(super) const SELF: &str = "self";

/// Far above any real plan, and below what would make checking it slow.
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

#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub agent: &'a Agent,
    pub instruction: String,
    pub depends_on: Vec<String>,
    pub is_pending: bool,
    /// The task that shows it in the run, from when it is planned until it starts.
    pub announced: Option<TaskId>,
    /// Its latest result. It stands, flags and all, until another replaces it.
    pub result: Option<TaskResult>,
    /// The plan's revision when that result came.
    pub result_revision: usize,
}

#[derive(Clone, Default)]
pub(super) struct Plan<'a> {
    pub tasks: IndexMap<String, Entry<'a>>,
    /// Rises with every result.
    pub revision: usize,
}

impl<'a> Plan<'a> {
    pub fn has_pending(&self) -> bool {
        self.tasks.values().any(|entry| entry.is_pending)
    }

    pub fn results(&self) -> impl Iterator<Item = (&str, &Entry<'a>, &TaskResult)> {
        self.tasks
            .iter()
            .filter_map(|(name, entry)| Some((name.as_str(), entry, entry.result.as_ref()?)))
    }

    /// The results of the tasks that `wanted` picks, as an agent is given them.
    pub fn evidence(&self, wanted: impl Fn(&str, &Entry<'_>) -> bool) -> Vec<Evidence> {
        self.results()
            .filter(|(name, entry, _)| wanted(name, entry))
            .map(|(name, entry, result)| {
                Evidence::of_task(name, &entry.agent.id, &result.raw(), result.shown_flags())
            })
            .collect()
    }

    /// The pending tasks that have not started, and whose dependencies have all ended.
    pub fn ready(&self) -> Vec<String> {
        let can_start = |entry: &Entry<'_>| {
            entry.announced.is_some()
                && entry
                    .depends_on
                    .iter()
                    .all(|name| !self.tasks[name].is_pending)
        };
        self.tasks
            .iter()
            .filter(|(_, entry)| can_start(entry))
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub fn finish(&mut self, name: &str, result: TaskResult) {
        self.revision += 1;
        let entry = &mut self.tasks[name];
        (entry.is_pending, entry.result, entry.result_revision) =
            (false, Some(result), self.revision);
    }

    /// The plan after `edit`, or what is wrong with the edit, worded for the model to mend.
    /// A changed or dropped task loses its `announced` id.
    pub fn edited(
        &self,
        edit: PlanEdit,
        coordinator: &'a Agent,
        last_roles: &[String],
    ) -> Result<Self, String> {
        let mut plan = self.clone();
        for name in &edit.remove {
            match plan.tasks.shift_remove(name) {
                None => return Err(format!("there is no task `{name}` to remove")),
                Some(Entry {
                    result: Some(_), ..
                }) => {
                    return Err(format!(
                        "`{name}` has run, so it cannot be removed; update it instead"
                    ));
                }
                Some(_) => {}
            }
        }
        if edit.drop_unstarted {
            plan.tasks.retain(|name, entry| {
                entry.result.is_some() || edit.update.iter().any(|task| task.id == *name)
            });
        }
        if let Some(unknown) = edit
            .update
            .iter()
            .find(|task| !plan.tasks.contains_key(&task.id))
        {
            return Err(format!("there is no task `{}` to update", unknown.id));
        }
        if plan.tasks.len() + edit.add.len() > MOST_TASKS {
            return Err(format!("a plan holds at most {MOST_TASKS} tasks"));
        }
        let mut changed: Vec<String> = Vec::new();
        for task in edit.add.into_iter().chain(edit.update) {
            if changed.contains(&task.id) {
                return Err(format!("the task id `{}` is used twice", task.id));
            }
            changed.push(task.id.clone());
            plan.put(task, coordinator)?;
        }
        plan.order_last(&changed, coordinator, last_roles);
        for name in plan.in_dependency_order()? {
            // A result that was built on a replaced one is replaced too, or it would outlive that one's flags.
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

    fn put(&mut self, task: TaskEdit, coordinator: &'a Agent) -> Result<(), String> {
        let name = task.id;
        let known = self.tasks.get(&name);
        let agent = match (task.agent.as_deref(), known) {
            (Some(id), _) => find_agent(id, coordinator)?,
            (None, Some(known)) => known.agent,
            (None, None) => return Err(format!("the task `{name}` needs an agent")),
        };
        if known.is_some_and(|known| known.result.is_some() && known.agent.id != agent.id) {
            return Err(format!(
                "`{name}` has run, so its agent cannot change; add a task with a new id"
            ));
        }
        let instruction = task
            .instruction
            .or_else(|| known.map(|known| known.instruction.clone()));
        let entry = Entry {
            agent,
            instruction: instruction
                .filter(|text| !text.trim().is_empty())
                .ok_or(format!("the task `{name}` needs an instruction"))?,
            depends_on: task
                .depends_on
                .or_else(|| known.map(|known| known.depends_on.clone()))
                .unwrap_or_default(),
            is_pending: true,
            announced: None,
            result: known.and_then(|known| known.result.clone()),
            result_revision: known.map_or(0, |known| known.result_revision),
        };
        self.tasks.insert(name, entry);
        Ok(())
    }

    /// Makes a new task of a synthesis role wait for the rest, unless the plan gives it a place.
    fn order_last(&mut self, changed: &[String], coordinator: &Agent, roles: &[String]) {
        let goes_last = |entry: &Entry<'_>| {
            roles.iter().any(|role| {
                *role == entry.agent.id || (role == SELF && entry.agent.id == coordinator.id)
            })
        };
        let others: Vec<String> = self
            .tasks
            .iter()
            .filter(|(_, entry)| !goes_last(entry))
            .map(|(name, _)| name.clone())
            .collect();
        for name in changed {
            let is_awaited = self
                .tasks
                .values()
                .any(|other| other.depends_on.contains(name));
            let entry = &mut self.tasks[name];
            if goes_last(entry) && entry.depends_on.is_empty() && !is_awaited {
                entry.depends_on.clone_from(&others);
            }
        }
    }

    fn in_dependency_order(&self) -> Result<Vec<String>, String> {
        for (name, entry) in &self.tasks {
            if let Some(unknown) = entry
                .depends_on
                .iter()
                .find(|earlier| !self.tasks.contains_key(*earlier))
            {
                return Err(format!(
                    "`{name}` depends on `{unknown}`, which is no task of the plan"
                ));
            }
        }
        let mut order = indexmap::IndexSet::new();
        while order.len() < self.tasks.len() {
            let placed = order.len();
            for (name, entry) in &self.tasks {
                if entry
                    .depends_on
                    .iter()
                    .all(|earlier| order.contains(earlier))
                {
                    order.insert(name.clone());
                }
            }
            if order.len() == placed {
                let stuck: Vec<&str> = self
                    .tasks
                    .keys()
                    .filter(|name| !order.contains(*name))
                    .map(String::as_str)
                    .collect();
                return Err(format!(
                    "depends_on forms a cycle among {}",
                    stuck.join(", ")
                ));
            }
        }
        Ok(order.into_iter().collect())
    }
}

fn find_agent<'a>(id: &str, coordinator: &'a Agent) -> Result<&'a Agent, String> {
    let child = coordinator.children.iter().find(|child| child.id == id);
    child
        .or((id == SELF || id == coordinator.id).then_some(coordinator))
        .ok_or_else(|| {
            let known: Vec<&str> = coordinator
                .children
                .iter()
                .map(|child| child.id.as_str())
                .collect();
            format!(
                "there is no agent `{id}`; choose from {} or {SELF}",
                known.join(", ")
            )
        })
}
