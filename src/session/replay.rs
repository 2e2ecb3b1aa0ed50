//! Requests that start from a stored run: rerun, fork and re-judge.

use super::RunRequest;
use super::evidence::evidence;
use super::runnable;
use crate::engine::{DirectCheck, Overrides, ReplayCache};
use crate::gate::Trigger;
use crate::model::Finish;
use crate::run::{Attempt, Origin, Run, Task, TaskId};
use crate::workspace::{Binding, Workspace};

/// The same input on today's files, with each unchanged call answered from `run`.
pub fn rerun_request(run: &Run) -> Result<RunRequest, String> {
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
) -> Result<RunRequest, String> {
    ensure_whole(run)?;
    let (_, attempt) = attempt_of(run, task, attempt)?;
    let call = run
        .latest_call(attempt)
        .ok_or("this attempt made no model call to fork from")?;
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
) -> Result<RunRequest, String> {
    let (judged, answered) = attempt_of(run, task, attempt)?;
    let reply = &run.calls[answered
        .answer
        .ok_or("this attempt gave no answer to judge")?]
    .reply;
    if reply.finish != Finish::Complete {
        return Err("this reply was cut off or refused, and no check can pass it".to_owned());
    }
    let topology =
        runnable(workspace, &run.header.topology).map_err(|refusal| refusal.to_string())?;
    let id = &judged.start.agent;
    let agent = topology.agent(id);
    let agent =
        agent.ok_or_else(|| format!("`{}` no longer has the agent `{id}`", topology.name))?;
    let applies = |binding: &&Binding| binding.trigger == Trigger::PostOutput && binding.covers(id);
    let bindings: Vec<Binding> = topology.bindings.iter().filter(applies).cloned().collect();
    if agent.output_schema.is_none() && !bindings.iter().any(|binding| binding.mode.is_evaluated())
    {
        return Err(format!(
            "`{id}` has no output_schema and no post_output check to judge it"
        ));
    }
    let answered_us = answered
        .answer
        .map_or(0, |call| run.calls[call].span.until(run.elapsed_us).end);
    let probe = DirectCheck {
        agent: id.clone(),
        content: reply.text.clone(),
        trigger: Trigger::PostOutput,
        bindings,
        shape: true,
        evidence: evidence(run, judged, attempt, answered_us),
        scope: run
            .scope(answered_us)
            .and_then(|scope| serde_json::from_str(scope).ok()),
    };
    let origin = Origin::Rejudge {
        of: run.header.run_id.clone(),
    };
    Ok(RunRequest {
        probe: Some(probe),
        ..request(run, &super::evidence::request(run, judged), origin)
    })
}

pub(crate) fn attempt_of(
    run: &Run,
    task: TaskId,
    attempt: usize,
) -> Result<(&Task, &Attempt), String> {
    let found = run
        .tasks
        .get(task.index())
        .and_then(|task| Some((task, task.attempts.get(attempt)?)));
    found.ok_or_else(|| "the run has no such attempt".to_owned())
}

pub(crate) fn ensure_whole(run: &Run) -> Result<(), String> {
    match &run.header.origin {
        Origin::Rejudge { of } => Err(format!(
            "this run only judged a reply again; use the run {of}"
        )),
        _ if run.is_direct_check() => {
            Err("this run only handed a text to a check, and called no agent".to_owned())
        }
        _ => Ok(()),
    }
}

fn request(run: &Run, input: &str, origin: Origin) -> RunRequest {
    RunRequest {
        topology: run.header.topology.clone(),
        input: input.to_owned(),
        origin,
        overrides: Overrides::new(None, None),
        ..RunRequest::default()
    }
}
