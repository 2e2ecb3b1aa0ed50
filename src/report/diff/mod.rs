//! Two runs side by side.
//!
//! Their tasks are paired by path, and each task is cut into stages: its input, then each attempt.
//! The report says at which stage the runs first part, what each task cost (`costs`), how each
//! stage that differs does so (`stages`, `texts`), and which workspace files were edited between
//! the runs (`edits`).

mod costs;
mod edits;
mod stages;
mod texts;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use indexmap::IndexMap;

use super::lines::{Report, Tone};
use super::show::title_line;
use super::tree::{RunNode, TaskNode};
use crate::run::Run;

/// How many unchanged lines are shown beside a change.
const CONTEXT: usize = 2;

/// The text of each workspace file that a run used, by path.
pub type Files = BTreeMap<String, String>;

/// The same task in both runs. One of the runs may lack it.
struct TaskPair<'a> {
    name: String,
    old: Option<TaskNode<'a>>,
    new: Option<TaskNode<'a>>,
}

/// `files` are the old run's and the new run's, or why they could not be read. Removals are
/// `[-old-]` and additions `{+new+}`, or lines that start with `-` and `+`.
pub fn diff_runs(old: &Run, new: &Run, files: [Result<Files, impl Display>; 2]) -> Report {
    let (old, new) = (RunNode::new(old), RunNode::new(new));
    let mut report = Report::default();
    for (sign, run) in [(Tone::Removed.of("- "), old), (Tone::Added.of("+ "), new)] {
        report.line(0, [sign].into_iter().chain(title_line(run)));
        report.line(2, [Tone::Dim.of(run.facts())]);
    }

    let pairs = pair_tasks(old, new);
    let mut details = Report::default();
    report.heading(match stages::compare(&mut details, old, new, &pairs) {
        Some(place) => format!("They part at {place}"),
        None => "Their inputs, replies, errors and verdicts are the same".to_owned(),
    });
    report.gap();
    report.table(0, costs::rows(&pairs));
    if !details.lines.is_empty() {
        report.gap();
        report.lines.append(&mut details.lines);
    }

    let (before, after) = (result_text(old), result_text(new));
    if before != after {
        report.heading("Result");
        texts::add_changes(&mut report, &before, &after);
    }
    edits::add_edits(&mut report, files);
    report
}

/// A task that was done again has the same path, so the nth of one run goes with the other's nth.
fn pair_tasks<'a>(old: RunNode<'a>, new: RunNode<'a>) -> Vec<TaskPair<'a>> {
    let mut sides: IndexMap<(String, usize), [Option<TaskNode<'a>>; 2]> = IndexMap::new();
    for (side, run) in [old, new].into_iter().enumerate() {
        let mut seen: HashMap<String, usize> = HashMap::new();
        for task in run.tasks() {
            let path = task.path().into_string();
            let time = seen.entry(path.clone()).or_default();
            *time += 1;
            sides.entry((path, *time)).or_default()[side] = Some(task);
        }
    }
    let mut pairs = Vec::new();
    for ((_, time), [old, new]) in sides {
        let task = new.or(old).expect("a task made the entry");
        let mut name = task.title().into_string();
        if time > 1 {
            name += &format!(", time {time}");
        }
        pairs.push(TaskPair { name, old, new });
    }
    pairs
}

/// A run's annotated answer and its error, whichever it has.
fn result_text(run: RunNode<'_>) -> String {
    let Some(outcome) = run.outcome() else {
        return String::new();
    };
    match (outcome.annotated_answer(), outcome.error()) {
        (Some(answer), Some(error)) => format!("{}\n{}", answer.as_str(), error.as_str()),
        (Some(answer), None) => answer.into_string(),
        (None, error) => error.unwrap_or_default().as_str().to_owned(),
    }
}
