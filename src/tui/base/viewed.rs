//! The run on screen, and what is selected in it.

use std::collections::HashMap;
use std::sync::Arc;

use super::cache::TextCache;
use super::traces::Traces;
use crate::gate::{Shape, judge_shape};
use crate::model::Finish;
use crate::run::{Attempt, CallId, Event, EventKind, Run, Task, TaskId, TaskState};
use crate::workspace::Topology;

#[derive(Default)]
pub struct ViewedRun {
    pub run: Run,
    pub feed: Feed,
    pub cache: TextCache,
    pub traces: Traces,
    /// The files that have changed since the run was made.
    pub edited_files: Vec<String>,
    /// The row and the attempt that the user chose. Without them, the selection follows the run.
    picked: Option<(AgentRow, Option<usize>)>,
    followed: TaskId,
    /// What today's schemas make of the replies that other schemas judged.
    today: HashMap<CallId, Shape>,
}

/// Where the viewed run's events come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Feed {
    /// There are no events: it is a topology as resolved.
    #[default]
    Preview,
    /// This process is making the run.
    Own,
    /// The user opened it from the history.
    Stored,
    /// Another process started it, and it came on screen by itself.
    Arrived,
    /// It was read from an export.
    File,
}

/// A row of the agent tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AgentRow {
    Task(TaskId),
    /// An agent that has no task, by its place in the snapshot.
    Agent(usize),
}

/// One attempt of a run.
#[derive(Debug, Clone, Copy)]
pub struct AttemptRef {
    pub task: TaskId,
    pub index: usize,
}

impl ViewedRun {
    pub fn new(run: Run, feed: Feed) -> Self {
        let mut viewed = Self {
            run,
            feed,
            ..Self::default()
        };
        viewed.follow_the_run();
        viewed
    }

    /// An ended run that is opened again keeps its marks, which would otherwise blink.
    pub fn keep_traces_of(&mut self, earlier: &mut Self) {
        let (run, other) = (&self.run, &earlier.run);
        if run.header.run_id == other.header.run_id
            && run.summary.is_some()
            && other.summary.is_some()
            && run.sources.len() == other.sources.len()
        {
            self.traces = std::mem::take(&mut earlier.traces);
            self.traces.selected = None;
        }
    }

    pub fn is_live(&self) -> bool {
        self.feed != Feed::Preview && self.run.summary.is_none()
    }

    pub fn is_following(&self) -> bool {
        self.picked.is_none()
    }

    pub fn apply(&mut self, event: Event) {
        let moves_on = matches!(
            event.kind,
            EventKind::TaskStarted { .. } | EventKind::TaskEnded { .. } | EventKind::RunEnded(_)
        );
        self.run.apply(event);
        if moves_on {
            self.follow_the_run();
        }
    }

    /// Ends a run whose events have stopped short.
    pub fn interrupt(&mut self) {
        self.run.interrupt();
        self.follow_the_run();
    }

    /// The selected row of the agent tree.
    pub fn row(&self) -> AgentRow {
        match self.picked {
            Some((row, _)) => row,
            None if self.run.tasks.is_empty() => AgentRow::Agent(0),
            None => AgentRow::Task(self.followed),
        }
    }

    pub fn task(&self) -> Option<&Task> {
        match self.row() {
            AgentRow::Task(task) => self.run.tasks.get(task.index()),
            AgentRow::Agent(_) => None,
        }
    }

    /// The selected task with the index of its selected attempt.
    pub fn attempt(&self) -> Option<(&Task, usize)> {
        let task = self.task()?;
        match self.picked {
            Some((_, Some(index))) if index < task.attempts.len() => Some((task, index)),
            _ => Some((task, Self::usual_attempt(task)?)),
        }
    }

    pub fn attempt_index(&self) -> Option<usize> {
        self.attempt().map(|(_, index)| index)
    }

    pub fn selection(&self) -> (AgentRow, Option<usize>) {
        (self.row(), self.attempt_index())
    }

    /// The attempt that counts: the delivered one, else the latest.
    pub fn usual_attempt(task: &Task) -> Option<usize> {
        task.delivered.or(task.attempts.len().checked_sub(1))
    }

    pub fn pick(&mut self, row: AgentRow, attempt: Option<usize>) {
        self.picked = Some((row, attempt));
    }

    pub fn follow(&mut self) {
        self.picked = None;
    }

    /// The tasks that are at work themselves, not waiting for others.
    pub fn active_tasks(&self) -> impl Iterator<Item = &Task> {
        let is_running = |task: &Task| task.state == TaskState::Running;
        self.run.tasks.iter().filter(move |task| {
            let mut children = task.children.iter().map(|child| &self.run.tasks[*child]);
            is_running(task) && !children.any(is_running)
        })
    }

    /// What today's schema makes of an attempt, if that is another schema than the run's.
    pub fn today(&self, attempt: &Attempt) -> Option<&Shape> {
        self.today.get(&attempt.answer?)
    }

    pub fn breaks_anywhere_today(&self) -> bool {
        self.run.tasks.iter().any(|task| self.breaks_today(task))
    }

    /// Whether the answer that `task` delivered fails today's schema.
    pub fn breaks_today(&self, task: &Task) -> bool {
        task.delivered
            .and_then(|attempt| self.today(&task.attempts[attempt]))
            .is_some_and(|shape| !shape.is_valid())
    }

    /// The shape to mark in the text: today's if there is one, else as recorded.
    pub fn shape<'a>(&'a self, attempt: &'a Attempt) -> Option<&'a Shape> {
        self.today(attempt).or(attempt.shape.as_ref())
    }

    /// Judges the replies again with `topology`'s schemas. What the run recorded stays as it is.
    pub fn judge_by(&mut self, topology: Option<&Arc<Topology>>) {
        let mut earlier = std::mem::take(&mut self.today);
        let Some(topology) = topology else { return };
        let agents = topology.root.walk();
        for task in self.run.tasks.iter().filter(|task| !task.start.own_step) {
            let agent = agents.iter().find(|agent| agent.id == task.start.agent);
            let Some(schema) = agent.and_then(|agent| agent.output_schema.as_ref()) else {
                continue;
            };
            let is_current = |shape: &Shape| shape.schema_hash == schema.hash();
            for (index, attempt) in task.attempts.iter().enumerate() {
                let Some(call) = attempt.answer else { continue };
                let needs_judging = match &attempt.shape {
                    Some(recorded) => !is_current(recorded),
                    None => self.run.attempt_status(task, index).is_some(),
                };
                let reply = &self.run.calls[call].reply;
                if needs_judging && reply.finish == Finish::Complete {
                    let kept = earlier.remove(&call).filter(is_current);
                    let shape = kept.unwrap_or_else(|| judge_shape(schema, &reply.text));
                    self.today.insert(call, shape);
                }
            }
        }
    }

    /// Moves on to another active task once the followed one is no longer at work.
    fn follow_the_run(&mut self) {
        if !self
            .active_tasks()
            .any(|task| task.start.task == self.followed)
        {
            let next = self.active_tasks().next().map(|task| task.start.task);
            self.followed = next.unwrap_or(TaskId::ROOT);
        }
    }
}
