//! A run as single lines, for someone who waits on it. The lines hold other people's text, so
//! whoever prints them must make control characters visible.

use super::tree::{CallNode, CheckNode, OutcomeNode, RunNode, ShapeNode, TaskNode, VerdictNode};
use crate::run::{EventKind, Run, Status, Summary, TaskId, TaskState};
use crate::text::{counted, duration, glimpse};

/// How much of a reason fits on a line, in characters.
const GLIMPSE: usize = 160;

pub fn warning(message: &str) -> String {
    format!("{}{message}", RunNode::WARNING)
}

/// The line for an event that is worth one. `run` holds the events before it.
pub fn milestone(run: &Run, event: &EventKind) -> Option<String> {
    let agent = |task: TaskId| TaskNode::new(run, &run.tasks[task]).agent().as_str();
    match event {
        EventKind::AttemptAnswered {
            task,
            shape: Some(shape),
            ..
        } => {
            let shape = ShapeNode::new(shape);
            let line = format!(
                "{} {} · {}",
                shape.state().mark,
                agent(*task),
                ShapeNode::NAME
            );
            let first = shape.findings().next();
            Some(with_reason(
                line,
                first.map(|finding| finding.description()),
            ))
        }
        EventKind::CheckEnded {
            check,
            verdict: Some(verdict),
        } => {
            let check = CheckNode::new(run, &run.checks[*check]);
            if check.is_part() {
                return None;
            }
            let verdict = VerdictNode::new(verdict);
            let line = format!(
                "{} {} · {}{}",
                verdict.state().mark,
                agent(check.record.start.owner.task),
                check.title().as_str(),
                check.mode_suffix()
            );
            Some(with_reason(line, verdict.complaint()))
        }
        EventKind::CallRetrying {
            call,
            reason,
            wait_ms,
        } => {
            let speaker = CallNode::new(&run.calls[*call]).speaker().as_str();
            let line = format!("↻ {speaker} · trying again in {}", duration(wait_ms * 1000));
            Some(with_reason(line, Some(reason)))
        }
        // The root task's error is the run's, which `errors` gives.
        EventKind::TaskEnded {
            task,
            error: Some(error),
            ..
        } if *task != TaskId::ROOT => {
            Some(format!("! {} · {}", agent(*task), glimpse(error, GLIMPSE)))
        }
        _ => None,
    }
}

fn with_reason(line: String, reason: Option<impl AsRef<str>>) -> String {
    match reason {
        Some(reason) => format!("{line}: {}", glimpse(reason.as_ref(), GLIMPSE)),
        None => line,
    }
}

/// The models and tools that are at work, and how many tasks wait.
pub fn activity(run: &Run) -> String {
    let calls = run.calls.iter().filter(|call| call.span.is_open());
    let tools = run.tools.iter().filter(|tool| tool.span.is_open());
    let busy: Vec<&str> = calls
        .map(|call| call.start.speaker.as_str())
        .chain(tools.map(|tool| tool.start.name.as_str()))
        .collect();
    let busy = busy.join(", ");
    let waiting = run
        .tasks
        .iter()
        .filter(|task| task.state == TaskState::Waiting);
    match waiting.count() {
        0 => busy,
        waiting => format!("{busy} · {} waiting", counted(waiting, "task")),
    }
}

/// Why a run gave no answer: its error, and for an invalid one what was wrong with its last reply.
pub fn errors(run: &Run, summary: &Summary) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(error) = OutcomeNode::new(summary).error() {
        lines.push(format!("{}{}", OutcomeNode::ERROR, error.as_str()));
    }
    if summary.status == Status::Invalid
        && let Some(root) = RunNode::new(run).tasks().next()
        && let Some(shape) = root.attempts().last().and_then(|last| last.shape())
    {
        for finding in shape.findings() {
            let mut line = format!("  {}", finding.description().as_str());
            if let Some(location) = finding.rule_location() {
                line += &format!(" ({})", location.as_str());
            }
            lines.push(line);
        }
    }
    lines
}

/// The last line: the status, the checks that never fired, and what the run cost.
pub fn closing(run: &Run, summary: &Summary) -> String {
    let outcome = OutcomeNode::new(summary);
    let mut state = outcome.state().to_string();
    if let Some(note) = outcome.never_fired_note() {
        state += &format!(" ({})", note.as_str());
    }
    let mut facts = vec![state, outcome.spending()];
    facts.extend(run.labels());
    facts.push(format!("run {}", run.header.run_id));
    facts.join(" · ")
}
