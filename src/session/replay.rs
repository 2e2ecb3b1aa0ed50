//! Requests that start from a stored run: rerun, fork and re-judge.

use super::{EarlierRun, Refusal, RunRequest, evidence};
use crate::engine::{DirectCheck, ReplayCache};
use crate::gate::Trigger;
use crate::model::Finish;
use crate::run::{Attempt, Origin, Overrides, Run, Task, TaskId};
use crate::workspace::{Binding, Workspace};

/// Why a stored run cannot be used in the way that was asked.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("this run only judged a reply again; use the run {of}")]
    OnlyRejudged { of: String },
    #[error("this run only handed a text to a check, and called no agent")]
    OnlyChecked,
    #[error("the run has no such attempt")]
    UnknownAttempt,
    #[error("this attempt made no model call to fork from")]
    NoCall,
    #[error("this attempt gave no answer to judge")]
    NoAnswer,
    #[error("this reply was cut off or refused, and no check can pass it")]
    Unfinished,
    #[error("`{topology}` no longer has the agent `{agent}`")]
    AgentGone { topology: String, agent: String },
    #[error("`{agent}` has no output_schema and no post_output check to judge it")]
    NoJudge { agent: String },
    #[error(transparent)]
    Refused(#[from] Refusal),
}

/// The same input on today's files, with each unchanged call answered from `run`.
pub fn rerun_request(run: &Run) -> Result<RunRequest, ReplayError> {
    ensure_whole(run)?;
    let origin = Origin::Rerun {
        of: run.header.run_id.clone(),
    };
    Ok(RunRequest {
        replay: ReplayCache::of(run),
        ..request(run, &run.header.input, origin)
    })
}

/// A rerun in which an attempt's reply is asked for again or, with `typed`, is that text.
pub fn fork_request(
    run: &Run,
    task: TaskId,
    attempt: usize,
    typed: Option<String>,
) -> Result<RunRequest, ReplayError> {
    ensure_whole(run)?;
    let (_, attempt) = attempt_of(run, task, attempt)?;
    let call = run.latest_call(attempt).ok_or(ReplayError::NoCall)?;
    let replay = ReplayCache::forked(run, call, typed);
    let origin = Origin::Fork {
        of: run.header.run_id.clone(),
        edited: replay.is_edited(),
    };
    Ok(RunRequest {
        replay,
        ..request(run, &run.header.input, origin)
    })
}

/// Today's schema and `post_output` checks on an attempt's reply, with what its judges were shown.
pub fn rejudge_request(
    workspace: &Workspace,
    run: &Run,
    task: TaskId,
    attempt: usize,
) -> Result<RunRequest, ReplayError> {
    let sources = evidence::sources(run, task, Some(attempt));
    let (task, attempt) = attempt_of(run, task, attempt)?;
    let reply = &run.calls[attempt.answer.ok_or(ReplayError::NoAnswer)?].reply;
    if reply.finish != Finish::Complete {
        return Err(ReplayError::Unfinished);
    }
    let topology = EarlierRun::of(run).topology(workspace, &run.header.topology)?;
    let id = task.start.agent.clone();
    let Some(agent) = topology.agent(&id) else {
        return Err(ReplayError::AgentGone {
            topology: topology.name.clone(),
            agent: id,
        });
    };
    let applies =
        |binding: &&Binding| binding.trigger == Trigger::PostOutput && binding.covers(&id);
    let bindings: Vec<Binding> = topology.bindings.iter().filter(applies).cloned().collect();
    let has_check = bindings.iter().any(|binding| binding.mode.is_evaluated());
    if (agent.output_schema.is_none() || task.start.own_step) && !has_check {
        return Err(ReplayError::NoJudge { agent: id });
    }
    let scope = attempt.evidence.scope.map(|version| &run.scopes[version]);
    let check = DirectCheck {
        agent: id,
        content: reply.text.clone(),
        trigger: Trigger::PostOutput,
        bindings,
        shape: !task.start.own_step,
        evidence: evidence::evidence(run, &attempt.evidence),
        sources,
        scope: scope.and_then(|scope| serde_json::from_str(scope).ok()),
    };
    let origin = Origin::Rejudge {
        of: run.header.run_id.clone(),
    };
    Ok(RunRequest {
        direct_check: Some(check),
        ..request(run, &evidence::request(run, task), origin)
    })
}

pub(crate) fn attempt_of(
    run: &Run,
    task: TaskId,
    attempt: usize,
) -> Result<(&Task, &Attempt), ReplayError> {
    let task = run
        .tasks
        .get(task.index())
        .ok_or(ReplayError::UnknownAttempt)?;
    let attempt = task
        .attempts
        .get(attempt)
        .ok_or(ReplayError::UnknownAttempt)?;
    Ok((task, attempt))
}

/// Fails for a run that only checked a given text, since it has no agents' work to repeat.
pub(crate) fn ensure_whole(run: &Run) -> Result<(), ReplayError> {
    match &run.header.origin {
        Origin::Rejudge { of } => Err(ReplayError::OnlyRejudged { of: of.clone() }),
        _ if run.is_direct_check() => Err(ReplayError::OnlyChecked),
        _ => Ok(()),
    }
}

fn request(run: &Run, input: &str, origin: Origin) -> RunRequest {
    let mut request = RunRequest {
        topology: run.header.topology.clone(),
        input: input.to_owned(),
        origin,
        overrides: run.header.overrides.clone().unwrap_or_default(),
        earlier: Some(EarlierRun::of(run)),
        ..RunRequest::default()
    };
    request.override_models(Overrides::new(None, None));
    request
}
