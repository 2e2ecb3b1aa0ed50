//! One task from start to end: its assignment, its seat and its clock.

use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, FutureExt};

use super::worker::Worker;
use super::{TaskError, TaskResult};
use crate::engine::context::{Context, Site};
use crate::engine::judging::OpenObjections;
use crate::gate::Schema;
use crate::run::{EventKind, Given, TaskId, TaskStart};
use crate::timer::Stopwatch;
use crate::workspace::Agent;

pub struct Assignment<'a> {
    pub task: TaskId,
    pub agent: &'a Agent,
    /// The task's name under those of its coordinators, which is the same in every run.
    pub path: String,
    pub input: String,
    /// The sources and results that the input holds.
    pub given: Given,
    /// It is a coordinator's task for itself: its input has been judged, and it cannot delegate.
    pub is_own: bool,
    pub objections: Arc<OpenObjections>,
}

impl<'a> Assignment<'a> {
    /// Plans the run's first task.
    pub fn root(context: &Context<'_>, agent: &'a Agent, input: &str, given: Given) -> Self {
        let task = context.recorder.introduce(|task| {
            EventKind::TaskPlanned(TaskStart {
                task,
                parent: None,
                agent: agent.id.clone(),
                name: agent.id.clone(),
                instruction: input.to_owned(),
                waits_for: Vec::new(),
                planned_by: None,
                own_step: false,
            })
        });
        Self {
            task,
            agent,
            path: agent.id.clone(),
            input: input.to_owned(),
            given,
            is_own: false,
            objections: Arc::default(),
        }
    }

    /// The schema that the task's answer must meet. A coordinator's is for its final answer, and
    /// not for a step that it sets itself.
    pub fn schema(&self) -> Option<&'a Schema> {
        if self.is_own {
            None
        } else {
            self.agent.output_schema.as_deref()
        }
    }

    pub fn record_start(&self, context: &Context<'_>) {
        context.ledger.lock().note_task(self.agent);
        context.recorder.emit(EventKind::TaskStarted {
            task: self.task,
            builds_on: self.given.tasks.clone(),
        });
    }

    pub fn record_end(&self, context: &Context<'_>, result: &TaskResult) {
        context.recorder.emit(EventKind::TaskEnded {
            task: self.task,
            status: result.status(),
            attempt: result.answer.as_ref().ok().map(|answer| answer.attempt),
            error: result.answer.as_ref().err().map(ToString::to_string),
        });
    }
}

/// The future is boxed because a coordinator's task runs more tasks.
pub fn run_task<'a>(
    context: &'a Context<'a>,
    assignment: Assignment<'a>,
) -> BoxFuture<'a, TaskResult> {
    async move {
        let seat = context.seats.acquire().await.ok();
        assignment.record_start(context);
        let result = Worker::new(Site::new(context, &assignment), seat)
            .work()
            .await;
        assignment.record_end(context, &result);
        result
    }
    .boxed()
}

/// What is left of `task_timeout_seconds`. It stands still while a coordinator waits for its tasks.
pub(super) struct TaskClock {
    limit: Duration,
    watch: Stopwatch,
}

impl TaskClock {
    pub fn new(limit: Option<Duration>) -> Self {
        Self {
            limit: limit.unwrap_or(Duration::MAX),
            watch: Stopwatch::default(),
        }
    }

    pub async fn time<T>(&mut self, work: impl Future<Output = T>) -> Result<T, TaskError> {
        let outcome = self.watch.within(self.limit, work).await;
        outcome.map_err(|_| TaskError::TimedOut(self.limit))
    }
}
