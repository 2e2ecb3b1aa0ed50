//! An agent's skills as tools. A tool's result is data: only bindings give verdicts.

use futures::future::{BoxFuture, FutureExt, join_all, try_join_all};
use serde_json::{Map, Value};

use super::context::{Context, Site};
use super::skill::{in_time, string_parameters};
use super::subject::Subject;
use crate::gate::wording::{sections, titled};
use crate::gate::{Outcome, read_verdict};
use crate::model::{ToolCall, ToolSpec};
use crate::run::{Owner, ToolEnd};
use crate::workspace::{Agent, Implementation, Skill, Strategy};

/// A tool call's arguments. Models leave them empty for a tool that takes none.
pub(super) fn arguments_of(call: &ToolCall) -> Result<Map<String, Value>, String> {
    let written = Some(call.arguments.trim())
        .filter(|written| !written.is_empty())
        .unwrap_or("{}");
    serde_json::from_str(written)
        .map_err(|error| format!("the arguments are not a JSON object: {error}"))
}

pub(super) fn not_offered(call: &ToolCall) -> String {
    format!(
        "there is no tool `{}` on offer; use one that is, or answer",
        call.name
    )
}

impl Context<'_> {
    pub(super) fn refuse_unknown_tool(&self, site: Site<'_>, call: &ToolCall) -> ToolEnd {
        let tool = self.start_tool(site.owner, &call.name, call.arguments.clone(), None);
        self.end_tool(tool, ToolEnd::of(Err(not_offered(call))))
    }

    pub(super) async fn skill_tools(&self, agent: &Agent) -> Vec<ToolSpec> {
        join_all(
            agent
                .skills
                .iter()
                .map(|skill| self.skill_tool(skill))
                .collect::<Vec<_>>(),
        )
        .await
    }

    async fn skill_tool(&self, skill: &Skill) -> ToolSpec {
        let (description, mut parameters) = self.signature(skill).await.unwrap_or_else(|error| {
            self.warn(format!("the tool `{}` is not available: {error}", skill.id));
            (
                skill.description.clone(),
                skill
                    .inputs
                    .clone()
                    .unwrap_or_else(|| string_parameters(&["input"])),
            )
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

    /// Runs an agent's call of one of its skills, and records it.
    pub(super) async fn use_skill(
        &self,
        site: Site<'_>,
        skill: &Skill,
        call: &ToolCall,
        request: &str,
    ) -> ToolEnd {
        let permitted = self
            .unmet_requirement(site, skill)
            .or_else(|| self.missing_scope(site, skill))
            .map_or(Ok(()), Err);
        let arguments = permitted.and_then(|()| arguments_of(call));
        let end = match (arguments, &skill.implementation) {
            (Ok(arguments), Implementation::Mcp { .. } | Implementation::Command { .. }) => {
                let stdin = input_text(&arguments);
                self.run_program(site, skill, arguments, &stdin).await
            }
            (arguments, _) => {
                let tool = self.start_tool(site.owner, &skill.id, call.arguments.clone(), None);
                let site = Site {
                    owner: Owner {
                        for_tool: Some(tool),
                        ..site.owner
                    },
                    ..site
                };
                let outcome = match arguments.as_ref().map(input_text) {
                    Ok(input) => {
                        self.data_from(
                            site,
                            skill,
                            Subject::new(None, &site.agent.id, request, &input),
                        )
                        .await
                    }
                    Err(error) => Err(error.clone()),
                };
                self.end_tool(tool, ToolEnd::of(outcome))
            }
        };
        if end.error.is_none() {
            self.ledger()
                .succeeded
                .insert((site.agent.id.clone(), skill.id.clone()));
        }
        end
    }

    fn unmet_requirement(&self, site: Site<'_>, skill: &Skill) -> Option<String> {
        let ledger = self.ledger();
        let is_missing = |needed: &&String| {
            !ledger
                .succeeded
                .contains(&(site.agent.id.clone(), (*needed).clone()))
        };
        let missing: Vec<&str> = site
            .agent
            .requires
            .get(&skill.id)?
            .iter()
            .filter(is_missing)
            .map(String::as_str)
            .collect();
        (!missing.is_empty()).then(|| {
            format!(
                "call {} successfully before `{}`",
                missing.join(" and "),
                skill.id
            )
        })
    }

    /// What a skill makes of `subject`, taken as data.
    pub(super) fn data_from<'s>(
        &'s self,
        site: Site<'s>,
        skill: &'s Skill,
        subject: Subject<'s>,
    ) -> BoxFuture<'s, Result<String, String>> {
        let work = async move {
            match &skill.implementation {
                Implementation::Prompt { prompt, model } => {
                    self.ask_skill_for_data(
                        site,
                        skill,
                        (prompt, model),
                        subject.content.to_owned(),
                    )
                    .await
                }
                Implementation::Composed {
                    parts,
                    strategy: Strategy::Consensus,
                } => {
                    let results = parts.iter().map(|part| self.data_from(site, part, subject));
                    let results = try_join_all(results.collect::<Vec<_>>()).await?;
                    let titles: Vec<String> = parts
                        .iter()
                        .map(|part| titled("result", &[("skill", &part.id)]))
                        .collect();
                    Ok(sections(
                        &titles
                            .iter()
                            .zip(&results)
                            .map(|(title, result)| (&**title, &**result))
                            .collect::<Vec<_>>(),
                    ))
                }
                Implementation::Composed {
                    parts,
                    strategy: Strategy::Sequential,
                } => {
                    let (mut content, mut last) = (subject.content.to_owned(), String::new());
                    for part in parts {
                        last = self
                            .data_from(
                                site,
                                part,
                                Subject {
                                    content: &content,
                                    ..subject
                                },
                            )
                            .await?;
                        if !part.is_decision {
                            content.clone_from(&last);
                        } else if read_verdict(&last).outcome != Outcome::Pass {
                            break;
                        }
                    }
                    Ok(last)
                }
                _ => {
                    let end = self.run_program_on(site, skill, subject).await;
                    end.error.map_or(Ok(end.result), Err)
                }
            }
        };
        in_time(skill, work).map(Result::flatten).boxed()
    }
}

/// A lone `input` as it is, and any other arguments as JSON.
fn input_text(arguments: &Map<String, Value>) -> String {
    match arguments.get("input") {
        Some(Value::String(input)) if arguments.len() == 1 => input.clone(),
        _ => Value::from(arguments.clone()).to_string(),
    }
}
