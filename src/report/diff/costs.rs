//! The table of what each task came to and cost in each run.

use super::TaskPair;
use crate::report::lines::{Line, Tone};
use crate::report::tree::TaskNode;

pub(super) fn rows(pairs: &[TaskPair<'_>]) -> Vec<Line> {
    let headings = ["task", "status", "retries", "tokens", "time"];
    let mut rows = vec![headings.map(|heading| Tone::Dim.of(heading)).to_vec()];
    for pair in pairs {
        let mut row = vec![Tone::Plain.of(&pair.name)];
        for (before, after) in cells(pair.old).into_iter().zip(cells(pair.new)) {
            if before == after {
                row.push(Tone::Dim.of(before));
            } else {
                row.push(Tone::Plain.of(format!("{before} → {after}")));
            }
        }
        rows.push(row);
    }
    rows
}

fn cells(task: Option<TaskNode<'_>>) -> [String; 4] {
    let Some(task) = task else {
        return ["none"; 4].map(str::to_owned);
    };
    [
        task.state().to_string(),
        task.retries().to_string(),
        task.billed_tokens().to_string(),
        task.took(),
    ]
}
