//! A whole run as a report: every attempt, error and verdict.

use super::lines::{Line, Report, Span, Tone};
use super::tree::{
    AttemptNode, CallNode, CheckNode, FindingNode, OutcomeNode, Quote, RunNode, ShapeNode,
    StepNode, TaskNode, ToolNode, VerdictNode,
};
use crate::run::Run;
use crate::text::glimpse;

/// How much of a tool's arguments or result is shown, in characters.
const GLIMPSE: usize = 200;

pub fn show(run: &Run) -> Report {
    let run = RunNode::new(run);
    let mut report = Report::default();
    report.line(0, title_line(run));
    report.line(0, [Tone::Dim.of(run.facts())]);
    report.heading("Input");
    report.quote(2, run.input());
    for task in run.tasks() {
        add_task(&mut report, run, task);
    }
    if let Some(scope) = run.scope() {
        report.heading("Scope");
        report.quote(2, scope);
    }
    add_result(&mut report, run);
    report
}

/// A run's topology, status and id.
pub(super) fn title_line(run: RunNode<'_>) -> Line {
    let mut line = vec![
        Tone::Heading.of(format!("{}  ", run.topology().as_str())),
        run.state().into(),
    ];
    if let Some(note) = run.never_fired_note() {
        line.push(Tone::Warn.of(format!(" ({})", note.as_str())));
    }
    line.push(Tone::Dim.of(format!("  run {}", run.id().as_str())));
    line
}

/// What is wrong with a reply, and where the schema says so.
pub(crate) fn finding_line(finding: FindingNode<'_>) -> Line {
    let mut line = vec![Tone::Plain.of(finding.description())];
    if let Some(location) = finding.rule_location() {
        line.push(Tone::Dim.of(format!(" ({})", location.as_str())));
    }
    line
}

fn add_result(report: &mut Report, run: RunNode<'_>) {
    report.gap();
    report.line(0, [Tone::Heading.of("Result  "), run.state().into()]);
    if let Some(outcome) = run.outcome() {
        if let Some(answer) = outcome.annotated_answer() {
            report.quote(2, answer);
        }
        if let Some(error) = outcome.error() {
            add_error(report, 2, error);
        }
    }
    if let Some(note) = run.unsourced_note() {
        report.line(
            2,
            [
                Tone::Warn.of(note),
                Tone::Dim.of(" (see `gatewatch trace`)"),
            ],
        );
    }
    for warning in run.warnings() {
        report.line(
            2,
            [Tone::Warn.of(RunNode::WARNING), Tone::Plain.of(warning)],
        );
    }
    if let Some(skills) = run.outcome().and_then(OutcomeNode::never_fired_list) {
        let lead = Tone::Warn.of(format!("{}: ", OutcomeNode::NEVER_FIRED));
        report.line(2, [lead, Tone::Plain.of(skills)]);
    }
}

fn add_error(report: &mut Report, indent: usize, error: Quote<'_>) {
    for line in error.as_str().lines() {
        report.line(
            indent,
            [Tone::Bad.of(OutcomeNode::ERROR), Tone::Plain.of(line)],
        );
    }
}

fn add_task(report: &mut Report, run: RunNode<'_>, task: TaskNode<'_>) {
    report.gap();
    let title = Tone::Heading.of(format!("{}  ", task.title().as_str()));
    report.line(0, [title, task.state().into()]);
    if task.is_delegated() {
        report.quote(2, task.instruction());
    }
    for check in task.input_checks() {
        add_check(report, 2, check);
    }
    for attempt in task.attempts() {
        add_attempt(report, run, attempt);
    }
    if let Some(error) = task.error() {
        add_error(report, 2, error);
    }
}

fn add_attempt(report: &mut Report, run: RunNode<'_>, attempt: AttemptNode<'_>) {
    let mut title = vec![Tone::Heading.of(attempt.title())];
    if attempt.is_delivered() {
        title.push(Tone::Dim.of("  delivered"));
    }
    report.line(2, title);
    for step in attempt.steps() {
        match step {
            StepNode::Call(call) => add_call(report, call, run.record.elapsed_us),
            StepNode::Shape(shape) => add_shape(report, shape),
            StepNode::Tool(tool) => add_tool(report, tool),
            StepNode::Check(check) => add_check(report, 4, check),
        }
    }
}

fn add_call(report: &mut Report, call: CallNode<'_>, now_us: u64) {
    let facts = format!("{} · {}", call.model().as_str(), call.cost(now_us));
    report.line(4, [Tone::Dim.of(facts)]);
    report.quote(4, call.reply());
    if let Some(error) = call.error() {
        add_error(report, 4, error);
    }
}

fn add_shape(report: &mut Report, shape: ShapeNode<'_>) {
    report.line(
        4,
        [
            Span::mark_of(shape.state()),
            Tone::Plain.of(ShapeNode::NAME),
        ],
    );
    for finding in shape.findings() {
        report.line(6, finding_line(finding));
    }
}

fn add_tool(report: &mut Report, tool: ToolNode<'_>) {
    let name = Tone::Plain.of(format!("→ {} ", tool.name().as_str()));
    let arguments = Tone::Dim.of(glimpse(tool.arguments().as_str(), GLIMPSE));
    report.line(4, [name, arguments]);
    if let Some(error) = tool.error() {
        add_error(report, 6, error);
    } else if let Some(result) = tool.result() {
        let result = glimpse(result.as_str(), GLIMPSE);
        let line = match tool.source() {
            Some(source) => format!("← ({source}) {result}"),
            None => format!("← {result}"),
        };
        report.line(4, [Tone::Dim.of(line)]);
    }
}

fn add_check(report: &mut Report, indent: usize, check: CheckNode<'_>) {
    let name = if check.is_part() {
        check.skill().as_str().to_owned()
    } else {
        check.title().into_string() + check.mode_suffix()
    };
    if let Some(verdict) = check.verdict() {
        add_verdict(report, indent, &name, verdict);
    } else {
        let state = check.state();
        let line = format!("{} {name}: {}", state.mark, state.words);
        report.line(indent, [Tone::from(state.meaning).of(line)]);
    }
    for part in check.parts() {
        add_check(report, indent + 2, part);
    }
}

fn add_verdict(report: &mut Report, indent: usize, name: &str, verdict: VerdictNode<'_>) {
    let state = verdict.state();
    let tone = Tone::from(state.meaning);
    let mut line = vec![
        tone.of(state.mark),
        Tone::Plain.of(format!(" {name}: ")),
        tone.of(state.words),
    ];
    if let Some(confidence) = verdict.confidence() {
        line.push(Tone::Dim.of(format!(" · {confidence}")));
    }
    report.line(indent, line);
    report.quote(indent + 2, verdict.reasoning());
    for claim in verdict.claims() {
        let mut line = vec![Tone::Plain.of(format!("- {}", claim.text().as_str()))];
        if let Some(issue) = claim.issue() {
            line.push(Tone::Dim.of(format!(": {}", issue.as_str())));
        }
        report.line(indent + 2, line);
    }
}
