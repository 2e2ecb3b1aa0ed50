//! The attempts that a gate turned down, as material for evals.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::jsonl::write_line;
use crate::report::tree::{AttemptNode, RunNode, TaskNode};
use crate::run::{Attempt, Run, Status};
use crate::session::evidence::request;

/// One line for each invalid or flagged attempt.
pub fn write_cases(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    for task in RunNode::new(run).tasks() {
        for attempt in task.attempts() {
            let status = run.attempt_status(task.record, attempt.index);
            if let Some(status @ (Status::Invalid | Status::Flagged)) = status {
                write_line(out, &case(run, task, attempt, status))?;
            }
        }
    }
    Ok(())
}

fn case(run: &Run, task: TaskNode<'_>, attempt: AttemptNode<'_>, status: Status) -> Value {
    let next = attempt.index + 1;
    let retry = task.record.attempts.get(next).map(|retry| {
        json!({
            "feedback": retry.feedback,
            "reply": run.reply(retry),
            "status": run.attempt_status(task.record, next),
        })
    });
    json!({
        "run_id": run.header.run_id,
        "topology": run.header.topology,
        "agent": task.agent().as_str(),
        "task": task.path().as_str(),
        "attempt": attempt.index,
        "model": attempt.latest_call().map(|call| call.model().into_string()),
        "status": status,
        "request": request(run, task.record),
        "reply": run.reply(attempt.record),
        "errors": attempt.shape().map_or(&[][..], |shape| &shape.record.errors),
        "verdicts": objections(run, attempt.record),
        "retry": retry,
    })
}

fn objections(run: &Run, attempt: &Attempt) -> Vec<Value> {
    let mut objections = Vec::new();
    for check in run.verdicts_on(attempt) {
        if let Some(verdict) = &check.verdict
            && verdict.outcome.is_failure()
        {
            objections.push(json!({
                "skill": check.start.skill,
                "verdict": verdict.outcome,
                "reasoning": verdict.reasoning,
                "items": verdict.items,
            }));
        }
    }
    objections
}
