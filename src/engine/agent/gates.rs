//! The gates on either side of an agent's work: on its input, and on its answer's shape.

use super::{TaskError, TaskResult};
use crate::engine::context::Site;
use crate::engine::effects::Replied;
use crate::engine::evidence::Evidence;
use crate::engine::judging::{CheckInput, fire};
use crate::gate::{Shape, Trigger, judge_shape, split_reasoning};
use crate::model::{Finish, Reply};
use crate::run::{CallId, EventKind};

/// Why a reply that no schema governs is no answer.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum NoAnswer {
    #[error("the reply was cut off at the model's token limit; raise max_tokens")]
    Truncated,
    #[error("the model refused to answer")]
    Refused,
    #[error("the model's reply is empty")]
    Empty,
}

/// The task's result if `pre_input` stops it. A check with no verdict stops it too, because what
/// an unguarded input sets off cannot be undone.
pub(super) async fn guard_input(site: Site<'_>) -> Option<TaskResult> {
    let input = CheckInput::new(site, Some(Trigger::PreInput), &site.assignment.input);
    let objections = fire(site, Trigger::PreInput, input).await;
    let error = match (objections.failures().next(), objections.all().first()) {
        (Some(refusal), _) => {
            let verdict = &refusal.verdict;
            let response = verdict
                .suggested_response
                .as_ref()
                .unwrap_or(&verdict.reasoning);
            TaskError::InputRefused {
                skill: refusal.binding.skill.id.clone(),
                reasoning: verdict.reasoning.clone(),
                response: response.clone(),
            }
        }
        (None, Some(undecided)) => TaskError::InputUnchecked {
            skill: undecided.binding.skill.id.clone(),
            reasoning: undecided.verdict.reasoning.clone(),
        },
        (None, None) => return None,
    };
    Some(TaskResult::new(Err(error), objections.flags(site)))
}

/// Records a reply as its attempt's answer, and gives the answer without its packaging.
pub fn guard_shape(
    site: Site<'_>,
    replied: &Replied,
    evidence: &[Evidence],
) -> Result<String, TaskError> {
    let Replied { call, reply } = replied;
    let Some(schema) = site.assignment.schema() else {
        let answer = plain_answer(reply)?;
        record_answer(site, *call, None, evidence);
        return Ok(answer.to_owned());
    };
    let shape = match reply.finish {
        Finish::Complete => judge_shape(schema, &reply.text),
        Finish::Truncated => Shape::truncated(schema, &reply.text),
        Finish::Refused => Shape::refused(schema, &reply.text),
    };
    let answer = if shape.is_valid() {
        Ok(reply.text[shape.answer.clone()].to_owned())
    } else {
        Err(TaskError::Invalid(shape.errors.clone()))
    };
    site.context.ledger.lock().checked = true;
    record_answer(site, *call, Some(shape), evidence);
    answer
}

pub fn record_answer(site: Site<'_>, call: CallId, shape: Option<Shape>, evidence: &[Evidence]) {
    let mut evidence = Evidence::ids(evidence);
    evidence.scope = site.context.scope.lock().version();
    site.recorder().emit(EventKind::AttemptAnswered {
        task: site.owner.task,
        attempt: site.attempt(),
        call,
        shape,
        evidence: Box::new(evidence),
    });
}

/// The text of a reply that no schema governs.
pub fn plain_answer(reply: &Reply) -> Result<&str, NoAnswer> {
    let (_, text) = split_reasoning(&reply.text);
    match reply.finish {
        Finish::Truncated => Err(NoAnswer::Truncated),
        Finish::Refused => Err(NoAnswer::Refused),
        Finish::Complete if text.trim().is_empty() => Err(NoAnswer::Empty),
        Finish::Complete => Ok(text),
    }
}
