//! The gates on either side of an agent's work: its input, and its answer's shape.

use super::context::{Context, Site};
use super::skill::plain_answer;
use super::subject::Subject;
use super::task::{TaskError, TaskResult};
use crate::gate::{Shape, ShapeError, Trigger, judge_shape};
use crate::model::{Finish, Reply};
use crate::run::{CallId, EventKind, Status};

/// Why a reply is no answer.
pub(super) enum Unfit {
    Shape(Vec<ShapeError>),
    /// Cut off, refused or empty, with no schema to judge it.
    Plain(String),
}

impl From<Unfit> for TaskError {
    fn from(unfit: Unfit) -> Self {
        match unfit {
            Unfit::Plain(message) => Self::new("no_answer", message),
            Unfit::Shape(errors) => {
                let mut headlines: Vec<String> = errors.iter().map(ShapeError::headline).collect();
                headlines.dedup();
                let message = format!(
                    "the answer never met its output_schema: {}",
                    headlines.join(", ")
                );
                Self {
                    status: Status::Invalid,
                    ..Self::new("invalid_output", message)
                }
            }
        }
    }
}

impl Context<'_> {
    /// The task's result if `pre_input` stops it. A check with no verdict stops it too, because
    /// what an unguarded input sets off cannot be undone.
    pub(super) async fn guard_input(&self, site: Site<'_>, input: &str) -> Option<TaskResult> {
        let subject = Subject::new(Some(Trigger::PreInput), &site.agent.id, input, input);
        let objections = self.fire(Trigger::PreInput, site, subject).await;
        let error = match objections.failures().next() {
            Some((skill, verdict)) => TaskError {
                status: Status::Rejected,
                response: Some(
                    verdict
                        .suggested_response
                        .clone()
                        .unwrap_or_else(|| verdict.reasoning.clone()),
                ),
                ..TaskError::new(
                    "input_refused",
                    format!("`{skill}` refused the input: {}", verdict.reasoning),
                )
            },
            None => {
                let (skill, verdict) = objections.all().next()?;
                TaskError::new(
                    "input_unchecked",
                    format!(
                        "the pre_input check `{skill}` gave no verdict: {}",
                        verdict.reasoning
                    ),
                )
            }
        };
        Some(TaskResult {
            answer: Err(error),
            flags: objections.flags(&site.agent.id),
        })
    }

    /// Records `reply` as its attempt's answer, and gives the answer without its packaging.
    pub(super) fn guard_shape(
        &self,
        site: Site<'_>,
        call: CallId,
        reply: &Reply,
    ) -> Result<String, Unfit> {
        let shape = site
            .agent
            .output_schema
            .as_deref()
            .map(|schema| match reply.finish {
                Finish::Complete => judge_shape(schema, &reply.text),
                Finish::Truncated => Shape::truncated(schema, &reply.text),
                Finish::Refused => Shape::refused(schema, &reply.text),
            });
        let answer = match &shape {
            None => plain_answer(reply).map_err(Unfit::Plain),
            Some(shape) if shape.is_valid() => Ok(&reply.text[shape.answer.clone()]),
            Some(shape) => Err(Unfit::Shape(shape.errors.clone())),
        };
        self.ledger().checked |= shape.is_some();
        if shape.is_some() || answer.is_ok() {
            self.record_answer(site, call, shape);
        }
        answer.map(str::to_owned)
    }

    pub(super) fn record_answer(&self, site: Site<'_>, call: CallId, shape: Option<Shape>) {
        let (task, attempt) = (site.owner.task, site.owner.attempt.unwrap_or(0));
        self.recorder.emit(EventKind::AttemptAnswered {
            task,
            attempt,
            call,
            shape,
        });
    }
}
