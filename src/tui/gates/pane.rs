//! What each row of the Gates pane says.

use super::bindings::ProvenBindings;
use super::rows::{GateRow, all_rows};
use crate::gate::{BindingMode, Shape};
use crate::report::tree::{CheckNode, Label, OutcomeNode, ShapeNode};
use crate::run::{CheckId, Task};
use crate::tui::agents;
use crate::tui::base::{Ink, List, ListRow, Scene, Styled, ViewedRun, live_mark, mark};

/// Only the latest marks fit in a row; Enter reaches them all.
const MOST_MARKS: usize = 8;

pub fn list<'a>(scene: &'a Scene, proven: &'a ProvenBindings) -> List<'a> {
    let rows = all_rows(&scene.viewed);
    List {
        length: rows.len(),
        row: Box::new(move |index| ListRow {
            left: name(scene, proven, &rows[index]),
            right: state(scene, &rows[index]),
        }),
        empty: "",
    }
}

fn name(scene: &Scene, proven: &ProvenBindings, row: &GateRow<'_>) -> Styled {
    let run = &scene.viewed.run;
    let snapshot = &run.header.snapshot;
    let heading = |title, is_empty| {
        if is_empty {
            dim(title)
        } else {
            Styled::new(title, Ink::Strong)
        }
    };
    match row {
        GateRow::InputSchema => heading("input_schema", snapshot.input_schema.is_none()),
        GateRow::Heading(title, if_empty) => heading(title, if_empty.is_some()),
        GateRow::Shape {
            task: Some(task), ..
        } => dim("  ").then(&agents::name(run, task.start.task)),
        GateRow::Shape { agent, task: None } => {
            dim("  ").with(&snapshot.agents[*agent].id, Ink::Plain)
        }
        GateRow::Binding { index, .. } => {
            let binding = &snapshot.bindings[*index];
            let ink = if binding.mode.is_evaluated() {
                Ink::Plain
            } else {
                Ink::Dim
            };
            let mut name = dim("  ").with(&binding.skill, ink);
            if proven.includes(run, binding) {
                name.push(" ◆ proven", Ink::Literal);
            }
            name
        }
        GateRow::OnTask { task, .. } => dim("    on ").then(&agents::name(run, *task)),
        GateRow::Part { depth, checks, .. } => {
            let skill = &run.checks[checks[0]].start.skill;
            dim(format!("{}└ {skill}", "  ".repeat(*depth)))
        }
        GateRow::DeclaredAt(location) => {
            let file = location.file.rsplit('/').next().unwrap_or_default();
            dim(format!("    {file}:{}", location.line))
        }
    }
}

fn state(scene: &Scene, row: &GateRow<'_>) -> Styled {
    let run = &scene.viewed.run;
    let snapshot = &run.header.snapshot;
    match row {
        GateRow::InputSchema if snapshot.input_schema.is_none() => dim("none"),
        GateRow::InputSchema if run.input_validated => mark(Label::of_test(true)),
        GateRow::InputSchema | GateRow::DeclaredAt(_) => Styled::default(),
        GateRow::Heading(_, if_empty) => dim(if_empty.unwrap_or_default()),
        GateRow::Shape {
            task: Some(task), ..
        } => shape_marks(&scene.viewed, task),
        GateRow::Shape { agent, task: None } => {
            let schema = snapshot.agents[*agent].schema.as_ref();
            match schema.and_then(|schema| schema.version.as_ref()) {
                Some(version) => dim(format!("v{version}")),
                None => Styled::default(),
            }
        }
        GateRow::Binding { index, checks } => {
            let mut state = match snapshot.bindings[*index].mode {
                BindingMode::Required if checks.is_empty() && run.summary.is_some() => {
                    dim(OutcomeNode::NEVER_FIRED)
                }
                BindingMode::Required => Styled::default(),
                mode => dim(mode.name()),
            };
            if !checks.is_empty() {
                state.separate(" ", Ink::Dim);
            }
            state.then(&check_marks(scene, checks))
        }
        GateRow::OnTask { checks, .. } | GateRow::Part { checks, .. } => check_marks(scene, checks),
    }
}

fn check_marks(scene: &Scene, checks: &[CheckId]) -> Styled {
    let run = &scene.viewed.run;
    latest_marks(checks, |check| {
        live_mark(scene, CheckNode::new(run, &run.checks[check]).long_state())
    })
}

/// The marks as recorded, and after them today's if an edit has changed any.
fn shape_marks(viewed: &ViewedRun, task: &Task) -> Styled {
    let marks =
        |shapes: Vec<&Shape>| latest_marks(&shapes, |shape| mark(ShapeNode::new(shape).state()));
    let attempts = || task.attempts.iter();
    let recorded = marks(
        attempts()
            .filter_map(|attempt| attempt.shape.as_ref())
            .collect(),
    );
    let today = marks(
        attempts()
            .filter_map(|attempt| viewed.shape(attempt))
            .collect(),
    );
    if today == recorded {
        return recorded;
    }
    dim(recorded.text().replace(' ', ""))
        .with(" now ", Ink::Plain)
        .then(&today)
}

fn latest_marks<T: Copy>(all: &[T], mark_of: impl Fn(T) -> Styled) -> Styled {
    let hidden = all.len().saturating_sub(MOST_MARKS);
    let mut marks = Styled::default();
    if hidden > 0 {
        marks.push("…", Ink::Dim);
    }
    for item in &all[hidden..] {
        marks.separate(" ", Ink::Plain);
        marks.append(&mark_of(*item));
    }
    marks
}

fn dim(text: impl AsRef<str>) -> Styled {
    Styled::new(text, Ink::Dim)
}
