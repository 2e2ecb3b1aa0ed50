//! Running a skill for what it says, whether a check or an agent wants that.

use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, FutureExt, try_join_all};
use serde_json::{Map, Value, json};

use super::agent::{NoAnswer, plain_answer};
use super::context::Site;
use super::effects::{ModelCall, ModelCallError, ProgramCall, Replied, ToolCallStart};
use super::judging::CheckInput;
use crate::gate::wording::{sections, titled};
use crate::gate::{Outcome, read_verdict};
use crate::model::{Message, Request};
use crate::run::{CallId, Given, ToolEnd};
use crate::tools::ToolError;
use crate::workspace::{Implementation, ModelSettings, Skill, Strategy};

/// Why a skill gave no result.
#[derive(Debug, thiserror::Error)]
pub(super) enum SkillError {
    #[error(transparent)]
    Model(#[from] ModelCallError),
    #[error(transparent)]
    NoAnswer(#[from] NoAnswer),
    #[error("no result within its timeout of {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    /// An MCP tool or a command failed, and this is the error that its call recorded.
    #[error("{0}")]
    Program(String),
}

/// An `llm_prompt` skill, taken apart.
#[derive(Clone, Copy)]
pub(super) struct PromptSkill<'a> {
    pub skill: &'a Skill,
    pub prompt: &'a str,
    pub model: &'a ModelSettings,
}

impl PromptSkill<'_> {
    /// Makes one call to the skill's model.
    pub async fn ask(
        self,
        site: Site<'_>,
        messages: Vec<Arc<Message>>,
        continues: Option<CallId>,
        given: Given,
    ) -> Result<Replied, ModelCallError> {
        let request = Request {
            model: site
                .context
                .overrides
                .skill_model(self.skill, self.model, site.agent()),
            system: self.prompt.to_owned(),
            messages,
            tools: Vec::new(),
            schema: self.skill.outputs.clone(),
            speaker: self.skill.id.clone(),
            ..Request::default()
        };
        let call = ModelCall {
            request,
            timeout: self.skill.timeout,
            continues,
            given,
        };
        site.effects().call_model(site.caller(), call).await
    }
}

/// How a skill presents itself as a tool.
pub(super) struct Signature {
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

pub(super) async fn signature(site: Site<'_>, skill: &Skill) -> Result<Signature, ToolError> {
    let Implementation::Mcp { server, tool, .. } = &skill.implementation else {
        return Ok(declared_signature(skill));
    };
    let info = site.effects().describe(server, tool).await?;
    let description = if skill.description.is_empty() {
        info.description
    } else {
        skill.description.clone()
    };
    Ok(Signature {
        description,
        parameters: info.input_schema,
    })
}

/// The signature that the workspace alone gives a skill.
pub(super) fn declared_signature(skill: &Skill) -> Signature {
    let parameters = match (&skill.inputs, &skill.implementation) {
        (Some(inputs), _) => inputs.clone(),
        (None, Implementation::Command { command, .. }) if !command.placeholders().is_empty() => {
            string_parameters(&command.placeholders())
        }
        (None, _) => string_parameters(&["input"]),
    };
    Signature {
        description: skill.description.clone(),
        parameters,
    }
}

pub(super) fn string_parameters(names: &[&str]) -> Value {
    let property = |name: &&str| ((*name).to_owned(), json!({"type": "string"}));
    let properties: Map<String, Value> = names.iter().map(property).collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "required": required, "properties": properties})
}

/// Hands `input` to an MCP tool or a command, as the arguments that it declares.
pub(super) async fn run_program_on(
    site: Site<'_>,
    skill: &Skill,
    input: CheckInput<'_>,
) -> ToolEnd {
    let effects = site.effects();
    match signature(site, skill).await {
        Ok(Signature { parameters, .. }) => {
            let declared = parameters["properties"]
                .as_object()
                .cloned()
                .unwrap_or_default();
            let call = ProgramCall {
                skill,
                arguments: input.arguments(&declared),
                sources: input.sources_argument(skill, &declared),
                stdin: input.content,
                request: None,
            };
            effects.call_program(site.caller(), call).await.end
        }
        Err(error) => {
            let start = ToolCallStart {
                name: &skill.id,
                arguments: "{}",
                skill: Some(skill),
                request: None,
            };
            let tool = effects.start_tool(site.owner, start);
            effects.end_tool(tool, Err(error)).end
        }
    }
}

/// What a skill makes of `input`, taken as data and never as a verdict.
pub(super) fn data_from<'a>(
    site: Site<'a>,
    skill: &'a Skill,
    input: CheckInput<'a>,
) -> BoxFuture<'a, Result<String, SkillError>> {
    async move {
        match &skill.implementation {
            Implementation::Prompt { prompt, model } => {
                let messages = vec![Arc::new(Message::User(input.content.to_owned()))];
                let skill = PromptSkill {
                    skill,
                    prompt,
                    model,
                };
                let replied = skill.ask(site, messages, None, Given::default()).await?;
                Ok(plain_answer(&replied.reply)?.to_owned())
            }
            Implementation::Composed {
                parts,
                strategy: Strategy::Consensus,
            } => in_time(skill, data_from_all(site, parts, input)).await?,
            Implementation::Composed {
                parts,
                strategy: Strategy::Sequential,
            } => in_time(skill, data_in_turn(site, parts, input)).await?,
            _ => {
                let end = run_program_on(site, skill, input).await;
                match end.error {
                    Some(error) => Err(SkillError::Program(error)),
                    None => Ok(end.result),
                }
            }
        }
    }
    .boxed()
}

async fn data_from_all(
    site: Site<'_>,
    parts: &[Arc<Skill>],
    input: CheckInput<'_>,
) -> Result<String, SkillError> {
    let running: Vec<_> = parts
        .iter()
        .map(|part| data_from(site, part, input))
        .collect();
    let results = try_join_all(running).await?;
    let titles: Vec<String> = parts
        .iter()
        .map(|part| titled("result", &[("skill", &part.id)]))
        .collect();
    let titled_results: Vec<(&str, &str)> = titles
        .iter()
        .zip(&results)
        .map(|(title, result)| (title.as_str(), result.as_str()))
        .collect();
    Ok(sections(&titled_results))
}

/// Each part gets the data of the one before. A decision skill that does not pass ends the chain.
async fn data_in_turn(
    site: Site<'_>,
    parts: &[Arc<Skill>],
    input: CheckInput<'_>,
) -> Result<String, SkillError> {
    let mut content = input.content.to_owned();
    let mut last = String::new();
    for part in parts {
        last = data_from(
            site,
            part,
            CheckInput {
                content: &content,
                ..input
            },
        )
        .await?;
        if !part.is_decision {
            content.clone_from(&last);
        } else if read_verdict(&last, &[&content]).outcome != Outcome::Pass {
            break;
        }
    }
    Ok(last)
}

/// Holds a composed skill to its own `timeout_seconds`. Every other kind of skill is timed by the
/// effect that it makes.
pub(super) async fn in_time<T>(
    skill: &Skill,
    work: impl Future<Output = T>,
) -> Result<T, SkillError> {
    let Some(limit) = skill.timeout else {
        return Ok(work.await);
    };
    crate::timer::within(limit, work)
        .await
        .map_err(|_| SkillError::TimedOut(limit))
}
