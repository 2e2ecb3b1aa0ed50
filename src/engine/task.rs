//! One task from start to end: its seat, its clock and its result.

use std::time::{Duration, Instant};

use futures::future::{BoxFuture, FutureExt};
use serde_json::json;

use super::agent::Worker;
use super::context::Context;
use super::recorder::Series;
use super::subject::handed_on;
use crate::gate::Flag;
use crate::run::{EventKind, Status, TaskId, TaskStart};
use crate::workspace::Agent;

pub(super) struct Assignment<'a> {
    pub task: TaskId,
    pub agent: &'a Agent,
    pub path: String,
    pub input: String,
    /// A coordinator's task for itself: its input has been judged, and it delegates no further.
    pub is_own: bool,
}

#[derive(Debug, Clone)]
pub(super) struct TaskResult {
    pub answer: Result<Answer, TaskError>,
    /// What stands against it, from its own checks and from the tasks below it.
    pub flags: Vec<Flag>,
}

#[derive(Debug, Clone)]
pub(super) struct Answer {
    pub text: String,
    pub attempt: usize,
}

/// Why a task gave no answer. The message holds none of the agent's own text.
#[derive(Debug, Clone)]
pub(super) struct TaskError {
    pub status: Status,
    pub code: &'static str,
    pub message: String,
    /// What a refused input is told.
    pub response: Option<String>,
}

impl TaskError {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            status: Status::Failed,
            code,
            message: message.into(),
            response: None,
        }
    }
}

impl TaskResult {
    pub fn status(&self) -> Status {
        self.answer
            .as_ref()
            .map_or_else(|error| error.status, |_| Status::of_answer(&self.flags))
    }

    pub fn is_clean(&self) -> bool {
        self.answer.is_ok() && !self.flags.iter().any(Flag::is_annotated)
    }

    /// The bare answer, or the error as JSON.
    pub fn raw(&self) -> String {
        match &self.answer {
            Ok(answer) => answer.text.clone(),
            Err(error) => {
                json!({"status": "error", "error": {"code": error.code, "message": error.message}})
                    .to_string()
            }
        }
    }

    /// Those that another agent is shown, so that a doubtful result looks doubtful.
    pub fn shown_flags(&self) -> &[Flag] {
        if self.answer.is_ok() {
            &self.flags
        } else {
            &[]
        }
    }

    pub fn handed_on(&self) -> String {
        handed_on(&self.raw(), self.shown_flags())
    }
}

/// What is left of `task_timeout_seconds`. It does not run while a coordinator waits for its tasks.
pub(super) struct Clock {
    limit: Duration,
    spent: Duration,
}

impl Clock {
    pub fn new(limit: Option<Duration>) -> Self {
        Self {
            limit: limit.unwrap_or(Duration::MAX),
            spent: Duration::ZERO,
        }
    }

    pub async fn time<T>(&mut self, work: impl Future<Output = T>) -> Result<T, TaskError> {
        let started = Instant::now();
        let outcome = tokio::time::timeout(self.limit.saturating_sub(self.spent), work).await;
        self.spent += started.elapsed();
        let seconds = self.limit.as_secs_f64();
        outcome.map_err(|_| {
            TaskError::new(
                "timeout",
                format!("the task timed out after {seconds} s (task_timeout_seconds)"),
            )
        })
    }
}

impl<'a> Context<'a> {
    pub(super) fn announce(
        &self,
        parent: Option<TaskId>,
        agent: &Agent,
        name: &str,
        instruction: &str,
        waits_for: &[String],
    ) -> TaskId {
        self.recorder.introduce(Series::Task, |task| {
            EventKind::TaskPlanned(TaskStart {
                task,
                parent,
                agent: agent.id.clone(),
                name: name.to_owned(),
                instruction: instruction.to_owned(),
                waits_for: waits_for.to_vec(),
            })
        })
    }

    pub(super) fn run_task(&'a self, assignment: Assignment<'a>) -> BoxFuture<'a, TaskResult> {
        async move {
            let task = assignment.task;
            let seat = self.seats.acquire().await.ok();
            self.recorder.emit(EventKind::TaskStarted { task });
            let result = Worker::new(self, assignment, seat).work().await;
            self.end_task(task, &result);
            result
        }
        .boxed()
    }

    pub(super) fn end_task(&self, task: TaskId, result: &TaskResult) {
        self.recorder.emit(EventKind::TaskEnded {
            task,
            status: result.status(),
            attempt: result.answer.as_ref().ok().map(|answer| answer.attempt),
            error: result
                .answer
                .as_ref()
                .err()
                .map(|error| error.message.clone()),
        });
    }
}
