//! What a task's judges were shown, rebuilt from the record of its run.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::engine::Evidence;
use crate::gate::wording::{sections, titled};
use crate::gate::{BindingMode, Flag, Outcome, Trigger, annotate};
use crate::run::{Check, Run, Status, Step, Task, TaskState};

/// The input that a task was given: its instruction, and the results that it waited for.
pub(super) fn request(run: &Run, task: &Task) -> String {
    let siblings = task.start.parent.map(|parent| results(run, &run.tasks[parent], task.span.start_us));
    let needed =
        siblings.into_iter().flatten().filter(|earlier| task.start.waits_for.contains(&earlier.start.name));
    let title = |earlier: &Task| {
        titled("task-result", &[("task", &earlier.start.name), ("agent", &earlier.start.agent)])
    };
    let parts: Vec<_> = needed.map(|earlier| (title(earlier), handed_on(run, earlier))).collect();
    let parts: Vec<_> = parts.iter().map(|(title, text)| (&**title, &**text)).collect();
    match parts.is_empty() {
        true => task.start.instruction.clone(),
        false => format!(
            "{}\n\nThe results that this task builds on:\n\n{}",
            task.start.instruction,
            sections(&parts)
        ),
    }
}

/// The results of its skills up to `attempt`, then those of its tasks at `at_us`.
pub(super) fn evidence(run: &Run, task: &Task, attempt: usize, at_us: u64) -> Vec<Evidence> {
    let skills = run.header.outline.agent(&task.start.agent).map_or(&[][..], |agent| &agent.skills);
    let (mut found, mut asked) = (Vec::new(), Vec::new());
    for step in task.attempts[..=attempt].iter().flat_map(|attempt| &attempt.steps) {
        match *step {
            Step::Call(call) => asked = run.calls[call].reply.tool_calls.iter().collect(),
            Step::Tool(tool) if skills.contains(&run.tools[tool].start.name) => {
                let (start, end) = (&run.tools[tool].start, &run.tools[tool].end);
                // Judges saw the arguments as the model wrote them, without the skill's fixed ones.
                let call =
                    asked.iter().position(|call| call.name == start.name).map(|index| asked.remove(index));
                let arguments = call.map_or(&start.arguments, |call| &call.arguments);
                found.extend(
                    end.as_ref().map(|end| Evidence::of_tool(&start.name, arguments, &end.as_told())),
                );
            }
            _ => {}
        }
    }
    let of_task =
        |result: &Task| Evidence::of_task(&result.start.name, &result.start.agent, &handed_on(run, result));
    found.extend(results(run, task, at_us).into_iter().map(of_task));
    found
}

/// The run's scope, if it had one by `at_us`.
pub(super) fn scope(run: &Run, at_us: u64) -> Option<Value> {
    let mut tools = run.tools.iter().filter(|tool| tool.span.start_us <= at_us);
    let was_written = tools.any(|tool| {
        tool.start.name == "create-scope" && tool.end.as_ref().is_some_and(|end| end.error.is_none())
    });
    serde_json::from_str(run.scope.as_ref().filter(|_| was_written)?).ok()
}

/// What `checkpoint` and `pre_synthesis` judged at `at_us`.
pub(super) fn results_as_json(run: &Run, task: &Task, at_us: u64) -> String {
    let row = |result: &Task| {
        let raw = raw(run, result);
        let value = serde_json::from_str(&raw).unwrap_or(Value::String(raw));
        json!({"task": result.start.name, "agent": result.start.agent, "result": value})
    };
    format!("{:#}", json!({"results": results(run, task, at_us).into_iter().map(row).collect::<Vec<_>>()}))
}

/// Of each of a coordinator's tasks, in the order of its plan, the latest that had ended by `at_us`.
fn results<'a>(run: &'a Run, coordinator: &Task, at_us: u64) -> Vec<&'a Task> {
    let mut latest = IndexMap::new();
    for task in coordinator.children.iter().map(|child| &run.tasks[*child]) {
        let result = latest.entry(&task.start.name).or_insert(None);
        let has_result = task.state != TaskState::Skipped || is_doomed(task);
        if has_result && task.span.end_us.is_some_and(|end| end <= at_us) {
            *result = Some(task);
        }
    }
    latest.into_values().flatten().collect()
}

/// Skipped for want of another's answer, which is a result; a task dropped from the plan has none.
fn is_doomed(task: &Task) -> bool {
    task.error.as_ref().is_some_and(|reason| reason.starts_with("skipped"))
}

fn handed_on(run: &Run, task: &Task) -> String {
    let flags = if task.delivered.is_some() { flags(run, task) } else { Vec::new() };
    annotate(&raw(run, task), &flags)
}

fn raw(run: &Run, task: &Task) -> String {
    let answer = task.delivered.and_then(|attempt| run.answer(&task.attempts[attempt]));
    let code = match task.state {
        TaskState::Skipped => "skipped",
        TaskState::Ended(Status::Invalid) => "invalid_output",
        TaskState::Ended(Status::Rejected) => "input_refused",
        _ => "model_error",
    };
    let failure = || json!({"status": "error", "error": {"code": code, "message": task.error}}).to_string();
    answer.map_or_else(failure, str::to_owned)
}

/// What stood against a delegated task when it ended.
fn flags(run: &Run, task: &Task) -> Vec<Flag> {
    let agent = &task.start.agent;
    let mut reviews: IndexMap<usize, &Check> = IndexMap::new();
    for trigger in [Trigger::Checkpoint, Trigger::PreSynthesis] {
        let checks = task.checks.iter().map(|check| &run.checks[*check]);
        reviews.extend(
            checks
                .filter(|check| run.binding_of(check).trigger == trigger)
                .map(|check| (check.start.binding, check)),
        );
    }
    let own = task.delivered.into_iter().flat_map(|attempt| run.verdicts_on(&task.attempts[attempt]));
    let objections = own.chain(reviews.into_values()).filter_map(|check| {
        let (binding, verdict) = (run.binding_of(check), check.verdict.as_ref()?);
        let stands = binding.mode == BindingMode::Required && verdict.outcome != Outcome::Pass;
        stands.then(|| Flag::of_check(&binding.skill, agent, binding.trigger, verdict))
    });
    let failure = task.error.as_ref().map(|error| Flag::of_failed_task(agent, error));
    let own = failure
        .into_iter()
        .chain(objections)
        .map(|flag| Flag { task: Some(task.start.name.clone()), ..flag });
    own.chain(results(run, task, u64::MAX).into_iter().flat_map(|below| flags(run, below))).collect()
}
