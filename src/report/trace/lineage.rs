//! The model calls whose words could have reached a given call.

use std::collections::HashMap;

use crate::run::{Call, CallId, Run, TaskId, ToldAgent};

/// `last` and the calls behind it, oldest first: earlier ones of its task, those of the tasks whose
/// results any of them was given, and the coordinators' up to each instruction. A worker that ran
/// beside it is not among them, whatever it said.
pub(super) fn lineage(run: &Run, last: CallId) -> Vec<&Call> {
    let mut calls_of: HashMap<TaskId, Vec<&Call>> = HashMap::new();
    for call in &run.calls[..=last.index()] {
        calls_of
            .entry(call.start.owner.task)
            .or_default()
            .push(call);
    }
    // Each task that matters, with the latest of its calls that does.
    let mut reached: HashMap<TaskId, CallId> = HashMap::new();
    let mut pending = vec![(run.calls[last].start.owner.task, last)];
    while let Some((task, until)) = pending.pop() {
        if reached.get(&task).is_some_and(|known| *known >= until) {
            continue;
        }
        reached.insert(task, until);
        let start = &run.tasks[task].start;
        if let (Some(parent), Some(planned_by)) = (start.parent, start.planned_by) {
            pending.push((parent, planned_by));
        }
        let calls = calls_of.get(&task).into_iter().flatten();
        for call in calls.take_while(|call| call.start.call <= until) {
            let given = call.start.given.iter().flat_map(|given| &given.tasks);
            pending.extend(given.map(|task| (*task, last)));
        }
    }
    let is_behind = |call: &&Call| {
        let until = reached.get(&call.start.owner.task);
        until.is_some_and(|until| call.start.call <= *until) && was_heard(run, call)
    };
    run.calls[..=last.index()]
        .iter()
        .filter(is_behind)
        .collect()
}

/// A judge's words reach an agent only as feedback.
fn was_heard(run: &Run, call: &Call) -> bool {
    call.start
        .owner
        .for_check
        .is_none_or(|check| matches!(run.told_agent(&run.checks[check]), ToldAgent::Feedback(_)))
}
