//! The Timeline pane: when each call began and ended.

use super::exchange::took;
use super::{List, ListRow, compact};
use crate::run::{Owner, ReplySource, Run, Step, TimeSpan};
use crate::tui::state::App;
use crate::tui::text::{Styled, Tone};

/// The columns of the time and the tokens together.
const FIGURES: usize = 18;

/// Calls and tool calls, in the order in which they began.
pub fn steps(run: &Run) -> Vec<Step> {
    let calls = run
        .calls
        .iter()
        .map(|call| (call.span.start_us, Step::Call(call.start.call)));
    let mut steps: Vec<_> = calls
        .chain(
            run.tools
                .iter()
                .map(|tool| (tool.span.start_us, Step::Tool(tool.start.tool))),
        )
        .collect();
    steps.sort_by_key(|(start, _)| *start);
    steps.into_iter().map(|(_, step)| step).collect()
}

pub fn list(app: &App, width: usize) -> List<'_> {
    let steps = steps(&app.shown.run);
    List {
        length: steps.len(),
        row: Box::new(move |index| row(app, steps[index], width)),
        empty: "No call has been made.",
    }
}

pub fn owner(run: &Run, step: Step) -> Owner {
    match step {
        Step::Call(call) => run.calls[call].start.owner,
        Step::Tool(tool) => run.tools[tool].start.owner,
        Step::Check(check) => run.checks[check].start.owner,
    }
}

fn is_retry(run: &Run, owner: Owner) -> bool {
    let attempt = owner
        .attempt
        .map(|attempt| &run.tasks[owner.task].attempts[attempt]);
    attempt.is_some_and(|attempt| attempt.cause.is_retry())
}

fn row(app: &App, step: Step, width: usize) -> ListRow {
    let run = &app.shown.run;
    let owner = owner(run, step);
    let (name, span, tokens, failed) = match step {
        Step::Call(call) => {
            let call = &run.calls[call];
            let tokens = match call.start.source {
                ReplySource::Live if call.reply.usage.input_tokens == 0 => String::new(),
                ReplySource::Live => {
                    compact(
                        call.reply
                            .usage
                            .input_tokens
                            .saturating_add(call.reply.usage.output_tokens),
                    ) + " tok"
                }
                ReplySource::Replayed => "replayed".to_owned(),
                ReplySource::Typed => "given".to_owned(),
            };
            (&call.start.speaker, call.span, tokens, call.error.is_some())
        }
        Step::Tool(tool) => {
            let tool = &run.tools[tool];
            let replayed = if tool.end.as_ref().is_some_and(|end| end.replayed) {
                "replayed"
            } else {
                ""
            };
            (
                &tool.start.name,
                tool.span,
                replayed.to_owned(),
                tool.end.as_ref().is_some_and(|end| end.error.is_some()),
            )
        }
        Step::Check(_) => return ListRow::default(),
    };
    let (kind, tone) = match step {
        _ if owner.for_check.is_some() => ("check", Tone::Doubt),
        Step::Tool(_) => ("tool ", Tone::Literal),
        _ => ("model", Tone::Key),
    };
    let mut left = Styled::new(format!("{kind} "), Tone::Dim).with(name, Tone::Plain);
    left.push(if is_retry(run, owner) { " ↻" } else { "" }, Tone::Warn);
    left.push(if failed { " !" } else { "" }, Tone::Bad);
    let columns = width.saturating_sub(FIGURES + (width / 3).clamp(21, 32));
    let right = bar(
        app,
        span,
        columns,
        if is_retry(run, owner) {
            Tone::Warn
        } else {
            tone
        },
    );
    ListRow {
        left,
        right: right.with(format!("{:>8}{tokens:>10}", took(app, span)), Tone::Dim),
    }
}

fn bar(app: &App, span: TimeSpan, columns: usize, tone: Tone) -> Styled {
    let (time, total) = (span.until(app.now_us()), app.now_us().max(1));
    let column = |us: u64| (us.min(total) as f64 / total as f64 * columns as f64).round() as usize;
    let start = column(time.start).min(columns.saturating_sub(1));
    let end = column(time.end).max(start + 1).min(columns);
    Styled::new(" ".repeat(start), Tone::Dim)
        .with("▇".repeat(end - start), tone)
        .with(" ".repeat(columns - end), Tone::Dim)
}

/// What corrections and revisions, with their checks, have cost.
pub fn retry_share(app: &App) -> String {
    let run = &app.shown.run;
    let (mut all, mut retries) = ((0.0, 0.0), (0.0, 0.0));
    for call in run
        .calls
        .iter()
        .filter(|call| call.start.source == ReplySource::Live)
    {
        let (time, usage) = (call.span.until(app.now_us()), call.reply.usage);
        let add = |sum: (f64, f64)| {
            (
                sum.0 + (time.end - time.start) as f64,
                sum.1 + usage.input_tokens as f64 + usage.output_tokens as f64,
            )
        };
        all = add(all);
        retries = if is_retry(run, call.start.owner) {
            add(retries)
        } else {
            retries
        };
    }
    let percent = |part: f64, whole: f64| 100.0 * part / whole.max(1.0);
    format!(
        "↻ retries: {:.0}% of model time, {:.0}% of tokens",
        percent(retries.0, all.0),
        percent(retries.1, all.1)
    )
}
