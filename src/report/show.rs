//! A whole run as a report: every attempt, error and verdict.

use super::labels::{attempt_name, facts, model_name, task_name, task_state, title};
use super::lines::{Report, Span, Tone};
use crate::gate::{BindingMode, ShapeError};
use crate::run::{Attempt, Call, Check, ReplySource, Run, Step, Task, ToolUse};
use crate::text::duration;

/// How much of a tool's arguments or result is shown, in characters.
const GLIMPSE: usize = 200;

pub fn show(run: &Run) -> Report {
    let mut report = Report::default();
    report.line(0, title(run));
    report.line(0, [Tone::Dim.of(facts(run).join(" · "))]);
    report.heading("Input");
    report.quote(2, &run.header.input);
    for task in &run.tasks {
        show_task(&mut report, run, task);
    }
    if let Some(scope) = run.scope(u64::MAX) {
        report.heading("Scope");
        report.quote(2, scope);
    }
    report.gap();
    report.line(
        0,
        [
            Tone::Heading.of("Result  "),
            Span::status(run.status(), !run.is_unchecked()),
        ],
    );
    let summary = run.summary.as_ref();
    summary
        .and_then(|end| end.annotated())
        .iter()
        .for_each(|answer| report.quote(2, answer));
    summary
        .iter()
        .flat_map(|end| &end.error)
        .for_each(|error| problem(&mut report, 2, error));
    for warning in &run.warnings {
        report.line(2, [Tone::Warn.of("warning: "), Tone::Plain.of(warning)]);
    }
    if let Some(end) = summary.filter(|end| !end.never_fired.is_empty()) {
        report.line(
            2,
            [
                Tone::Warn.of("never fired: "),
                Tone::Plain.of(end.never_fired.join(", ")),
            ],
        );
    }
    report
}

pub(crate) fn shape_error(report: &mut Report, indent: usize, error: &ShapeError) {
    let rule = error
        .rule
        .as_ref()
        .map(|rule| Tone::Dim.of(format!(" ({})", rule.location)));
    report.line(
        indent,
        [Tone::Plain.of(error.to_string())].into_iter().chain(rule),
    );
}

fn problem(report: &mut Report, indent: usize, error: &str) {
    error
        .lines()
        .for_each(|line| report.line(indent, [Tone::Bad.of("error: "), Tone::Plain.of(line)]));
}

fn show_task(report: &mut Report, run: &Run, task: &Task) {
    report.gap();
    report.line(
        0,
        [
            Tone::Heading.of(format!("{}  ", task_name(run, task))),
            task_state(run, task),
        ],
    );
    if task.start.parent.is_some() {
        report.quote(2, &task.start.instruction);
    }
    run.input_checks(task)
        .for_each(|check| show_check(report, 2, run, check));
    for (index, attempt) in task.attempts.iter().enumerate() {
        let delivered = (task.delivered == Some(index)).then(|| Tone::Dim.of("  delivered"));
        report.line(
            2,
            [Tone::Heading.of(attempt_name(index, attempt))]
                .into_iter()
                .chain(delivered),
        );
        for step in &attempt.steps {
            match *step {
                Step::Call(call) => show_call(report, run, &run.calls[call], attempt),
                Step::Tool(tool) => show_tool(report, &run.tools[tool]),
                Step::Check(check) => show_check(report, 4, run, &run.checks[check]),
            }
        }
    }
    task.error
        .iter()
        .for_each(|error| problem(report, 2, error));
}

fn show_call(report: &mut Report, run: &Run, call: &Call, attempt: &Attempt) {
    let (start, usage, time) = (
        &call.start,
        call.reply.usage,
        call.span.until(run.elapsed_us),
    );
    let cost = match start.source {
        ReplySource::Live => {
            format!(
                "{} in, {} out · {}",
                usage.input_tokens,
                usage.output_tokens,
                duration(time.end - time.start)
            )
        }
        ReplySource::Replayed => "replayed".to_owned(),
        ReplySource::Typed => "given, not generated".to_owned(),
    };
    report.line(
        4,
        [Tone::Dim.of(format!(
            "{} · {cost}",
            model_name(&call.start.provider, &call.start.model)
        ))],
    );
    report.quote(4, call.text());
    call.error
        .iter()
        .for_each(|error| problem(report, 4, error));
    if let Some(shape) = attempt
        .shape
        .as_ref()
        .filter(|_| attempt.answer == Some(start.call))
    {
        report.line(
            4,
            [
                Span::mark(shape.is_valid()),
                Tone::Plain.of("output_schema"),
            ],
        );
        shape
            .errors
            .iter()
            .for_each(|error| shape_error(report, 6, error));
    }
}

fn show_tool(report: &mut Report, tool: &ToolUse) {
    let glimpse = |text: &str| crate::text::glimpse(text, GLIMPSE);
    report.line(
        4,
        [
            Tone::Plain.of(format!("→ {} ", tool.start.name)),
            Tone::Dim.of(glimpse(&tool.start.arguments)),
        ],
    );
    let Some(end) = &tool.end else { return };
    match &end.error {
        Some(error) => problem(report, 6, error),
        None => {
            let replayed = if end.replayed { "(replayed) " } else { "" };
            report.line(
                4,
                [Tone::Dim.of(format!("← {replayed}{}", glimpse(&end.result)))],
            );
        }
    }
}

fn show_check(report: &mut Report, indent: usize, run: &Run, check: &Check) {
    let binding = run.binding_of(check);
    let name = match (check.start.owner.for_check, binding.mode) {
        (Some(_), _) => check.start.skill.clone(),
        (None, BindingMode::Advisory) => {
            format!("{} {} (advisory)", binding.trigger, check.start.skill)
        }
        (None, _) => format!("{} {}", binding.trigger, check.start.skill),
    };
    match &check.verdict {
        None if check.gave_data => {
            report.line(indent, [Tone::Dim.of(format!("· {name}: gave data"))])
        }
        None => report.line(indent, [Tone::Warn.of(format!("… {name}: no verdict"))]),
        Some(verdict) => {
            let (outcome, tone) = (verdict.outcome, Tone::from(verdict.outcome));
            let confidence = verdict
                .confidence
                .map(|confidence| Tone::Dim.of(format!(" · confidence {confidence}")));
            let line = [
                tone.of(outcome.mark()),
                Tone::Plain.of(format!(" {name}: ")),
                tone.of(outcome.name()),
            ];
            report.line(indent, line.into_iter().chain(confidence));
            report.quote(indent + 2, &verdict.reasoning);
            for item in &verdict.items {
                let issue = item
                    .issue
                    .as_ref()
                    .map(|issue| Tone::Dim.of(format!(": {issue}")));
                report.line(
                    indent + 2,
                    [Tone::Plain.of(format!("- {}", item.text))]
                        .into_iter()
                        .chain(issue),
                );
            }
        }
    }
    for part in run.checks_in(&check.steps) {
        show_check(report, indent + 2, run, part);
    }
}
