//! A run as a report for an issue tracker. Everyone else's words are inside code, where no link,
//! mention, image or HTML comes alive.

use super::tree::{
    AttemptNode, CallNode, CheckNode, OutcomeNode, RunNode, ShapeNode, StepNode, TaskNode,
};
use crate::run::Run;
use crate::text::{one_line, visible};

pub fn markdown(run: &Run) -> String {
    let run = RunNode::new(run);
    let mut title = format!("# {}: {}", code(run.topology()), run.state());
    if let Some(note) = run.never_fired_note() {
        title += &format!(" ({})", code(note));
    }
    let mut blocks = vec![
        title,
        format!("Run {}: {}", code(run.id()), code(run.facts())),
        "## Input".to_owned(),
        fenced(run.input()),
    ];
    if let Some(outcome) = run.outcome() {
        add_outcome(&mut blocks, run, outcome);
    }
    for task in run.tasks() {
        add_task(&mut blocks, task);
    }
    blocks.join("\n\n") + "\n"
}

fn add_outcome(blocks: &mut Vec<String>, run: RunNode<'_>, outcome: OutcomeNode<'_>) {
    if let Some(answer) = outcome.annotated_answer() {
        blocks.push(format!("## Answer\n\n{}", fenced(answer)));
    }
    if let Some(error) = outcome.error() {
        blocks.push(format!("## Error\n\n{}", fenced(error)));
    }
    let mut items = Vec::new();
    if let Some(note) = run.unsourced_note() {
        items.push(format!("- {}", code(note)));
    }
    for warning in run.warnings() {
        items.push(format!("- {}", code(warning)));
    }
    for skill in outcome.never_fired() {
        items.push(format!("- {}: {}", OutcomeNode::NEVER_FIRED, code(skill)));
    }
    if !items.is_empty() {
        blocks.push(format!("## Warnings\n\n{}", items.join("\n").trim_end()));
    }
}

fn add_task(blocks: &mut Vec<String>, task: TaskNode<'_>) {
    blocks.push(format!("## {}: {}", code(task.title()), task.state()));
    if task.is_delegated() {
        blocks.push(fenced(task.instruction()));
    }
    let mut items = Vec::new();
    for check in task.input_checks() {
        add_check(&mut items, check, 0);
    }
    add_list(blocks, &items);
    for attempt in task.attempts() {
        add_attempt(blocks, attempt);
    }
    if let Some(error) = task.error() {
        blocks.push(format!("Error: {}", code(error)));
    }
}

fn add_attempt(blocks: &mut Vec<String>, attempt: AttemptNode<'_>) {
    let call = attempt.latest_call();
    let author = match call {
        Some(call) if call.is_given() => format!(", {}", CallNode::GIVEN),
        Some(call) => format!(", by {}", code(call.model())),
        None => String::new(),
    };
    blocks.push(format!("### {}{author}", attempt.title()));
    let reply = call.map(CallNode::reply).unwrap_or_default();
    if !reply.is_empty() {
        blocks.push(fenced(reply));
    }
    let mut items = Vec::new();
    for step in attempt.steps() {
        match step {
            StepNode::Call(_) => {}
            StepNode::Shape(shape) => {
                items.push(format!("- {} `{}`", shape.state().mark, ShapeNode::NAME));
                for finding in shape.findings() {
                    items.push(format!("  - {}", code(finding.description())));
                }
            }
            StepNode::Tool(tool) => {
                let mut item = format!("- called {}", code(tool.name()));
                if let Some(error) = tool.error() {
                    item += &format!(", which failed: {}", code(error));
                }
                items.push(item);
            }
            StepNode::Check(check) => add_check(&mut items, check, 0),
        }
    }
    add_list(blocks, &items);
}

fn add_check(items: &mut Vec<String>, check: CheckNode<'_>, depth: usize) {
    let indent = "  ".repeat(depth);
    let name = code(check.title()) + check.mode_suffix();
    let state = check.state();
    if let Some(verdict) = check.verdict() {
        let reasoning = code(verdict.reasoning());
        items.push(format!(
            "{indent}- {} {name}: {} {reasoning}",
            state.mark, state.words
        ));
        for claim in verdict.claims() {
            items.push(format!("{indent}  - {}", code(claim.text())));
        }
    } else {
        items.push(format!("{indent}- {name}: {}", state.words));
    }
    for part in check.parts() {
        add_check(items, part, depth + 1);
    }
}

fn add_list(blocks: &mut Vec<String>, items: &[String]) {
    if !items.is_empty() {
        blocks.push(items.join("\n"));
    }
}

/// More backticks in a row than `text` has, so that it cannot close them.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn fenced(text: impl AsRef<str>) -> String {
    let text = text.as_ref();
    let fence = backticks(text, 3);
    format!(
        "{fence}text\n{}\n{fence}",
        visible(text).trim_end_matches('\n')
    )
}

fn code(text: impl AsRef<str>) -> String {
    let ticks = backticks(text.as_ref(), 1);
    let text = one_line(&visible(text.as_ref()));
    let pad = if text.contains('`') { " " } else { "" };
    if text.is_empty() {
        text
    } else {
        format!("{ticks}{pad}{text}{pad}{ticks}")
    }
}
