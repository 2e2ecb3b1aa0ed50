//! A whole run as JSON Lines: a line that names the format, then its events.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::run::{Event, EventKind, Format, Migration, Run};

const FORMAT_NAME: &str = "gatewatch-run";
const SIZE_LIMIT: u64 = 1 << 30;

/// The views of a run recurse into its tasks and checks, so their depth needs a limit.
const DEPTH_LIMIT: usize = 100;

#[derive(Serialize, Deserialize)]
struct FormatLine {
    format: String,
    version: Format,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot open {}: {problem}", .path.display())]
pub struct ExportError {
    path: PathBuf,
    problem: ExportProblem,
}

#[derive(Debug, thiserror::Error)]
enum ExportProblem {
    #[error(transparent)]
    Open(io::Error),
    #[error("it is over the limit of {} GiB", SIZE_LIMIT >> 30)]
    TooLarge,
    #[error("line {line}: {error}")]
    Unreadable { line: usize, error: io::Error },
    #[error(
        "it has format {0}, from a newer gatewatch, and this one reads format {known}",
        known = Format::CURRENT
    )]
    Newer(Format),
    #[error("it is not a run; `gatewatch export --format jsonl` writes one")]
    NotARun,
    #[error("it holds no run")]
    Empty,
    #[error("line {line} starts a second run, and a file holds one")]
    SecondRun { line: usize },
    #[error("it is cut short in line {line}")]
    CutShort { line: usize },
    #[error("line {line} is not an event: {error}")]
    NotAnEvent {
        line: usize,
        error: serde_json::Error,
    },
    #[error("it nests deeper than the limit of {DEPTH_LIMIT}")]
    TooDeep,
}

pub fn write_jsonl(events: &[Event], out: &mut dyn Write) -> io::Result<()> {
    write_line(
        out,
        &FormatLine {
            format: FORMAT_NAME.to_owned(),
            version: Format::CURRENT,
        },
    )?;
    events.iter().try_for_each(|event| write_line(out, event))
}

pub(super) fn write_line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

/// Reads an export, or the output of `run --events`, in today's format or an earlier one. A run
/// whose events stop short is `interrupted`.
pub fn read_export(path: &Path) -> Result<Run, ExportError> {
    read(path).map_err(|problem| ExportError {
        path: path.to_owned(),
        problem,
    })
}

fn read(path: &Path) -> Result<Run, ExportProblem> {
    let file = File::open(path).map_err(ExportProblem::Open)?;
    if file.metadata().is_ok_and(|file| file.len() > SIZE_LIMIT) {
        return Err(ExportProblem::TooLarge);
    }
    let mut run: Option<Run> = None;
    let mut migration = Migration::default();
    for (text, line) in BufReader::new(file.take(SIZE_LIMIT)).lines().zip(1..) {
        let text = text.map_err(|error| ExportProblem::Unreadable { line, error })?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            continue;
        }
        let mut event = match run {
            None if is_label(text)? => continue,
            None => first_event(text)?,
            Some(_) => later_event(text, line)?,
        };
        migration.upgrade(&mut event);
        run.get_or_insert_default().apply(event);
    }
    let mut run = run.ok_or(ExportProblem::Empty)?;
    if nesting(&run) > DEPTH_LIMIT {
        return Err(ExportProblem::TooDeep);
    }
    run.interrupt();
    Ok(run)
}

fn is_label(text: &str) -> Result<bool, ExportProblem> {
    match serde_json::from_str::<FormatLine>(text) {
        Ok(label) if label.format == FORMAT_NAME => ensure_known(label.version).map(|()| true),
        _ => Ok(false),
    }
}

fn ensure_known(format: Format) -> Result<(), ExportProblem> {
    if format > Format::CURRENT {
        return Err(ExportProblem::Newer(format));
    }
    Ok(())
}

fn first_event(text: &str) -> Result<Event, ExportProblem> {
    let event: Event = serde_json::from_str(text).map_err(|_| ExportProblem::NotARun)?;
    let EventKind::RunStarted(header) = &event.kind else {
        return Err(ExportProblem::NotARun);
    };
    ensure_known(header.format)?;
    Ok(event)
}

fn later_event(text: &str, line: usize) -> Result<Event, ExportProblem> {
    match serde_json::from_str::<Event>(text) {
        Ok(Event {
            kind: EventKind::RunStarted(_),
            ..
        }) => Err(ExportProblem::SecondRun { line }),
        Ok(event) => Ok(event),
        Err(error) if error.is_eof() => Err(ExportProblem::CutShort { line }),
        Err(error) => Err(ExportProblem::NotAnEvent { line, error }),
    }
}

/// How deep the run's tasks, checks or tool calls lie within others of their kind.
fn nesting(run: &Run) -> usize {
    let tasks = depth(run.tasks.iter().map(|task| task.start.parent));
    let checks = depth(run.checks.iter().map(|check| check.start.owner.for_check));
    let tools = depth(run.tools.iter().map(|tool| tool.start.owner.for_tool));
    tasks.max(checks).max(tools)
}

/// The depth of a forest in which each parent comes before its children.
fn depth(parents: impl Iterator<Item = Option<impl Into<usize>>>) -> usize {
    let mut depths: Vec<usize> = Vec::new();
    for parent in parents {
        depths.push(parent.map_or(0, |parent| depths[parent.into()] + 1));
    }
    depths.into_iter().max().unwrap_or(0)
}
