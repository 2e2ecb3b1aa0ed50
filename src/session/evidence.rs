//! The texts that a stored run's agents and judges were given, from the ids that it recorded.

use std::sync::Arc;

use crate::engine::{Evidence, results_json, task_input};
use crate::run::{Check, Given, Run, SourceText, Task, TaskId};

/// The input that a task was given.
pub(crate) fn request(run: &Run, task: &Task) -> String {
    let results: Vec<_> = task
        .builds_on
        .iter()
        .map(|earlier| task_result(run, *earlier))
        .collect();
    task_input(&task.start.instruction, &results)
}

/// The results of the tools in `given`, and then those of its tasks.
pub(crate) fn evidence(run: &Run, given: &Given) -> Vec<Evidence> {
    let mut all = Vec::new();
    for tool in given.tools.iter().map(|tool| &run.tools[*tool]) {
        if let Some(end) = &tool.end {
            let arguments = run.written_arguments(tool);
            all.push(Evidence::of_tool(
                &tool.start.name,
                arguments,
                &end.as_told(),
            ));
        }
    }
    all.extend(given.tasks.iter().map(|task| task_result(run, *task)));
    all
}

/// The content that a `checkpoint` or `pre_synthesis` check judged.
pub(crate) fn judged_results(run: &Run, check: &Check) -> String {
    results_json(check.start.judges.iter().map(|task| {
        let task = &run.tasks[*task];
        let result = run.result(task).unwrap_or_default().to_owned();
        (task.start.name.as_str(), task.start.agent.as_str(), result)
    }))
}

fn task_result(run: &Run, task: TaskId) -> Evidence {
    let task = &run.tasks[task];
    let shown_flags = match &task.report {
        Some(report) if report.failure.is_none() => report.flags.as_slice(),
        _ => &[],
    };
    let result = run.result(task).unwrap_or_default();
    Evidence::of_task(&task.start.name, &task.start.agent, result, shown_flags)
}

/// The sources that a task had at an attempt's answer, or else in the end, if the run recorded any.
pub(crate) fn sources(
    run: &Run,
    task: TaskId,
    attempt: Option<usize>,
) -> Option<Vec<Arc<SourceText>>> {
    let is_recorded = !run.sources.is_empty() && task.index() < run.tasks.len();
    is_recorded.then(|| SourceText::of_task(run, task, attempt))
}
