//! Brings a run's events from format 1 up to today's, one at a time as they are read.
//!
//! The history and exported files both pass through here, and neither is rewritten. No event is
//! added or dropped. The order of format 1's events settles a few of the facts that it did not
//! state, and those are filled in. The rest stay absent, and `migrated_from` says why.

use indexmap::IndexMap;

use super::{
    Cause, CheckId, Event, EventKind, Format, Given, Header, Origin, Owner, Run, RunWork, Task,
    TaskId, TaskState, ToolRequest, ToolStart,
};
use crate::gate::Outcome;

/// Follows one run from its first event.
#[derive(Debug, Clone, Default)]
pub struct Migration {
    /// The run so far, without its traffic. A run that is in today's format needs none.
    old_run: Option<Box<Run>>,
}

impl Migration {
    pub fn upgrade(&mut self, event: &mut Event) {
        if let EventKind::RunStarted(header) = &mut event.kind
            && header.format < Format::CURRENT
        {
            upgrade_header(header);
            self.old_run = Some(Box::default());
        }
        if let Some(run) = &mut self.old_run
            && !event.kind.is_traffic()
        {
            fill_in(run, &mut event.kind);
            run.apply(event.clone());
        }
    }
}

fn upgrade_header(header: &mut Header) {
    let is_direct_check = match header.origin {
        Origin::Rejudge { .. } | Origin::Canary { .. } => true,
        // Only a case's `judge` or `rubric` is bound in an eval set's own file.
        Origin::Eval { .. } => {
            let mut bindings = header.snapshot.bindings.iter();
            bindings.any(|binding| binding.location.file.starts_with("evals/"))
        }
        _ => false,
    };
    if is_direct_check {
        header.work = RunWork::DirectCheck;
    }
    header.migrated_from = Some(header.format);
    header.format = Format::CURRENT;
}

fn fill_in(run: &Run, kind: &mut EventKind) {
    let known = |task: TaskId| run.tasks.get(task.index());
    match kind {
        EventKind::TaskStarted { task, builds_on } => {
            if let Some(task) = known(*task) {
                *builds_on = dependencies(run, task);
            }
        }
        EventKind::AttemptStarted {
            task,
            cause: Cause::Revision { .. },
            objections,
            ..
        } => {
            if let Some(task) = known(*task) {
                *objections = objections_to_last_answer(run, task);
            }
        }
        EventKind::AttemptAnswered { task, evidence, .. } => {
            if let Some(task) = known(*task) {
                **evidence = evidence_so_far(run, task);
            }
        }
        EventKind::ToolStarted(start) => {
            if let Some(task) = known(start.owner.task) {
                describe_tool(run, task, start);
            }
        }
        EventKind::ToolEnded { end, .. } => {
            end.refused = end.error.as_deref().is_some_and(is_refusal);
        }
        EventKind::CheckStarted(start) => {
            let binding = run.header.snapshot.bindings.get(start.binding);
            if let Some(task) = known(start.owner.task)
                && binding.is_some_and(|binding| binding.trigger.judges_tasks())
            {
                let settled = plan(run, task)
                    .into_values()
                    .filter(|entry| !entry.is_pending);
                start.judges = settled.filter_map(|entry| entry.result).collect();
            }
        }
        _ => {}
    }
}

#[derive(Default)]
struct PlanEntry {
    /// The latest task of this name that has reported.
    result: Option<TaskId>,
    is_pending: bool,
}

/// A coordinator's plan as it stands, by the tasks' names.
fn plan<'a>(run: &'a Run, coordinator: &Task) -> IndexMap<&'a str, PlanEntry> {
    let mut plan: IndexMap<&str, PlanEntry> = IndexMap::new();
    for child in &coordinator.children {
        let task = &run.tasks[*child];
        let entry = plan.entry(&task.start.name).or_default();
        entry.is_pending = task.state == TaskState::Waiting;
        if task.report.is_some() {
            entry.result = Some(*child);
        }
    }
    plan
}

fn dependencies(run: &Run, task: &Task) -> Vec<TaskId> {
    let waits_for = &task.start.waits_for;
    let Some(parent) = task.start.parent else {
        return Vec::new();
    };
    let siblings = plan(run, &run.tasks[parent]).into_iter();
    let needed = siblings.filter(|(name, _)| waits_for.iter().any(|needed| needed == name));
    needed.filter_map(|(_, entry)| entry.result).collect()
}

fn objections_to_last_answer(run: &Run, task: &Task) -> Vec<CheckId> {
    let verdicts = task
        .attempts
        .last()
        .into_iter()
        .flat_map(|attempt| run.verdicts_on(attempt));
    verdicts
        .filter(|check| run.is_required(check) && check.outcome().is_some_and(Outcome::is_failure))
        .map(|check| check.start.check)
        .collect()
}

fn evidence_so_far(run: &Run, task: &Task) -> Given {
    let tools = task
        .attempts
        .iter()
        .flat_map(|attempt| run.tools_in(&attempt.steps));
    let skills = tools.filter(|tool| tool.start.is_skill);
    Given {
        sources: Vec::new(),
        tools: skills.map(|tool| tool.start.tool).collect(),
        tasks: plan(run, task)
            .into_values()
            .filter_map(|entry| entry.result)
            .collect(),
        scope: run.scopes.len().checked_sub(1),
    }
}

/// Format 1 had four fixed messages for a program that was not allowed to run. An error of the
/// program's own starts with its name or with the server's words, and never like one of these.
fn is_refusal(error: &str) -> bool {
    let after_skill = error
        .strip_prefix('`')
        .and_then(|rest| rest.split_once("` "));
    let reasons = [
        "needs approval, and ",
        "is not declared as a read",
        "needs the scope ",
    ];
    error.starts_with("the user did not approve this call of ")
        || after_skill
            .is_some_and(|(_, rest)| reasons.iter().any(|reason| rest.starts_with(reason)))
}

fn describe_tool(run: &Run, task: &Task, start: &mut ToolStart) {
    let Owner {
        for_check: None,
        for_tool: None,
        ..
    } = start.owner
    else {
        start.is_skill = true;
        return;
    };
    // The synthesis model is offered no skill.
    let is_synthesis = task
        .attempts
        .iter()
        .any(|attempt| attempt.cause == Cause::Synthesis);
    let agent = run.header.snapshot.agent(&task.start.agent);
    start.is_skill = !is_synthesis && agent.is_some_and(|agent| agent.skills.contains(&start.name));
    start.request = request_for(run, task, &start.name);
}

/// The first call of the tool `name`, in the agent's latest reply, that has not been started yet.
fn request_for(run: &Run, task: &Task, name: &str) -> Option<ToolRequest> {
    let steps = &task.attempts.last()?.steps;
    let asking = run.calls_in(steps).next_back()?;
    let call = asking.start.call;
    let same_turn = run.tools_in(steps).filter(|tool| {
        tool.start
            .request
            .is_some_and(|request| request.call == call)
    });
    let started = same_turn.filter(|tool| tool.start.name == name).count();
    let written = asking.reply.tool_calls.iter().enumerate();
    let (index, _) = written
        .filter(|(_, written)| written.name == name)
        .nth(started)?;
    Some(ToolRequest { call, index })
}
