//! Two runs side by side, lined up by task and attempt.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use indexmap::{IndexMap, IndexSet};
use similar::{ChangeTag, group_diff_ops};

use super::labels::{facts, task_name, task_state, title};
use super::lines::{Line, Report, Span, Tone};
use super::word_diff::{BUDGET, Tag, changes, lines, word_diff};
use crate::run::{Attempt, Check, ReplySource, Run, Step, Task};
use crate::store::History;
use crate::text::{duration, shorten};

/// How many unchanged lines are shown beside a change.
const CONTEXT: usize = 2;

/// What a task said and heard at one attempt, or before its first.
#[derive(Default, PartialEq)]
struct Stage<'a> {
    /// Its instruction, or its reply.
    text: &'a str,
    /// Its tool calls, shape errors and verdicts, a line each.
    findings: Vec<String>,
}

/// Removals are `[-old-]` and additions `{+new+}`, or lines that start with `-` and `+`.
pub fn diff_runs(history: &History, old: &Run, new: &Run) -> Report {
    let mut report = Report::default();
    for (sign, run) in [(Tone::Removed.of("- "), old), (Tone::Added.of("+ "), new)] {
        report.line(0, [sign].into_iter().chain(title(run)));
        report.line(2, [Tone::Dim.of(facts(run).join(" · "))]);
    }
    let mut pairs: IndexMap<(String, usize), [Option<&Task>; 2]> = IndexMap::new();
    for (side, run) in [old, new].into_iter().enumerate() {
        let mut seen: HashMap<String, usize> = HashMap::new();
        for task in &run.tasks {
            let times = seen.entry(run.path(task)).or_default();
            pairs.entry((run.path(task), *times)).or_default()[side] = Some(task);
            *times += 1;
        }
    }
    let (mut details, mut partings) = (Report::default(), Vec::new());
    let mut costs = vec![
        ["task", "status", "retries", "tokens", "time"]
            .map(|name| Tone::Dim.of(name))
            .to_vec(),
    ];
    for ((_, times), [before, after]) in pairs {
        let sides = [
            before.map(|task| (old, task)),
            after.map(|task| (new, task)),
        ];
        let Some((run, task)) = sides[1].or(sides[0]) else {
            continue;
        };
        let again = if times > 0 {
            format!(", time {}", times + 1)
        } else {
            String::new()
        };
        let name = task_name(run, task) + &again;
        costs.push(cost_row(&name, sides));
        let [before, after] = sides.map(|side| {
            side.map(|(run, task)| stages(run, task))
                .unwrap_or_default()
        });
        for index in (0..before.len().max(after.len()))
            .filter(|index| before.get(*index) != after.get(*index))
        {
            let place = if index == 0 {
                format!("{name}, input")
            } else {
                format!("{name}, attempt {index}")
            };
            let [was, is] = [&before, &after].map(|stages| stages.get(index));
            show_stage(&mut details, &place, was, is);
            let moments = sides.map(|side| side.and_then(|(run, task)| moment(run, task, index)));
            partings.extend(
                moments[1]
                    .map(|at| (false, at))
                    .or(moments[0].map(|at| (true, at)))
                    .map(|at| (at, place)),
            );
        }
    }
    report.gap();
    report.line(
        0,
        [Tone::Heading.of(match partings.into_iter().min() {
            Some((_, place)) => format!("They part at {place}"),
            None => "Their inputs, replies, errors and verdicts are the same".to_owned(),
        })],
    );
    report.gap();
    report.table(0, costs);
    if !details.lines.is_empty() {
        report.gap();
        report.lines.append(&mut details.lines);
    }
    let [before, after] = [old, new].map(|run| {
        let end = run
            .summary
            .iter()
            .flat_map(|end| end.annotated().into_iter().chain(end.error.clone()));
        end.collect::<Vec<_>>().join("\n")
    });
    if before != after {
        report.heading("Result");
        show_words(&mut report, &before, &after);
    }
    show_edits(&mut report, history, old, new);
    report
}

fn stages<'a>(run: &'a Run, task: &'a Task) -> Vec<Stage<'a>> {
    let guards = run.input_checks(task).map(|check| verdict_line(run, check));
    let input = Stage {
        text: &task.start.instruction,
        findings: guards.collect(),
    };
    let of_attempt = |attempt: &'a Attempt| {
        let errors = attempt
            .shape
            .iter()
            .flat_map(|shape| &shape.errors)
            .map(|error| format!("✗ {error}"));
        let steps = attempt.steps.iter().filter_map(|step| match *step {
            Step::Call(call) => run.calls[call]
                .error
                .as_ref()
                .map(|error| format!("! {error}")),
            Step::Tool(tool) => {
                let tool = &run.tools[tool];
                // The results of delegation are compared where they were made.
                let is_skill = run
                    .header
                    .snapshot
                    .agent(&task.start.agent)?
                    .skills
                    .contains(&tool.start.name);
                let result = tool
                    .end
                    .as_ref()
                    .filter(|_| is_skill)
                    .map(|end| format!(" ← {}", end.as_told()));
                Some(format!(
                    "→ {} {}{}",
                    tool.start.name,
                    tool.start.arguments,
                    result.unwrap_or_default()
                ))
            }
            Step::Check(check) => Some(verdict_line(run, &run.checks[check])),
        });
        Stage {
            text: run.latest_call(attempt).map_or("", |call| call.text()),
            findings: errors.chain(steps).collect(),
        }
    };
    [input]
        .into_iter()
        .chain(task.attempts.iter().map(of_attempt))
        .collect()
}

fn verdict_line(run: &Run, check: &Check) -> String {
    let name = format!("{} {}", run.binding_of(check).trigger, check.start.skill);
    let Some(verdict) = &check.verdict else {
        return format!("… {name}: no verdict");
    };
    let items: String = verdict
        .items
        .iter()
        .map(|item| format!(" [{}]", item.text))
        .collect();
    format!(
        "{} {name}: {}. {}{items}",
        verdict.outcome.mark(),
        verdict.outcome.name(),
        verdict.reasoning
    )
}

/// When a stage was settled. A coordinator's attempt ends after its tasks', whose results it follows from.
fn moment(run: &Run, task: &Task, stage: usize) -> Option<u64> {
    let Some(attempt) = stage.checked_sub(1) else {
        return Some(task.span.start_us);
    };
    let call = run.latest_call(task.attempts.get(attempt)?);
    Some(
        call.map_or(task.span, |call| call.span)
            .until(run.elapsed_us)
            .end,
    )
}

fn cost_row(name: &str, sides: [Option<(&Run, &Task)>; 2]) -> Line {
    let [before, after] = sides.map(|side| {
        let Some((run, task)) = side else {
            return ["none"; 4].map(str::to_owned);
        };
        let is_retry = |attempt: &&Attempt| attempt.cause.is_retry();
        let billed = run.calls.iter().filter(|call| {
            call.start.owner.task == task.start.task && call.start.source == ReplySource::Live
        });
        let tokens = billed.flat_map(|call| {
            [
                call.reply.usage.input_tokens,
                call.reply.usage.output_tokens,
            ]
        });
        let time = task.span.until(run.elapsed_us);
        [
            task_state(run, task).text,
            task.attempts.iter().filter(is_retry).count().to_string(),
            tokens.fold(0, u64::saturating_add).to_string(),
            duration(time.end - time.start),
        ]
    });
    let cells = before
        .into_iter()
        .zip(after)
        .map(|(before, after)| match before == after {
            true => Tone::Dim.of(before),
            false => Tone::Plain.of(format!("{before} → {after}")),
        });
    [Tone::Plain.of(name)].into_iter().chain(cells).collect()
}

fn show_stage(report: &mut Report, place: &str, old: Option<&Stage<'_>>, new: Option<&Stage<'_>>) {
    report.heading(match (old, new) {
        (None, _) => format!("{place} (only in the second run)"),
        (_, None) => format!("{place} (only in the first run)"),
        _ => place.to_owned(),
    });
    let none = Stage::default();
    let (old, new) = (old.unwrap_or(&none), new.unwrap_or(&none));
    if old.text != new.text {
        show_words(report, old.text, new.text);
    }
    let [before, after] = [old, new].map(|stage| stage.findings.iter().collect::<IndexSet<_>>());
    for (tone, sign, these, others) in [
        (Tone::Removed, "-", &before, &after),
        (Tone::Added, "+", &after, &before),
    ] {
        for finding in these.difference(others) {
            report.line(2, [tone.of(format!("{sign} {}", shorten(finding, 400)))]);
        }
    }
}

/// The lines with a change in them, and a few around each.
fn show_words(report: &mut Report, old: &str, new: &str) {
    let mut lines = vec![Line::new()];
    for piece in word_diff(old, new) {
        for part in piece.text.split_inclusive('\n') {
            let text = part.strip_suffix('\n').unwrap_or(part);
            let shown = if text.is_empty() { "↵" } else { text };
            lines
                .last_mut()
                .expect("there is always a line")
                .push(match piece.tag {
                    Tag::Same => Tone::Plain.of(text),
                    Tag::Removed => Tone::Removed.of(format!("[-{shown}-]")),
                    Tag::Added => Tone::Added.of(format!("{{+{shown}+}}")),
                });
            lines.extend(part.ends_with('\n').then(Line::new));
        }
    }
    lines.pop_if(|line| line.is_empty());
    let changed: Vec<bool> = lines
        .iter()
        .map(|line| line.iter().any(|span| span.tone != Tone::Plain))
        .collect();
    let is_shown = |index: usize| {
        changed[index.saturating_sub(CONTEXT)..]
            .iter()
            .take(index.min(CONTEXT) + CONTEXT + 1)
            .any(|changed| *changed)
    };
    for (index, line) in lines.into_iter().enumerate() {
        if is_shown(index) {
            report.line(2, [Tone::Dim.of("│ ")].into_iter().chain(line));
        } else if index == 0 || is_shown(index - 1) {
            report.line(2, [Tone::Dim.of("⋮")]);
        }
    }
}

fn show_edits(report: &mut Report, history: &History, old: &Run, new: &Run) {
    report.heading("Workspace edits");
    let note = |text: &str| -> [Span; 1] { [Tone::Dim.of(text)] };
    let (before, after) = match (
        history.files(&old.header.run_id),
        history.files(&new.header.run_id),
    ) {
        (Err(error), _) | (_, Err(error)) => {
            return report.line(2, note(&format!("unknown: {error}")));
        }
        (Ok(before), Ok(after)) if before.is_empty() || after.is_empty() => {
            return report.line(
                2,
                note("unknown: this history lacks the files of one of the runs"),
            );
        }
        (Ok(before), Ok(after)) if before == after => return report.line(2, note("none")),
        (Ok(before), Ok(after)) => (before, after),
    };
    for path in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (was, is) = match (before.get(path), after.get(path)) {
            (Some(was), Some(is)) => (was, is),
            (None, _) => {
                report.line(
                    2,
                    [Tone::Added.of(format!("{path} (used only by the second run)"))],
                );
                continue;
            }
            (_, None) => {
                report.line(
                    2,
                    [Tone::Removed.of(format!("{path} (used only by the first run)"))],
                );
                continue;
            }
        };
        let (was, is) = (lines(was), lines(is));
        for hunk in group_diff_ops(changes(&was, &is, Instant::now() + BUDGET), CONTEXT) {
            report.line(
                2,
                [Tone::Plain.of(format!("{path}:{}", hunk[0].new_range().start + 1))],
            );
            for change in hunk
                .iter()
                .flat_map(|change| change.iter_changes(&was, &is))
            {
                let (tone, sign) = match change.tag() {
                    ChangeTag::Equal => (Tone::Dim, ' '),
                    ChangeTag::Delete => (Tone::Removed, '-'),
                    ChangeTag::Insert => (Tone::Added, '+'),
                };
                report.line(
                    2,
                    [tone.of(format!(
                        "{sign} {}",
                        change.value().trim_end_matches(['\r', '\n'])
                    ))],
                );
            }
        }
    }
}
