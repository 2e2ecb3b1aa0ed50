//! The Gates pane: both schemas and all four triggers, with one mark for each evaluation.

use indexmap::IndexMap;

use super::verdicts::check_mark;
use super::{List, ListRow, agents};
use crate::gate::{BindingMode, Shape, Trigger};
use crate::location::Location;
use crate::run::{BindingSnapshot, CheckId, Run, SchemaSnapshot, Task, TaskId};
use crate::tui::state::{App, Feed};
use crate::tui::text::{Styled, Tone};

/// Only the latest marks fit in a row; Enter reaches them all.
const MOST_MARKS: usize = 8;

pub enum Gate<'a> {
    InputSchema,
    /// A trigger's name or `output_schema`, with what to say if nothing is under it.
    Heading(&'static str, Option<&'static str>),
    /// An agent's schema, for one of its tasks if it has had any.
    Shape {
        agent: usize,
        task: Option<&'a Task>,
    },
    Binding {
        index: usize,
        checks: Vec<CheckId>,
    },
    /// A binding's evaluations of one task, where it judged several.
    OnTask {
        index: usize,
        task: TaskId,
        checks: Vec<CheckId>,
    },
    Part {
        index: usize,
        depth: usize,
        checks: Vec<CheckId>,
    },
    /// Where the row above was declared.
    Origin(&'a Location),
}

impl<'a> Gate<'a> {
    pub fn checks(&self) -> &[CheckId] {
        match self {
            Self::Binding { checks, .. }
            | Self::OnTask { checks, .. }
            | Self::Part { checks, .. } => checks,
            _ => &[],
        }
    }

    pub fn binding(&self) -> Option<usize> {
        match self {
            Self::Binding { index, .. } | Self::OnTask { index, .. } | Self::Part { index, .. } => {
                Some(*index)
            }
            _ => None,
        }
    }

    pub fn location(&self, run: &'a Run) -> Option<&'a Location> {
        let snapshot = &run.header.snapshot;
        match self {
            Self::InputSchema => Some(&snapshot.input_schema.as_ref()?.location),
            Self::Shape { agent, .. } => Some(&snapshot.agents[*agent].schema.as_ref()?.location),
            Self::Origin(location) => Some(location),
            _ => Some(&snapshot.bindings[self.binding()?].location),
        }
    }
}

pub fn gates(app: &App) -> Vec<Gate<'_>> {
    let run = &app.shown.run;
    let snapshot = &run.header.snapshot;
    let origin = |location| (app.shown.feed == Feed::Preview).then_some(Gate::Origin(location));
    let mut gates = vec![Gate::InputSchema];
    gates.extend(
        snapshot
            .input_schema
            .as_ref()
            .and_then(|schema| origin(&schema.location)),
    );
    for trigger in Trigger::ALL {
        if trigger == Trigger::PostOutput {
            let shaped = || {
                snapshot
                    .agents
                    .iter()
                    .enumerate()
                    .filter_map(|(index, agent)| Some((index, agent, agent.schema.as_ref()?)))
            };
            gates.push(Gate::Heading(
                "output_schema",
                shaped().next().is_none().then_some("none"),
            ));
            for (index, agent, schema) in shaped() {
                let before = gates.len();
                let tasks = run
                    .tasks
                    .iter()
                    .filter(|task| task.start.agent == agent.id && !task.attempts.is_empty());
                gates.extend(tasks.map(|task| Gate::Shape {
                    agent: index,
                    task: Some(task),
                }));
                gates.extend((gates.len() == before).then_some(Gate::Shape {
                    agent: index,
                    task: None,
                }));
                gates.extend(origin(&schema.location));
            }
        }
        let bound = || {
            snapshot
                .bindings
                .iter()
                .enumerate()
                .filter(|(_, binding)| binding.trigger == trigger)
        };
        gates.push(Gate::Heading(
            trigger.name(),
            bound().next().is_none().then_some(
                if run.is_direct_check() && trigger != Trigger::PostOutput {
                    "not tried"
                } else {
                    "unbound"
                },
            ),
        ));
        for (index, binding) in bound() {
            add_binding(&mut gates, run, index);
            gates.extend(origin(&binding.location));
        }
    }
    if snapshot.agents.is_empty() {
        Vec::new()
    } else {
        gates
    }
}

fn add_binding(gates: &mut Vec<Gate<'_>>, run: &Run, index: usize) {
    let own = run
        .checks
        .iter()
        .filter(|check| check.start.binding == index && check.start.owner.for_check.is_none());
    let checks: Vec<CheckId> = own.map(|check| check.start.check).collect();
    let by_task = grouped(
        checks
            .iter()
            .map(|check| (run.checks[*check].start.owner.task, *check)),
    );
    gates.push(Gate::Binding {
        index,
        checks: checks.clone(),
    });
    match by_task.len() {
        0 | 1 => add_parts(gates, run, index, &checks, 1),
        _ => gates.extend(by_task.into_iter().map(|(task, checks)| Gate::OnTask {
            index,
            task,
            checks,
        })),
    }
}

fn add_parts(gates: &mut Vec<Gate<'_>>, run: &Run, index: usize, of: &[CheckId], depth: usize) {
    let parts = of
        .iter()
        .flat_map(|check| run.checks_in(&run.checks[*check].steps));
    for (_, checks) in grouped(parts.map(|part| (&part.start.skill, part.start.check))) {
        gates.push(Gate::Part {
            index,
            depth,
            checks: checks.clone(),
        });
        add_parts(gates, run, index, &checks, depth + 1);
    }
}

fn grouped<K: std::hash::Hash + Eq>(
    checks: impl Iterator<Item = (K, CheckId)>,
) -> IndexMap<K, Vec<CheckId>> {
    let mut groups: IndexMap<K, Vec<CheckId>> = IndexMap::new();
    checks.for_each(|(key, check)| groups.entry(key).or_default().push(check));
    groups
}

pub fn list(app: &App) -> List<'_> {
    let gates = gates(app);
    List {
        length: gates.len(),
        row: Box::new(move |index| row(app, &gates[index])),
        empty: "",
    }
}

fn row(app: &App, gate: &Gate<'_>) -> ListRow {
    let run = &app.shown.run;
    let snapshot = &run.header.snapshot;
    let dim = |text: &str| Styled::new(text, Tone::Dim);
    let heading =
        |title, is_empty| Styled::new(title, if is_empty { Tone::Dim } else { Tone::Strong });
    let marks = || {
        spaced(
            gate.checks()
                .iter()
                .map(|check| check_mark(app, &run.checks[*check])),
        )
    };
    let (left, right) = match gate {
        Gate::InputSchema => {
            let mark = match snapshot.input_schema {
                None => dim("none"),
                Some(_) => Styled::new(if run.input_validated { "✓" } else { "" }, Tone::Good),
            };
            (
                heading("input_schema", snapshot.input_schema.is_none()),
                mark,
            )
        }
        Gate::Heading(title, empty) => (
            heading(title, empty.is_some()),
            dim(empty.unwrap_or_default()),
        ),
        Gate::Shape {
            task: Some(task), ..
        } => (dim("  ").then(&agents::name(task)), shape_marks(app, task)),
        Gate::Shape { agent, task: None } => {
            let agent = &snapshot.agents[*agent];
            (
                dim("  ").with(&agent.id, Tone::Plain),
                dim(&version(agent.schema.as_ref())),
            )
        }
        Gate::Binding { index, checks } => {
            let binding = &snapshot.bindings[*index];
            let name = dim("  ").with(
                &binding.skill,
                if binding.mode.is_evaluated() {
                    Tone::Plain
                } else {
                    Tone::Dim
                },
            );
            let name = name.with(
                if is_proven(app, binding) {
                    " ◆ proven"
                } else {
                    ""
                },
                Tone::Literal,
            );
            let state = match binding.mode {
                BindingMode::Required if checks.is_empty() && run.summary.is_some() => {
                    "never fired"
                }
                BindingMode::Required => "",
                mode => mode.name(),
            };
            (
                name,
                dim(state)
                    .with(
                        if state.is_empty() || checks.is_empty() {
                            ""
                        } else {
                            " "
                        },
                        Tone::Dim,
                    )
                    .then(&marks()),
            )
        }
        Gate::OnTask { task, .. } => (
            dim("    on ").then(&agents::name(&run.tasks[*task])),
            marks(),
        ),
        Gate::Part { depth, checks, .. } => (
            dim(&format!(
                "{}└ {}",
                "  ".repeat(*depth),
                run.checks[checks[0]].start.skill
            )),
            marks(),
        ),
        Gate::Origin(location) => (
            dim(&format!(
                "    {}:{}",
                location.file.rsplit('/').next().unwrap_or_default(),
                location.line
            )),
            Styled::default(),
        ),
    };
    ListRow { left, right }
}

fn version(schema: Option<&SchemaSnapshot>) -> String {
    schema
        .and_then(|schema| schema.version.as_ref())
        .map(|version| format!("v{version}"))
        .unwrap_or_default()
}

pub fn is_proven(app: &App, binding: &BindingSnapshot) -> bool {
    let key = (
        app.shown.run.header.topology.clone(),
        binding.skill.clone(),
        binding.trigger,
    );
    app.project
        .as_ref()
        .is_some_and(|project| project.proven.contains(&key))
}

pub fn shape_mark(shape: &Shape) -> Styled {
    if shape.is_valid() {
        Styled::new("✓", Tone::Good)
    } else {
        Styled::new("✗", Tone::Bad)
    }
}

/// The marks as recorded, and after them today's if an edit has changed any.
fn shape_marks(app: &App, task: &Task) -> Styled {
    let recorded = spaced(
        task.attempts
            .iter()
            .filter_map(|attempt| attempt.shape.as_ref())
            .map(shape_mark)
            .collect::<Vec<_>>()
            .into_iter(),
    );
    let today = spaced(
        task.attempts
            .iter()
            .filter_map(|attempt| app.shown.shape(attempt))
            .map(shape_mark)
            .collect::<Vec<_>>()
            .into_iter(),
    );
    if today == recorded {
        recorded
    } else {
        Styled::new(recorded.text().replace(' ', ""), Tone::Dim)
            .with(" now ", Tone::Plain)
            .then(&today)
    }
}

fn spaced(marks: impl ExactSizeIterator<Item = Styled>) -> Styled {
    let hidden = marks.len().saturating_sub(MOST_MARKS);
    let start = Styled::new(if hidden > 0 { "…" } else { "" }, Tone::Dim);
    marks.skip(hidden).fold(start, |row, mark| {
        if row.text().is_empty() {
            mark
        } else {
            row.with(" ", Tone::Plain).then(&mark)
        }
    })
}
