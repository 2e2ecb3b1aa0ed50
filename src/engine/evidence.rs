//! Tool and task results in the form in which models are sent them.

use serde_json::Value;

use crate::gate::wording::{self, titled};
use crate::gate::{Flag, annotate, json};
use crate::run::Given;

/// The most of one tool or task result that is sent to a model, in bytes.
const RESULT_CAP: usize = 100_000;

/// A result as a model is sent it. A long one keeps both ends, since many end with their
/// conclusion.
pub(super) fn capped(result: &str) -> String {
    if result.len() <= RESULT_CAP {
        return result.to_owned();
    }
    let start = &result[..result.floor_char_boundary(RESULT_CAP / 2)];
    let end = &result[result.ceil_char_boundary(result.len() - RESULT_CAP / 2)..];
    let cut = result.len() - start.len() - end.len();
    format!("{start}\n[cut here: {cut} bytes were not sent]\n{end}")
}

/// The warning for a result of the tool or task `name`, if models are sent only a part of it.
pub(super) fn cut_warning(name: &str, result: &str) -> Option<String> {
    (result.len() > RESULT_CAP).then(|| {
        format!("a result of `{name}` is over {RESULT_CAP} bytes, so models got only its two ends")
    })
}

/// A task's result as another agent is given it: with its flags, which no cut takes away.
pub(super) fn handed_on(result: &str, flags: &[Flag]) -> String {
    annotate(&capped(result), flags)
}

/// A tool or task result that an agent had, as it was sent it.
#[derive(Debug, Clone)]
pub struct Evidence {
    title: String,
    text: String,
    /// Where this run's journal has it. Evidence that comes from another run has no ids.
    ids: Given,
}

impl Evidence {
    pub fn of_tool(name: &str, arguments: &str, result: &str) -> Self {
        Self {
            title: titled(
                "tool-result",
                &[("tool", name), ("arguments", &capped(arguments))],
            ),
            text: capped(result),
            ids: Given::default(),
        }
    }

    pub fn of_task(name: &str, agent: &str, result: &str, flags: &[Flag]) -> Self {
        Self {
            title: titled("task-result", &[("task", name), ("agent", agent)]),
            text: handed_on(result, flags),
            ids: Given::default(),
        }
    }

    pub(super) fn recorded_as(self, ids: Given) -> Self {
        Self { ids, ..self }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn section(&self) -> (&str, &str) {
        (&self.title, &self.text)
    }

    pub(super) fn sections(all: &[Self]) -> String {
        wording::sections(&all.iter().map(Self::section).collect::<Vec<_>>())
    }

    pub(super) fn ids(all: &[Self]) -> Given {
        let mut ids = Given::default();
        for evidence in all {
            ids.add(&evidence.ids);
        }
        ids
    }
}

/// What a task is given: its instruction, and the results that it waited for.
pub fn task_input(instruction: &str, results: &[Evidence]) -> String {
    if results.is_empty() {
        return instruction.to_owned();
    }
    let results = Evidence::sections(results);
    format!("{instruction}\n\nThe results that this task builds on:\n\n{results}")
}

/// Tasks, each with its agent and its result, as JSON that a tool can take apart. A result that is
/// JSON goes in as written.
pub fn results_json<'a>(results: impl Iterator<Item = (&'a str, &'a str, String)>) -> String {
    let rows = results.map(|(task, agent, raw)| {
        let result = if json::parse(&raw).is_ok() {
            raw
        } else {
            Value::from(raw).to_string()
        };
        let (task, agent) = (Value::from(task), Value::from(agent));
        format!("{{\"task\": {task}, \"agent\": {agent}, \"result\": {result}}}")
    });
    format!(
        "{{\"results\": [\n{}\n]}}",
        rows.collect::<Vec<_>>().join(",\n")
    )
}
