//! A whole run as JSON Lines: a line that names the format, then its events.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::run::{CheckId, Event, EventKind, Run, TaskId, ToolId};

const FORMAT: &str = "gatewatch-run";
const VERSION: u64 = 1;
const SIZE_LIMIT: u64 = 1 << 30;
/// The views of a run recurse into its tasks and checks.
const DEPTH_LIMIT: usize = 100;

#[derive(Serialize, Deserialize)]
struct Label {
    format: String,
    version: u64,
}

pub fn write_jsonl(events: &[Event], out: &mut dyn Write) -> io::Result<()> {
    write_line(
        out,
        &Label {
            format: FORMAT.to_owned(),
            version: VERSION,
        },
    )?;
    events.iter().try_for_each(|event| write_line(out, event))
}

pub(super) fn write_line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

/// Reads an export, or the output of `run --events`. A run whose events stop short is `interrupted`.
pub fn read_export(path: &Path) -> Result<Run, String> {
    read(path).map_err(|reason| format!("cannot open {}: {reason}", path.display()))
}

fn read(path: &Path) -> Result<Run, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    if file.metadata().is_ok_and(|file| file.len() > SIZE_LIMIT) {
        return Err(format!("it is over the limit of {} GiB", SIZE_LIMIT >> 30));
    }
    let mut run: Option<Run> = None;
    for (line, number) in BufReader::new(file.take(SIZE_LIMIT)).lines().zip(1..) {
        let line = line.map_err(|error| format!("line {number}: {error}"))?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() || (run.is_none() && is_label(line)?) {
            continue;
        }
        let event = serde_json::from_str::<Event>(line);
        let starts = event
            .as_ref()
            .is_ok_and(|event| matches!(event.kind, EventKind::RunStarted(_)));
        match (starts, &run) {
            (true, Some(_)) => {
                return Err(format!(
                    "line {number} starts a second run, and a file holds one"
                ));
            }
            (false, None) => {
                return Err(
                    "it is not a run; `gatewatch export --format jsonl` writes one".to_owned(),
                );
            }
            _ => {}
        }
        let event = event.map_err(|error| match error.is_eof() {
            true => format!("it is cut short in line {number}"),
            false => format!("line {number} is not an event: {error}"),
        })?;
        run.get_or_insert_default().apply(event);
    }
    let mut run = run.ok_or("it holds no run")?;
    let depths = [
        depth(
            run.tasks
                .iter()
                .map(|task| task.start.parent.map(TaskId::index)),
        ),
        depth(
            run.checks
                .iter()
                .map(|check| check.start.owner.for_check.map(CheckId::index)),
        ),
        depth(
            run.tools
                .iter()
                .map(|tool| tool.start.owner.for_tool.map(ToolId::index)),
        ),
    ];
    if depths.into_iter().any(|depth| depth > DEPTH_LIMIT) {
        return Err(format!("it nests deeper than the limit of {DEPTH_LIMIT}"));
    }
    run.interrupt();
    Ok(run)
}

fn is_label(line: &str) -> Result<bool, String> {
    match serde_json::from_str::<Label>(line)
        .ok()
        .filter(|label| label.format == FORMAT)
    {
        Some(Label { version, .. }) if version > VERSION => Err(format!(
            "it has format {version}, from a newer gatewatch, and this one reads format {VERSION}"
        )),
        label => Ok(label.is_some()),
    }
}

/// The depth of a forest in which each parent comes before its children.
fn depth(parents: impl Iterator<Item = Option<usize>>) -> usize {
    let mut depths: Vec<usize> = Vec::new();
    for parent in parents {
        depths.push(parent.map_or(0, |parent| depths[parent] + 1));
    }
    depths.into_iter().max().unwrap_or(0)
}
