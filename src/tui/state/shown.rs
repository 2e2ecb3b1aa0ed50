//! The run on screen, and what is selected in it.

use std::collections::HashMap;
use std::sync::Arc;

use super::memo::Memo;
use crate::gate::{Shape, judge_shape};
use crate::model::Finish;
use crate::run::{Attempt, CallId, Event, EventKind, Run, Task, TaskId, TaskState};
use crate::workspace::Topology;

#[derive(Default)]
pub struct Shown {
    pub run: Run,
    pub feed: Feed,
    pub memo: Memo,
    /// The files that have changed since the run was made.
    pub edited_files: Vec<String>,
    /// The user's choice. Without one, the selection follows the run.
    picked: Option<(Node, Option<usize>)>,
    followed: TaskId,
    /// What today's schemas make of the replies that other schemas judged.
    today: HashMap<CallId, Shape>,
}

/// Where the shown run's events come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Feed {
    /// There is no run: it is a topology as resolved.
    #[default]
    Preview,
    Own,
    Stored,
    /// Another process's run, which came on screen by itself.
    Arrived,
    File,
}

/// A row of the agent tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Node {
    Task(TaskId),
    /// An agent that has no task, by its place in the snapshot.
    Agent(usize),
}

impl Shown {
    pub fn new(run: Run, feed: Feed) -> Self {
        let mut shown = Self {
            run,
            feed,
            ..Self::default()
        };
        shown.follow_the_run();
        shown
    }

    pub fn is_live(&self) -> bool {
        self.feed != Feed::Preview && self.run.summary.is_none()
    }

    pub fn is_following(&self) -> bool {
        self.picked.is_none()
    }

    /// Applies an event, and says whether it may need judging by today's schemas.
    pub fn apply(&mut self, event: Event) -> bool {
        let moves_on = matches!(
            event.kind,
            EventKind::TaskStarted { .. } | EventKind::TaskEnded { .. } | EventKind::RunEnded(_)
        );
        let answers = matches!(event.kind, EventKind::AttemptAnswered { .. });
        self.run.apply(event);
        if moves_on {
            self.follow_the_run();
        }
        answers
    }

    /// Ends a run whose events have stopped short.
    pub fn interrupt(&mut self) {
        self.run.interrupt();
        self.follow_the_run();
    }

    pub fn node(&self) -> Node {
        match self.picked {
            Some((node, _)) => node,
            None if self.run.tasks.is_empty() => Node::Agent(0),
            None => Node::Task(self.followed),
        }
    }

    pub fn task(&self) -> Option<&Task> {
        if let Node::Task(task) = self.node() {
            self.run.tasks.get(task.index())
        } else {
            None
        }
    }

    /// The selected task with the index of its selected attempt.
    pub fn attempt(&self) -> Option<(&Task, usize)> {
        let task = self.task()?;
        let picked = self
            .picked
            .and_then(|(_, attempt)| attempt)
            .filter(|attempt| *attempt < task.attempts.len());
        Some((task, picked.or_else(|| Self::usual_attempt(task))?))
    }

    /// The attempt that counts: the delivered one, else the latest.
    pub fn usual_attempt(task: &Task) -> Option<usize> {
        task.delivered.or(task.attempts.len().checked_sub(1))
    }

    pub fn pick(&mut self, node: Node, attempt: Option<usize>) {
        self.picked = Some((node, attempt));
    }

    pub fn follow(&mut self) {
        self.picked = None;
    }

    /// The tasks that are at work themselves, not waiting for others.
    pub fn active_tasks(&self) -> impl Iterator<Item = &Task> {
        let is_running = |task: &&Task| task.state == TaskState::Running;
        let children = move |task: &Task| {
            task.children
                .iter()
                .any(|child| is_running(&&self.run.tasks[*child]))
        };
        self.run
            .tasks
            .iter()
            .filter(is_running)
            .filter(move |task| !children(task))
    }

    /// What today's schema makes of an attempt, if that is another schema than the run's.
    pub fn today(&self, attempt: &Attempt) -> Option<&Shape> {
        self.today.get(&attempt.answer?)
    }

    pub fn breaks_anywhere_today(&self) -> bool {
        self.run.tasks.iter().any(|task| self.breaks_today(task))
    }

    /// The answer that it gave does not meet today's schema.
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
        let agents = topology
            .map(|topology| topology.root.walk())
            .unwrap_or_default();
        for task in &self.run.tasks {
            let agent = agents.iter().find(|agent| agent.id == task.start.agent);
            let Some(schema) = agent.and_then(|agent| agent.output_schema.as_ref()) else {
                continue;
            };
            for (index, attempt) in task.attempts.iter().enumerate() {
                let was_an_answer =
                    attempt.shape.is_some() || self.run.attempt_status(task, index).is_some();
                let is_current = |shape: &Shape| shape.schema_hash == schema.hash();
                let Some(call) = attempt
                    .answer
                    .filter(|_| was_an_answer && !attempt.shape.as_ref().is_some_and(is_current))
                else {
                    continue;
                };
                let reply = &self.run.calls[call].reply;
                if reply.finish == Finish::Complete {
                    let shape = earlier
                        .remove(&call)
                        .filter(is_current)
                        .unwrap_or_else(|| judge_shape(schema, &reply.text));
                    self.today.insert(call, shape);
                }
            }
        }
    }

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
