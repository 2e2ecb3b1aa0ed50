//! Comparing paired tasks stage by stage. Stage 0 is a task's input, and stage n its nth attempt.

use indexmap::IndexSet;

use super::{TaskPair, texts};
use crate::report::lines::{Report, Tone};
use crate::report::tree::{
    AttemptNode, CallNode, CheckNode, Quote, RunNode, StepNode, TaskNode, ToolNode,
};
use crate::text::shorten;

/// How much of a finding is shown, in characters.
const LONGEST_FINDING: usize = 400;

/// What a task said and heard at one stage.
#[derive(Default)]
struct Stage<'a> {
    /// The instruction, or the attempt's reply.
    text: Quote<'a>,
    /// The shape errors, tool calls and verdicts, a line each.
    findings: Vec<String>,
    /// When the text was settled. A coordinator's reply is settled after those of its tasks, whose
    /// results it follows from.
    settled_us: u64,
}

/// Where two runs differ. The least is where they part.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Difference {
    /// Times in the two runs cannot be compared, so the new run's stages all come first.
    is_only_in_old: bool,
    settled_us: u64,
    place: String,
}

/// Adds every stage that differs to `report`, and names the earliest.
pub(super) fn compare(
    report: &mut Report,
    old: RunNode<'_>,
    new: RunNode<'_>,
    pairs: &[TaskPair<'_>],
) -> Option<String> {
    let mut differences = Vec::new();
    for pair in pairs {
        let before = pair.old.map(|task| stages(old, task)).unwrap_or_default();
        let after = pair.new.map(|task| stages(new, task)).unwrap_or_default();
        for index in 0..before.len().max(after.len()) {
            let (was, is) = (before.get(index), after.get(index));
            if let (Some(was), Some(is)) = (was, is)
                && was.text == is.text
                && was.findings == is.findings
            {
                continue;
            }
            let place = match index {
                0 => format!("{}, input", pair.name),
                _ => format!("{}, attempt {index}", pair.name),
            };
            add_stage(report, &place, was, is);
            differences.push(Difference {
                is_only_in_old: is.is_none(),
                settled_us: is.or(was).map_or(0, |stage| stage.settled_us),
                place,
            });
        }
    }
    differences.into_iter().min().map(|earliest| earliest.place)
}

fn stages<'a>(run: RunNode<'a>, task: TaskNode<'a>) -> Vec<Stage<'a>> {
    let mut stages = vec![Stage {
        text: task.instruction(),
        findings: task.input_checks().map(check_line).collect(),
        settled_us: task.record.span.start_us,
    }];
    for attempt in task.attempts() {
        let call = attempt.latest_call();
        let span = call.map_or(task.record.span, |call| call.record.span);
        stages.push(Stage {
            text: call.map(CallNode::reply).unwrap_or_default(),
            findings: findings(attempt),
            settled_us: span.until(run.record.elapsed_us).end,
        });
    }
    stages
}

fn findings(attempt: AttemptNode<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(shape) = attempt.shape() {
        for finding in shape.findings() {
            let description = finding.description();
            lines.push(format!("{} {}", finding.state().mark, description.as_str()));
        }
    }
    for step in attempt.steps() {
        match step {
            StepNode::Call(call) => {
                if let Some(error) = call.error() {
                    lines.push(format!("! {}", error.as_str()));
                }
            }
            StepNode::Shape(_) => {}
            StepNode::Tool(tool) => lines.push(tool_line(tool)),
            StepNode::Check(check) => lines.push(check_line(check)),
        }
    }
    lines
}

/// Only a skill's result is given. A delegation's result is compared in the task that made it.
fn tool_line(tool: ToolNode<'_>) -> String {
    let name = tool.name().as_str();
    let mut line = format!("→ {name} {}", tool.arguments().as_str());
    if tool.record.start.is_skill
        && let Some(result) = tool.as_told()
    {
        line += " ← ";
        line += result.as_str();
    }
    line
}

fn check_line(check: CheckNode<'_>) -> String {
    let state = check.state();
    let mut line = format!("{} {}: {}", state.mark, check.title().as_str(), state.words);
    if let Some(verdict) = check.verdict() {
        line += ". ";
        line += verdict.reasoning().as_str();
        for claim in verdict.claims() {
            line += &format!(" [{}]", claim.text().as_str());
        }
    }
    line
}

fn add_stage(report: &mut Report, place: &str, old: Option<&Stage<'_>>, new: Option<&Stage<'_>>) {
    report.heading(match (old, new) {
        (None, _) => format!("{place} (only in the second run)"),
        (_, None) => format!("{place} (only in the first run)"),
        _ => place.to_owned(),
    });
    let empty = Stage::default();
    let (old, new) = (old.unwrap_or(&empty), new.unwrap_or(&empty));
    if old.text != new.text {
        texts::add_changes(report, old.text.as_str(), new.text.as_str());
    }
    let before: IndexSet<&String> = old.findings.iter().collect();
    let after: IndexSet<&String> = new.findings.iter().collect();
    for gone in before.difference(&after) {
        report.line(
            2,
            [Tone::Removed.of(format!("- {}", shorten(gone, LONGEST_FINDING)))],
        );
    }
    for come in after.difference(&before) {
        report.line(
            2,
            [Tone::Added.of(format!("+ {}", shorten(come, LONGEST_FINDING)))],
        );
    }
}
