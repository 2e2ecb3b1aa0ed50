//! How a task ended.

use std::time::Duration;

use serde_json::json;

use super::NoAnswer;
use crate::engine::effects::ModelCallError;
use crate::engine::evidence::handed_on;
use crate::engine::judging::{LiftedFlag, RaisedFlag};
use crate::gate::{Flag, ShapeError};
use crate::run::Status;

#[derive(Debug, Clone)]
pub struct TaskResult {
    pub answer: Result<Answer, TaskError>,
    /// What stands against the task, from its own checks and from the tasks below it.
    pub flags: Vec<RaisedFlag>,
    /// The flags that redos at or below the task have lifted, which an answer above may bring back.
    pub lifted: Vec<LiftedFlag>,
}

#[derive(Debug, Clone)]
pub struct Answer {
    pub text: String,
    pub attempt: usize,
}

/// Why a task gave no answer. No message holds text of the agent's that its checks have not judged.
#[derive(Debug, Clone, thiserror::Error)]
pub enum TaskError {
    #[error("`{skill}` refused the input: {reasoning}")]
    InputRefused {
        skill: String,
        reasoning: String,
        /// What the sender of the input is told.
        response: String,
    },
    #[error("the pre_input check `{skill}` gave no verdict: {reasoning}")]
    InputUnchecked { skill: String, reasoning: String },
    #[error(transparent)]
    Model(#[from] ModelCallError),
    #[error(transparent)]
    NoAnswer(#[from] NoAnswer),
    #[error("the answer never met its output_schema: {}", headlines(.0))]
    Invalid(Vec<ShapeError>),
    #[error("it reported an error: {0}")]
    Reported(String),
    #[error("it kept writing its call of `{0}` as text, so its server may not parse tool calls")]
    WrittenCall(String),
    #[error("it kept answering without writing the scope that `planning` requires")]
    NoScope,
    #[error("the task reached its limit of {0} model calls (max_steps_per_agent)")]
    CallLimit(usize),
    #[error("the task timed out after {} s (task_timeout_seconds)", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("skipped, because `{dependency}` gave no answer")]
    Skipped { dependency: String },
}

impl TaskError {
    fn status(&self) -> Status {
        match self {
            Self::InputRefused { .. } => Status::Rejected,
            Self::Invalid(_) => Status::Invalid,
            _ => Status::Failed,
        }
    }

    /// The name by which a coordinator's model can tell the kinds apart.
    fn code(&self) -> &'static str {
        match self {
            Self::InputRefused { .. } => "input_refused",
            Self::InputUnchecked { .. } => "input_unchecked",
            Self::Model(_) => "model_error",
            Self::NoAnswer(_) => "no_answer",
            Self::Invalid(_) => "invalid_output",
            Self::Reported(_) => "reported_error",
            Self::WrittenCall(_) => "no_answer",
            Self::NoScope => "no_scope",
            Self::CallLimit(_) => "limit",
            Self::TimedOut(_) => "timeout",
            Self::Skipped { .. } => "skipped",
        }
    }
}

fn headlines(errors: &[ShapeError]) -> String {
    let mut headlines: Vec<String> = errors.iter().map(ShapeError::headline).collect();
    headlines.dedup();
    headlines.join(", ")
}

impl TaskResult {
    pub fn new(answer: Result<Answer, TaskError>, flags: Vec<RaisedFlag>) -> Self {
        Self {
            answer,
            flags,
            lifted: Vec::new(),
        }
    }

    pub fn failed(error: TaskError) -> Self {
        Self::new(Err(error), Vec::new())
    }

    pub fn plain_flags(&self) -> Vec<Flag> {
        self.flags
            .iter()
            .map(|raised| raised.flag.clone())
            .collect()
    }

    pub fn status(&self) -> Status {
        match &self.answer {
            Ok(_) => Status::of_answer(&self.plain_flags()),
            Err(error) => error.status(),
        }
    }

    pub fn is_clean(&self) -> bool {
        self.answer.is_ok() && !self.flags.iter().any(|raised| raised.flag.is_annotated())
    }

    /// The bare answer, or the error as JSON.
    pub fn raw(&self) -> String {
        match &self.answer {
            Ok(answer) => answer.text.clone(),
            Err(error) => {
                let error = json!({"code": error.code(), "message": error.to_string()});
                json!({"status": "error", "error": error}).to_string()
            }
        }
    }

    /// The flags that another agent is shown, so that a doubtful answer looks doubtful.
    pub fn shown_flags(&self) -> Vec<Flag> {
        if self.answer.is_ok() {
            self.plain_flags()
        } else {
            Vec::new()
        }
    }

    pub fn handed_on(&self) -> String {
        handed_on(&self.raw(), &self.shown_flags())
    }
}
