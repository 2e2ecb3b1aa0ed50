//! A run as a report for an issue tracker. Everyone else's words are inside code, where no link,
//! mention, image or HTML comes alive.

use crate::gate::BindingMode;
use crate::report::Span;
use crate::report::labels::{attempt_name, facts, model_name, task_name, task_state};
use crate::run::{Attempt, Check, Run, Step, Task};
use crate::text::{one_line, visible};

pub fn markdown(run: &Run) -> String {
    let mut blocks = vec![
        format!(
            "# {}: {}",
            code(&run.header.topology),
            Span::status(run.status(), !run.is_unchecked()).text
        ),
        format!(
            "Run {}: {}",
            code(&run.header.run_id),
            code(&facts(run).join(" · "))
        ),
        "## Input".to_owned(),
        fenced(&run.header.input),
    ];
    if let Some(end) = &run.summary {
        blocks.extend(
            end.annotated()
                .map(|answer| format!("## Answer\n\n{}", fenced(&answer))),
        );
        blocks.extend(
            end.error
                .as_ref()
                .map(|error| format!("## Error\n\n{}", fenced(error))),
        );
        let silent = end
            .never_fired
            .iter()
            .map(|skill| format!("- never fired: {}\n", code(skill)));
        let notes: String = run
            .warnings
            .iter()
            .map(|warning| format!("- {}\n", code(warning)))
            .chain(silent)
            .collect();
        blocks.extend((!notes.is_empty()).then(|| format!("## Warnings\n\n{}", notes.trim_end())));
    }
    run.tasks
        .iter()
        .for_each(|task| add_task(&mut blocks, run, task));
    blocks.join("\n\n") + "\n"
}

fn add_task(blocks: &mut Vec<String>, run: &Run, task: &Task) {
    blocks.push(format!(
        "## {}: {}",
        code(&task_name(run, task)),
        task_state(run, task).text
    ));
    blocks.extend(task.start.parent.map(|_| fenced(&task.start.instruction)));
    let guards = run.input_checks(task);
    add_list(
        blocks,
        guards
            .flat_map(|check| verdict_items(run, check, 0))
            .collect(),
    );
    for (index, attempt) in task.attempts.iter().enumerate() {
        let model = run
            .latest_call(attempt)
            .map(|call| code(&model_name(&call.start.provider, &call.start.model)));
        let by = model
            .map(|model| format!(", by {model}"))
            .unwrap_or_default();
        blocks.push(format!("### {}{by}", attempt_name(index, attempt)));
        blocks.extend(
            run.latest_call(attempt)
                .map(|call| call.text())
                .filter(|text| !text.is_empty())
                .map(fenced),
        );
        add_list(blocks, findings(run, attempt));
    }
    blocks.extend(
        task.error
            .as_ref()
            .map(|error| format!("Error: {}", code(error))),
    );
}

fn findings(run: &Run, attempt: &Attempt) -> Vec<String> {
    let mut items = Vec::new();
    for step in &attempt.steps {
        match *step {
            Step::Call(call) => {
                let Some(shape) = attempt
                    .shape
                    .as_ref()
                    .filter(|_| attempt.answer == Some(call))
                else {
                    continue;
                };
                items.push(format!(
                    "- {} `output_schema`",
                    if shape.is_valid() { "✓" } else { "✗" }
                ));
                items.extend(
                    shape
                        .errors
                        .iter()
                        .map(|error| format!("  - {}", code(&error.to_string()))),
                );
            }
            Step::Tool(tool) => {
                let error = run.tools[tool]
                    .end
                    .as_ref()
                    .and_then(|end| end.error.as_ref());
                let failed = error
                    .map(|error| format!(", which failed: {}", code(error)))
                    .unwrap_or_default();
                items.push(format!(
                    "- called {}{failed}",
                    code(&run.tools[tool].start.name)
                ));
            }
            Step::Check(check) => items.extend(verdict_items(run, &run.checks[check], 0)),
        }
    }
    items
}

fn verdict_items(run: &Run, check: &Check, depth: usize) -> Vec<String> {
    let (binding, indent) = (run.binding_of(check), "  ".repeat(depth));
    let advisory = if binding.mode == BindingMode::Advisory {
        " (advisory)"
    } else {
        ""
    };
    let name = code(&format!("{} {}", binding.trigger, check.start.skill)) + advisory;
    let mut items = vec![match &check.verdict {
        Some(verdict) => format!(
            "{indent}- {} {name}: {} {}",
            verdict.outcome.mark(),
            verdict.outcome.name(),
            code(&verdict.reasoning)
        ),
        None => format!("{indent}- {name}: no verdict"),
    }];
    items.extend(
        check
            .verdict
            .iter()
            .flat_map(|verdict| &verdict.items)
            .map(|item| format!("{indent}  - {}", code(&item.text))),
    );
    for part in run.checks_in(&check.steps) {
        items.extend(verdict_items(run, part, depth + 1));
    }
    items
}

fn add_list(blocks: &mut Vec<String>, items: Vec<String>) {
    blocks.extend((!items.is_empty()).then(|| items.join("\n")));
}

/// More backticks in a row than `text` has, so that it cannot close them.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn fenced(text: &str) -> String {
    let fence = backticks(text, 3);
    format!(
        "{fence}text\n{}\n{fence}",
        visible(text).trim_end_matches('\n')
    )
}

fn code(text: &str) -> String {
    let (text, ticks) = (one_line(&visible(text)), backticks(text, 1));
    let pad = if text.contains('`') { " " } else { "" };
    if text.is_empty() {
        text
    } else {
        format!("{ticks}{pad}{text}{pad}{ticks}")
    }
}
