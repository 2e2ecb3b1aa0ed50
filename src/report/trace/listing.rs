//! What `gatewatch trace` prints: the values in the final answer and in the skill calls' arguments.

use serde::Serialize;

use super::{PathJob, PathStep, RunValue, Spot, Tracer, ValuePath, ValueState, unsourced_note};
use crate::report::show::title_line;
use crate::report::tree::RunNode;
use crate::report::{Report, Span, Tone};
use crate::run::{Run, SourceClass};
use crate::sources::{SourceIndex, ValueKind};
use crate::text::counted;

#[derive(Serialize)]
pub struct TraceRow {
    text: String,
    kind: ValueKind,
    place: &'static str,
    state: &'static str,
    first: Option<FirstSpeaker>,
    source: Option<NamedSource>,
    working: Option<String>,
    /// The nearest source value, as its source spells it.
    nearest: Option<String>,
}

#[derive(Serialize)]
struct FirstSpeaker {
    agent: String,
    attempt: Option<usize>,
}

#[derive(Serialize)]
struct NamedSource {
    kind: SourceClass,
    name: String,
}

/// One row for each value, or for each that is the `wanted` one.
pub fn trace_rows(run: &Run, wanted: Option<&str>) -> Vec<TraceRow> {
    paths(run, wanted).into_iter().map(TraceRow::of).collect()
}

/// A list of the values, and the path of each that is in no source. With `wanted`, only that
/// value's paths. There is no report if no value is the wanted one.
pub fn trace_report(run: &Run, wanted: Option<&str>) -> Option<Report> {
    let paths = paths(run, wanted);
    let mut report = Report::default();
    report.line(0, title_line(RunNode::new(run)));
    if wanted.is_some() {
        for path in &paths {
            add_path(&mut report, run, path);
        }
        return (!paths.is_empty()).then_some(report);
    }
    for of_spot in paths.chunk_by(|one, next| one.value.spot == next.value.spot) {
        report.heading(spot_title(run, of_spot[0].value.spot));
        report.table(
            2,
            of_spot.iter().map(|path| list_row(&path.value)).collect(),
        );
    }
    let unsourced: Vec<_> = paths
        .iter()
        .filter(|path| path.value.stands_out())
        .collect();
    for path in &unsourced {
        add_path(&mut report, run, path);
    }
    report.gap();
    let totals = match unsourced.len() {
        0 => format!(
            "{} traced, and none lacks a source",
            counted(paths.len(), "value")
        ),
        count => format!("{}, of {}", unsourced_note(count), paths.len()),
    };
    report.line(
        0,
        [Span::mark(unsourced.is_empty()), Tone::Plain.of(totals)],
    );
    Some(report)
}

fn paths(run: &Run, wanted: Option<&str>) -> Vec<ValuePath> {
    let mut tracer = Tracer::default();
    let spots = Spot::final_answer(run)
        .into_iter()
        .chain(Spot::all_arguments(run));
    let found = paths_at(run, &mut tracer, spots, wanted);
    if !found.is_empty() || wanted.is_none() {
        return found;
    }
    // A value that was asked for by name may have got no further than a worker or a draft.
    let attempts = run.tasks.iter().flat_map(|task| &task.attempts);
    let answers = attempts.filter_map(|attempt| attempt.answer.map(Spot::Answer));
    paths_at(run, &mut tracer, answers, wanted)
}

fn paths_at(
    run: &Run,
    tracer: &mut Tracer,
    spots: impl Iterator<Item = Spot>,
    wanted: Option<&str>,
) -> Vec<ValuePath> {
    let wanted = wanted.map(|text| (text, SourceIndex::new(text)));
    let mut paths = Vec::new();
    for spot in spots {
        let mut values = tracer.values(run, spot);
        if let Some((text, index)) = &wanted {
            values.retain(|value| value.text.contains(text) || index.find(&value.value).is_some());
        }
        if let Some(first) = values.first() {
            paths.extend(PathJob::new(run, first.clone()).run_for_all(values));
        }
    }
    paths
}

/// "The answer", or "The call of shop-lookup by orders".
pub fn spot_title(run: &Run, spot: Spot) -> String {
    match spot {
        Spot::Answer(_) if Spot::final_answer(run) == Some(spot) => "The answer".to_owned(),
        Spot::Answer(call) => format!("An answer of {}", run.calls[call].start.speaker),
        Spot::Arguments(tool) => {
            let start = &run.tools[tool].start;
            format!(
                "The call of {} by {}",
                start.name, run.tasks[start.owner.task].start.agent
            )
        }
    }
}

fn list_row(value: &RunValue) -> Vec<Span> {
    vec![
        Tone::Plain.of(value.glimpse()),
        value.label().into(),
        Tone::Dim.of(value.detail().unwrap_or_default()),
    ]
}

fn add_path(report: &mut Report, run: &Run, path: &ValuePath) {
    report.heading(&path.headline);
    for step in &path.steps {
        add_step(report, step);
    }
    report.line(
        2,
        [Tone::Dim.of(format!("→ {}", spot_title(run, path.value.spot)))],
    );
}

fn add_step(report: &mut Report, step: &PathStep) {
    let label = step.role.label();
    let tone = Tone::from(label.meaning);
    report.line(
        2,
        [
            tone.of(label.mark),
            Tone::Plain.of(format!(" {} ", step.title)),
            tone.of(label.words),
        ],
    );
    let (passage, highlight) = (&step.passage, step.highlight.clone());
    report.line(
        4,
        [
            Tone::Dim.of("│ "),
            Tone::Plain.of(&passage[..highlight.start]),
            Tone::Heading.of(&passage[highlight.clone()]),
            Tone::Plain.of(&passage[highlight.end..]),
        ],
    );
}

impl TraceRow {
    fn of(path: ValuePath) -> Self {
        let ValuePath { value, first, .. } = path;
        let mut row = Self {
            kind: value.kind(),
            text: value.text,
            place: match value.spot {
                Spot::Answer(_) => "answer",
                Spot::Arguments(_) => "arguments",
            },
            state: "unsourced",
            first: first.map(|first| FirstSpeaker {
                agent: first.agent,
                attempt: first.attempt,
            }),
            source: None,
            working: None,
            nearest: None,
        };
        match value.state {
            ValueState::Sourced(place) => {
                row.state = "sourced";
                row.source = Some(NamedSource {
                    kind: place.source.class,
                    name: place.source.name.clone(),
                });
            }
            ValueState::Derived { working } => {
                row.state = "derived";
                row.working = Some(working);
            }
            ValueState::Unsourced { nearest } => {
                row.nearest = nearest.map(|place| place.text().to_owned())
            }
        }
        row
    }
}
