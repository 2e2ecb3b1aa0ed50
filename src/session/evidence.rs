//! What a task's judges were shown, rebuilt from the record of its run.

use indexmap::IndexMap;

use crate::engine::{Evidence, results_json, task_input};
use crate::run::{Run, Step, Task};

/// The input that a task was given.
pub(crate) fn request(run: &Run, task: &Task) -> String {
    let siblings = task
        .start
        .parent
        .map(|parent| results(run, &run.tasks[parent], task.span.start_us));
    let needed = siblings
        .into_iter()
        .flatten()
        .filter(|earlier| task.start.waits_for.contains(&earlier.start.name));
    task_input(
        &task.start.instruction,
        &needed
            .map(|earlier| handed_on(run, earlier))
            .collect::<Vec<_>>(),
    )
}

/// The results of its skills up to `attempt`, then those of its tasks at `at_us`.
pub(crate) fn evidence(run: &Run, task: &Task, attempt: usize, at_us: u64) -> Vec<Evidence> {
    let skills = run
        .header
        .snapshot
        .agent(&task.start.agent)
        .map_or(&[][..], |agent| &agent.skills);
    let (mut found, mut asked) = (Vec::new(), Vec::new());
    for step in task.attempts[..=attempt]
        .iter()
        .flat_map(|attempt| &attempt.steps)
    {
        match *step {
            Step::Call(call) => asked = run.calls[call].reply.tool_calls.iter().collect(),
            Step::Tool(tool) if skills.contains(&run.tools[tool].start.name) => {
                let (start, end) = (&run.tools[tool].start, &run.tools[tool].end);
                // Judges saw the arguments as the model wrote them, without the skill's fixed ones.
                let call = asked
                    .iter()
                    .position(|call| call.name == start.name)
                    .map(|index| asked.remove(index));
                let arguments = call.map_or(&start.arguments, |call| &call.arguments);
                found.extend(
                    end.as_ref()
                        .map(|end| Evidence::of_tool(&start.name, arguments, &end.as_told())),
                );
            }
            _ => {}
        }
    }
    found.extend(
        results(run, task, at_us)
            .into_iter()
            .map(|result| handed_on(run, result)),
    );
    found
}

/// What `checkpoint` and `pre_synthesis` judged at `at_us`.
pub(crate) fn results_as_json(run: &Run, task: &Task, at_us: u64) -> String {
    let results = results(run, task, at_us).into_iter();
    results_json(results.map(|result| {
        (
            &*result.start.name,
            &*result.start.agent,
            raw(run, result).to_owned(),
        )
    }))
}

/// Of each of a coordinator's tasks, in the order of its plan, the latest that had reported by `at_us`.
fn results<'a>(run: &'a Run, coordinator: &Task, at_us: u64) -> Vec<&'a Task> {
    let mut latest = IndexMap::new();
    for task in coordinator.children.iter().map(|child| &run.tasks[*child]) {
        let result = latest.entry(&task.start.name).or_insert(None);
        if task
            .report
            .as_ref()
            .is_some_and(|report| report.at_us <= at_us)
        {
            *result = Some(task);
        }
    }
    latest.into_values().flatten().collect()
}

fn handed_on(run: &Run, task: &Task) -> Evidence {
    let answered = task
        .report
        .as_ref()
        .filter(|report| report.failure.is_none());
    let flags = answered.map_or(&[][..], |report| &report.flags);
    Evidence::of_task(&task.start.name, &task.start.agent, raw(run, task), flags)
}

fn raw<'a>(run: &'a Run, task: &'a Task) -> &'a str {
    let answer = task
        .delivered
        .and_then(|attempt| run.answer(&task.attempts[attempt]));
    answer
        .or_else(|| task.report.as_ref()?.failure.as_deref())
        .unwrap_or_default()
}
