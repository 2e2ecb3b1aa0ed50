//! What a check is asked to judge, in the form that each kind of skill takes it.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::passages::passages;
use crate::engine::agent::Assignment;
use crate::engine::context::Site;
use crate::engine::evidence::Evidence;
use crate::gate::{Trigger, json, wording};
use crate::run::{Given, SourceText, TaskId};
use crate::workspace::{Implementation, Skill};

#[derive(Clone, Copy)]
pub struct CheckInput<'a> {
    /// There is no trigger where an agent calls a composed skill as a tool.
    pub trigger: Option<Trigger>,
    /// The task whose agent is judged, and whose input is the request.
    pub assignment: &'a Assignment<'a>,
    pub content: &'a str,
    /// The tasks whose results make up the content, if it is a coordinator's results.
    pub judged_tasks: &'a [TaskId],
    pub evidence: &'a [Evidence],
    /// The agent's sources. A given text may come with none, which is not the same as an empty
    /// list.
    pub sources: Option<&'a [Arc<SourceText>]>,
    pub scope: Option<&'a Value>,
    pub scope_version: Option<usize>,
    /// The binding's `config`.
    pub config: Option<&'a Map<String, Value>>,
}

impl<'a> CheckInput<'a> {
    pub fn new(site: Site<'a>, trigger: Option<Trigger>, content: &'a str) -> Self {
        Self {
            trigger,
            assignment: site.assignment,
            content,
            judged_tasks: &[],
            evidence: &[],
            sources: None,
            scope: None,
            scope_version: None,
            config: None,
        }
    }

    /// Where the journal has the request, the evidence and the scope.
    pub fn given(&self) -> Given {
        let mut given = self.assignment.given.clone();
        given.add(&Evidence::ids(self.evidence));
        given.scope = self.scope_version;
        given
    }

    /// The message for a model judge.
    pub fn brief(&self) -> String {
        let scope = self.scope.map(Value::to_string);
        let config = self.config.filter(|config| !config.is_empty());
        let config = config.map(|config| Value::from(config.clone()).to_string());

        let passages = passages(self);
        let mut parts = Vec::new();
        // At `pre_input`, the request is the content.
        if self.trigger != Some(Trigger::PreInput) {
            parts.push(("request", self.request()));
        }
        parts.extend(self.evidence.iter().map(Evidence::section));
        parts.extend(
            passages
                .iter()
                .map(|(title, words)| (title.as_str(), *words)),
        );
        if let Some(scope) = &scope {
            parts.push(("scope", scope));
        }
        if let Some(config) = &config {
            parts.push(("config", config));
        }
        parts.push(("content", self.content));
        format!(
            "Trigger: {}\nAgent: {}\n\n{}\n\n{}",
            self.trigger_name(),
            self.agent(),
            wording::sections(&parts),
            wording::JUDGE_INSTRUCTION.trim_end()
        )
    }

    /// Arguments for a tool that declares `parameters`, each with its JSON Schema.
    pub fn arguments(&self, parameters: &Map<String, Value>) -> Map<String, Value> {
        let mut arguments = Map::new();
        if !parameters.contains_key("content") && !parameters.contains_key("input") {
            match json::parse(self.content) {
                Ok(Value::Object(fields)) if !parameters.is_empty() => arguments = fields,
                _ => {
                    arguments.insert("input".to_owned(), self.envelope().into());
                }
            }
        }
        for (name, schema) in parameters {
            let value = match name.as_str() {
                "content" => Some(self.content.into()),
                "input" => Some(self.envelope().into()),
                // The tool takes the content as its fields, and must be shown all of it.
                "request" | "agent" | "trigger" | "scope" if arguments.contains_key(name) => None,
                "request" => Some(self.request().into()),
                "agent" => Some(self.agent().into()),
                "trigger" => Some(self.trigger_name().into()),
                "scope" if self.scope.is_some() => {
                    self.scope.map(|scope| as_declared(scope, schema))
                }
                _ => self.config.and_then(|config| config.get(name)).cloned(),
            };
            if let Some(value) = value {
                arguments.insert(name.clone(), value);
            }
        }
        arguments
    }

    /// The sources as an argument, for an MCP check that declares both them and `content`.
    pub fn sources_argument(
        &self,
        skill: &Skill,
        parameters: &Map<String, Value>,
    ) -> Option<Value> {
        if !matches!(skill.implementation, Implementation::Mcp { .. })
            || !parameters.contains_key("content")
        {
            return None;
        }
        let schema = parameters.get("sources")?;
        let sources = json!(self.sources?);
        Some(if schema["type"] == "string" {
            sources.to_string().into()
        } else {
            sources
        })
    }

    fn agent(&self) -> &'a str {
        &self.assignment.agent.id
    }

    fn request(&self) -> &'a str {
        &self.assignment.input
    }

    fn trigger_name(&self) -> &'static str {
        self.trigger.map_or("tool_call", Trigger::name)
    }

    /// The value of an `input` parameter.
    fn envelope(&self) -> String {
        match self.trigger {
            Some(trigger) => wording::envelope(trigger.name(), self.agent(), self.content),
            None => self.content.to_owned(),
        }
    }
}

/// An object as it is, or as JSON text for a parameter that takes only strings.
fn as_declared(object: &Value, schema: &Value) -> Value {
    let declared = schema.to_string();
    if declared.contains("\"string\"") && !declared.contains("\"object\"") {
        object.to_string().into()
    } else {
        object.clone()
    }
}
