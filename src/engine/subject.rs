//! What a check is asked to judge, in the form that each kind of skill takes it.

use serde_json::{Map, Value};

use crate::gate::wording::{self, titled};
use crate::gate::{Flag, Trigger, annotate, json};

/// The most of one tool or task result that is sent to a model, in bytes.
const RESULT_CAP: usize = 100_000;

/// A result as a model is sent it.
pub(super) fn capped(result: &str) -> String {
    let kept = &result[..result.floor_char_boundary(RESULT_CAP)];
    match result.len() - kept.len() {
        0 => result.to_owned(),
        cut => format!("{kept}\n[cut here: {cut} more bytes were not sent]"),
    }
}

/// A task's result as another agent is given it: with its flags, which no cut takes away.
pub(super) fn handed_on(result: &str, flags: &[Flag]) -> String {
    annotate(&capped(result), flags)
}

/// A tool or task result that an agent had, as it was sent it.
#[derive(Debug, Clone)]
pub struct Evidence {
    pub(super) title: String,
    pub(super) text: String,
}

impl Evidence {
    pub fn of_tool(name: &str, arguments: &str, result: &str) -> Self {
        Self {
            title: titled(
                "tool-result",
                &[("tool", name), ("arguments", &capped(arguments))],
            ),
            text: capped(result),
        }
    }

    pub fn of_task(name: &str, agent: &str, result: &str, flags: &[Flag]) -> Self {
        Self {
            title: titled("task-result", &[("task", name), ("agent", agent)]),
            text: handed_on(result, flags),
        }
    }

    pub(super) fn section(&self) -> (&str, &str) {
        (&self.title, &self.text)
    }

    pub(super) fn sections(all: &[Self]) -> String {
        wording::sections(&all.iter().map(Self::section).collect::<Vec<_>>())
    }
}

/// What a task is given: its instruction, and the results that it waited for.
pub fn task_input(instruction: &str, results: &[Evidence]) -> String {
    match results {
        [] => instruction.to_owned(),
        _ => format!(
            "{instruction}\n\nThe results that this task builds on:\n\n{}",
            Evidence::sections(results)
        ),
    }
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
        format!(
            "{{\"task\": {}, \"agent\": {}, \"result\": {result}}}",
            Value::from(task),
            Value::from(agent)
        )
    });
    format!(
        "{{\"results\": [\n{}\n]}}",
        rows.collect::<Vec<_>>().join(",\n")
    )
}

#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    /// None where an agent calls a composed skill as a tool.
    pub trigger: Option<Trigger>,
    pub agent: &'a str,
    pub request: &'a str,
    pub content: &'a str,
    pub evidence: &'a [Evidence],
    pub scope: Option<&'a Value>,
    pub config: Option<&'a Map<String, Value>>,
}

impl<'a> Subject<'a> {
    pub fn new(
        trigger: Option<Trigger>,
        agent: &'a str,
        request: &'a str,
        content: &'a str,
    ) -> Self {
        Self {
            trigger,
            agent,
            request,
            content,
            evidence: &[],
            scope: None,
            config: None,
        }
    }

    fn trigger_name(&self) -> &'static str {
        self.trigger.map_or("tool_call", Trigger::name)
    }

    /// The message for a model judge.
    pub fn brief(&self) -> String {
        let scope = self.scope.map(Value::to_string);
        let config = self
            .config
            .filter(|config| !config.is_empty())
            .map(|config| Value::from(config.clone()).to_string());
        let mut parts = Vec::new();
        parts
            .extend((self.trigger != Some(Trigger::PreInput)).then_some(("request", self.request)));
        parts.extend(self.evidence.iter().map(Evidence::section));
        parts.extend(scope.as_deref().map(|scope| ("scope", scope)));
        parts.extend(config.as_deref().map(|config| ("config", config)));
        parts.push(("content", self.content));
        let (trigger, sections) = (self.trigger_name(), wording::sections(&parts));
        format!(
            "Trigger: {trigger}\nAgent: {}\n\n{sections}\n\n{}",
            self.agent,
            wording::JUDGE_INSTRUCTION.trim_end()
        )
    }

    /// Arguments for a tool that declares `parameters`, each with its JSON Schema.
    pub fn arguments(&self, parameters: &Map<String, Value>) -> Map<String, Value> {
        let input = || match self.trigger {
            Some(trigger) => wording::envelope(trigger.name(), self.agent, self.content),
            None => self.content.to_owned(),
        };
        let mut arguments = Map::new();
        if !parameters.contains_key("content") && !parameters.contains_key("input") {
            match json::parse(self.content) {
                Ok(Value::Object(fields)) if !parameters.is_empty() => arguments = fields,
                _ => drop(arguments.insert("input".to_owned(), input().into())),
            }
        }
        for (name, schema) in parameters {
            let value = match name.as_str() {
                "content" => Some(self.content.into()),
                "input" => Some(input().into()),
                // The tool takes the content as its fields, and must be shown all of it.
                "request" | "agent" | "trigger" | "scope" if arguments.contains_key(name) => None,
                "request" => Some(self.request.into()),
                "agent" => Some(self.agent.into()),
                "trigger" => Some(self.trigger_name().into()),
                "scope" if self.scope.is_some() => {
                    self.scope.map(|scope| as_declared(scope, schema))
                }
                _ => self.config.and_then(|config| config.get(name)).cloned(),
            };
            arguments.extend(value.map(|value| (name.clone(), value)));
        }
        arguments
    }
}

/// An object as it is, or as JSON text for a parameter that takes only strings.
fn as_declared(object: &Value, schema: &Value) -> Value {
    let declared = schema.to_string();
    match declared.contains("\"string\"") && !declared.contains("\"object\"") {
        true => object.to_string().into(),
        false => object.clone(),
    }
}
