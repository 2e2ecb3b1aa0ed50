//! The attempts that a gate turned down, as material for evals.

use std::io::{self, Write};

use serde_json::json;

use super::jsonl::write_line;
use crate::report::labels::model_name;
use crate::run::{Run, Status};
use crate::session::evidence::request;

/// One line for each invalid or flagged attempt.
pub fn write_cases(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    for task in &run.tasks {
        for (index, attempt) in task.attempts.iter().enumerate() {
            let Some(status @ (Status::Invalid | Status::Flagged)) =
                run.attempt_status(task, index)
            else {
                continue;
            };
            let objections = run.verdicts_on(attempt).filter_map(|check| {
                let verdict = check.verdict.as_ref().filter(|verdict| verdict.outcome.is_failure())?;
                let (skill, items) = (&check.start.skill, &verdict.items);
                Some(json!({"skill": skill, "verdict": verdict.outcome, "reasoning": verdict.reasoning, "items": items}))
            });
            let retry = task.attempts.get(index + 1).map(|next| {
                json!({"feedback": next.feedback, "reply": run.reply(next), "status": run.attempt_status(task, index + 1)})
            });
            let case = json!({
                "run_id": run.header.run_id,
                "topology": run.header.topology,
                "agent": task.start.agent,
                "task": run.path(task),
                "attempt": index,
                "model": run.latest_call(attempt).map(|call| model_name(&call.start.provider, &call.start.model)),
                "status": status,
                "request": request(run, task),
                "reply": run.reply(attempt),
                "errors": attempt.shape.as_ref().map_or(&[][..], |shape| &shape.errors),
                "verdicts": objections.collect::<Vec<_>>(),
                "retry": retry,
            });
            write_line(out, &case)?;
        }
    }
    Ok(())
}
