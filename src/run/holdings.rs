//! Which sources each task has: its own, those of the tasks whose results it was given, and what
//! its coordinator had when it started. The engine and the fold both keep this, from the same
//! facts.

use indexmap::IndexSet;

use super::{CallStart, SourceId, TaskId, ToolId};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Holdings {
    tasks: Vec<Held>,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct Held {
    parent: Option<TaskId>,
    /// This only grows, so a prefix of it is what the task had at an earlier time.
    sources: IndexSet<SourceId>,
    /// Tools end in any order, so their results wait here and then join in the order of the calls.
    results: Vec<(ToolId, SourceId)>,
}

impl Holdings {
    pub fn of(&self, task: TaskId) -> &IndexSet<SourceId> {
        &self.tasks[task.index()].sources
    }

    pub fn plan_task(&mut self, parent: Option<TaskId>) {
        self.tasks.push(Held {
            parent,
            ..Held::default()
        });
    }

    pub fn start_task(&mut self, task: TaskId, builds_on: &[TaskId]) {
        if let Some(parent) = self.tasks[task.index()].parent {
            self.take_results(parent);
            self.inherit(task, parent);
        }
        for earlier in builds_on {
            self.inherit(task, *earlier);
        }
    }

    pub fn add_result(&mut self, task: TaskId, tool: ToolId, source: SourceId) {
        self.tasks[task.index()].results.push((tool, source));
    }

    /// Takes in what a call was given, if the call is an agent's own.
    pub fn start_call(&mut self, start: &CallStart) {
        let owner = start.owner;
        let (Some(given), None, None) = (&start.given, owner.for_check, owner.for_tool) else {
            return;
        };
        self.take_results(owner.task);
        self.tasks[owner.task.index()]
            .sources
            .extend(&given.sources);
        for task in &given.tasks {
            self.inherit(owner.task, *task);
        }
    }

    fn take_results(&mut self, task: TaskId) {
        let Held {
            sources, results, ..
        } = &mut self.tasks[task.index()];
        results.sort();
        sources.extend(results.drain(..).map(|(_, source)| source));
    }

    fn inherit(&mut self, heir: TaskId, from: TaskId) {
        let inherited: Vec<SourceId> = self.of(from).iter().copied().collect();
        self.tasks[heir.index()].sources.extend(inherited);
    }
}
