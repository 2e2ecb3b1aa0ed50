//! Runs a plan's tasks, each as soon as its own dependencies have ended.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::plan::Plan;
use crate::engine::agent::{Assignment, TaskError, TaskResult, run_task};
use crate::engine::context::Site;
use crate::engine::evidence::{Evidence, cut_warning, task_input};
use crate::engine::judging::{JudgingLedger, LedgerMark, OpenObjections, RaisedFlag};
use crate::gate::{Flag, Trigger};
use crate::run::{EventKind, TaskId};

/// How much of a plan is run in one go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// Only the tasks that can start now, so that a checkpoint can judge them before the next.
    OneBatch,
    ToTheEnd,
}

/// A task that has been started.
struct Started {
    task: TaskId,
    name: String,
    path: String,
    /// Only what goes well after this mark can lift a flag of the task's earlier result.
    since: LedgerMark,
}

pub(super) async fn run_plan<'a>(site: Site<'a>, plan: &mut Plan<'a>, extent: Extent) {
    let mut running = FuturesUnordered::new();
    let mut may_start = true;
    loop {
        skip_doomed(site, plan);
        if may_start {
            for name in plan.ready() {
                let assignment = assign(site, plan, &name);
                let started = Started {
                    task: assignment.task,
                    name,
                    path: assignment.path.clone(),
                    since: site.context.ledger.lock().mark(),
                };
                let work = run_task(site.context, assignment);
                running.push(async move { (started, work.await) });
            }
        }
        may_start = extent == Extent::ToTheEnd;
        let Some((started, result)) = running.next().await else {
            return;
        };
        let result = with_all_flags(&mut site.context.ledger.lock(), plan, &started, result);
        report(site, plan, &started.name, started.task, result);
    }
}

fn assign<'a>(site: Site<'_>, plan: &mut Plan<'a>, name: &str) -> Assignment<'a> {
    let task = plan.start(name);
    let planned = &plan.tasks[name];
    let results =
        plan.evidence(|earlier, _| planned.depends_on.iter().any(|needed| needed == earlier));
    Assignment {
        task,
        agent: planned.agent,
        path: format!("{}/{name}", site.assignment.path),
        input: task_input(&planned.instruction, &results),
        given: Evidence::ids(&results),
        is_own: planned.agent.id == site.agent().id,
        objections: Arc::new(OpenObjections::below(&site.assignment.objections)),
    }
}

/// Adds a flag for a task that failed, and settles each flag of the task's earlier result.
fn with_all_flags(
    ledger: &mut JudgingLedger,
    plan: &Plan<'_>,
    started: &Started,
    mut result: TaskResult,
) -> TaskResult {
    let planned = &plan.tasks[&started.name];
    let agent = &planned.agent.id;
    match &result.answer {
        Ok(_) => {
            let averted = Flag::of_failed_task(agent, "");
            ledger.note_clearance(&started.path, averted.key(), Arc::default());
        }
        Err(error) => {
            // The task's own flag says it all; the verdict that refused its input would repeat it.
            result
                .flags
                .retain(|raised| raised.flag.trigger != Some(Trigger::PreInput));
            let failure = Flag::of_failed_task(agent, &error.to_string());
            result
                .flags
                .insert(0, RaisedFlag::without_text(failure, &started.path));
        }
    }
    if let Some(earlier) = &planned.latest {
        result.lifted.extend_from_slice(&earlier.result.lifted);
        let mut standing = Vec::new();
        for raised in &earlier.result.flags {
            let replacement = result.flags.iter().find(|newer| replaces(newer, raised));
            let redo = replacement.map(|newer| &*newer.judged);
            // A leader that answers without its flagged worker, or a judge that is down this time,
            // lifts nothing.
            match redo.or_else(|| ledger.passed_redo(raised, started.since)) {
                Some(redo) => result.lifted.push(raised.clone().lift(redo)),
                None => standing.push(raised.clone()),
            }
        }
        result.flags.append(&mut standing);
    }
    for raised in &mut result.flags {
        raised.flag.task.get_or_insert_with(|| started.name.clone());
    }
    result
}

/// The `newer` flag says the same as the `older` one, at least as strongly.
fn replaces(newer: &RaisedFlag, older: &RaisedFlag) -> bool {
    newer.is_like(older) && (newer.flag.verdict.is_failure() || !older.flag.verdict.is_failure())
}

fn report(site: Site<'_>, plan: &mut Plan<'_>, name: &str, task: TaskId, result: TaskResult) {
    site.recorder().emit(EventKind::TaskReported {
        task,
        failure: result.answer.is_err().then(|| result.raw()),
        flags: result.plain_flags(),
    });
    if let Ok(answer) = &result.answer
        && let Some(warning) = cut_warning(name, &answer.text)
    {
        site.recorder().warn(warning);
    }
    plan.finish(name, task, result);
}

/// Skips each task that depends on one with no answer.
fn skip_doomed(site: Site<'_>, plan: &mut Plan<'_>) {
    while let Some((name, dependency)) = next_doomed(plan) {
        let task = plan.start(&name);
        let error = TaskError::Skipped { dependency };
        site.recorder().emit(EventKind::TaskSkipped {
            task,
            reason: error.to_string(),
        });
        let result = match plan.tasks[&name].latest.take() {
            Some(earlier) => TaskResult {
                answer: Err(error),
                ..earlier.result
            },
            None => TaskResult::failed(error),
        };
        report(site, plan, &name, task, result);
    }
}

/// A task that is ready but for a failed dependency, and that dependency.
fn next_doomed(plan: &Plan<'_>) -> Option<(String, String)> {
    plan.ready().into_iter().find_map(|name| {
        let dependency = plan.failed_dependency(&name)?.to_owned();
        Some((name, dependency))
    })
}
