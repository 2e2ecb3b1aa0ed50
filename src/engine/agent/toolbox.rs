//! An agent's skills as tools. A tool's result is data: only bindings give verdicts.

use futures::future::join_all;
use serde_json::{Map, Value};

use crate::engine::context::Site;
use crate::engine::effects::{Denial, ProgramCall, ToolCallStart, ToolOutcome, require_scopes};
use crate::engine::judging::CheckInput;
use crate::engine::skill::{Signature, data_from, declared_signature, signature};
use crate::model::{ToolCall, ToolSpec};
use crate::run::{ToolId, ToolRequest};
use crate::workspace::{Implementation, Skill};

/// A tool call, with its place in the reply that asked for it.
#[derive(Clone, Copy)]
pub struct AskedCall<'a> {
    pub call: &'a ToolCall,
    pub request: ToolRequest,
}

/// Why a model's tool call was not carried out, worded for the model to mend it.
#[derive(Debug, thiserror::Error)]
pub enum ToolCallError {
    #[error("there is no tool `{0}` on offer; use one that is, or answer")]
    NotOffered(String),
    #[error("the arguments are not a JSON object: {0}")]
    Arguments(serde_json::Error),
    #[error("call {} successfully before `{skill}`", .missing.join(" and "))]
    TooEarly { skill: String, missing: Vec<String> },
    #[error(transparent)]
    Denied(#[from] Denial),
}

impl AskedCall<'_> {
    pub fn arguments(self) -> Result<Map<String, Value>, ToolCallError> {
        match self.call.arguments.trim() {
            // Models leave the arguments empty for a tool that takes none.
            "" => Ok(Map::new()),
            written => serde_json::from_str(written).map_err(ToolCallError::Arguments),
        }
    }

    pub fn not_offered(self) -> ToolCallError {
        ToolCallError::NotOffered(self.call.name.clone())
    }

    /// Records the start of the call, with its arguments as the model wrote them.
    pub fn start(self, site: Site<'_>, skill: Option<&Skill>) -> ToolId {
        let start = ToolCallStart {
            name: &self.call.name,
            arguments: &self.call.arguments,
            skill,
            request: Some(self.request),
        };
        site.effects().start_tool(site.owner, start)
    }
}

pub(super) async fn skill_tools(site: Site<'_>) -> Vec<ToolSpec> {
    let describing: Vec<_> = site
        .agent()
        .skills
        .iter()
        .map(|skill| skill_tool(site, skill))
        .collect();
    join_all(describing).await
}

async fn skill_tool(site: Site<'_>, skill: &Skill) -> ToolSpec {
    let Signature {
        description,
        mut parameters,
    } = signature(site, skill).await.unwrap_or_else(|error| {
        site.recorder()
            .warn(format!("the tool `{}` is not available: {error}", skill.id));
        declared_signature(skill)
    });
    // The skill's own arguments win, so the model is not asked for them.
    if let Implementation::Mcp {
        arguments: fixed, ..
    } = &skill.implementation
    {
        if let Some(Value::Object(properties)) = parameters.get_mut("properties") {
            properties.retain(|name, _| !fixed.contains_key(name));
        }
        if let Some(Value::Array(required)) = parameters.get_mut("required") {
            required.retain(|name| !name.as_str().is_some_and(|name| fixed.contains_key(name)));
        }
    }
    ToolSpec {
        name: skill.id.clone(),
        description,
        parameters,
    }
}

pub(super) fn refuse_unknown_tool(site: Site<'_>, asked: AskedCall<'_>) -> ToolOutcome {
    let tool = asked.start(site, None);
    site.effects().end_tool(tool, Err(asked.not_offered()))
}

/// Runs an agent's call of one of its skills.
pub(super) async fn use_skill(site: Site<'_>, skill: &Skill, asked: AskedCall<'_>) -> ToolOutcome {
    let effects = site.effects();
    let arguments = match accept(site, skill, asked) {
        Ok(arguments) => arguments,
        Err(error) => return effects.refuse_tool(asked.start(site, Some(skill)), error),
    };
    let text = input_text(&arguments);
    let outcome = match skill.implementation {
        Implementation::Mcp { .. } | Implementation::Command { .. } => {
            let call = ProgramCall {
                skill,
                arguments,
                sources: None,
                stdin: &text,
                request: Some(asked.request),
            };
            effects.call_program(site.caller(), call).await
        }
        _ => {
            let tool = asked.start(site, Some(skill));
            let site = site.within_tool(tool);
            let data = data_from(site, skill, CheckInput::new(site, None, &text)).await;
            effects.end_tool(tool, data)
        }
    };
    if outcome.end.error.is_none() {
        site.context
            .skills_used
            .lock()
            .insert((site.agent().id.clone(), skill.id.clone()));
    }
    outcome
}

/// The call's arguments, if the agent may make it now.
fn accept(
    site: Site<'_>,
    skill: &Skill,
    asked: AskedCall<'_>,
) -> Result<Map<String, Value>, ToolCallError> {
    let agent = site.agent();
    let used = site.context.skills_used.lock();
    let mut missing = agent.requires.get(&skill.id).cloned().unwrap_or_default();
    missing.retain(|needed| !used.contains(&(agent.id.clone(), needed.clone())));
    if !missing.is_empty() {
        return Err(ToolCallError::TooEarly {
            skill: skill.id.clone(),
            missing,
        });
    }
    require_scopes(site.context.topology, agent, skill)?;
    asked.arguments()
}

/// A lone `input` as it is, and any other arguments as JSON.
fn input_text(arguments: &Map<String, Value>) -> String {
    match arguments.get("input") {
        Some(Value::String(input)) if arguments.len() == 1 => input.clone(),
        _ => Value::from(arguments.clone()).to_string(),
    }
}
