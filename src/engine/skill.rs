//! Running one skill that is not composed, for a check or for an agent.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::context::{Context, Site};
use super::recorder::Series;
use super::subject::Subject;
use crate::gate::split_reasoning;
use crate::model::{Finish, Message, Reply, Request};
use crate::run::{EventKind, Owner, ToolEnd, ToolId, ToolStart};
use crate::tools::{CommandSpec, OutputParse, Program, ToolOutput, Transport};
use crate::workspace::{Access, Implementation, ModelSettings, Skill};

const MCP_TIMEOUT: Duration = Duration::from_secs(120);

impl ToolEnd {
    pub(super) fn of(outcome: Result<String, String>) -> Self {
        match outcome {
            Ok(result) => Self {
                result,
                ..Self::default()
            },
            Err(error) => Self {
                error: Some(error),
                ..Self::default()
            },
        }
    }
}

impl Context<'_> {
    pub(super) fn start_tool(
        &self,
        owner: Owner,
        name: &str,
        arguments: String,
        key: Option<String>,
    ) -> ToolId {
        let name = name.to_owned();
        self.recorder.introduce(Series::Tool, |tool| {
            EventKind::ToolStarted(ToolStart {
                tool,
                owner,
                name,
                arguments,
                key,
            })
        })
    }

    /// Gives `end` back redacted: a secret that a tool prints is not passed on to a model.
    pub(super) fn end_tool(&self, tool: ToolId, mut end: ToolEnd) -> ToolEnd {
        end.redact(&self.recorder.redactor);
        self.recorder.emit(EventKind::ToolEnded {
            tool,
            end: end.clone(),
        });
        end
    }

    /// One call to a prompt skill's model.
    pub(super) async fn ask_skill(
        &self,
        site: Site<'_>,
        skill: &Skill,
        (prompt, model): (&str, &ModelSettings),
        messages: Vec<Arc<Message>>,
    ) -> Result<Reply, String> {
        let request = Request {
            model: self.overrides.skill(skill, model, site.agent),
            system: prompt.to_owned(),
            messages,
            tools: Vec::new(),
            schema: skill.outputs.clone(),
            speaker: skill.id.clone(),
            turn: 0,
        };
        Ok(self.call_model(site, request, skill.timeout).await?.1)
    }

    /// A prompt skill's reply to `input`, as data.
    pub(super) async fn ask_skill_for_data(
        &self,
        site: Site<'_>,
        skill: &Skill,
        prompt: (&str, &ModelSettings),
        input: String,
    ) -> Result<String, String> {
        let reply = self
            .ask_skill(site, skill, prompt, vec![Arc::new(Message::User(input))])
            .await?;
        plain_answer(&reply).map(str::to_owned)
    }

    /// The description and the parameter schema that a skill has as a tool.
    pub(super) async fn signature(&self, skill: &Skill) -> Result<(String, Value), String> {
        let (described, declared) = match &skill.implementation {
            Implementation::Mcp { server, tool, .. } => {
                let info = self
                    .servers
                    .describe(server, tool)
                    .await
                    .map_err(|error| error.to_string())?;
                (info.description, info.input_schema)
            }
            Implementation::Command { command, .. } if !command.placeholders().is_empty() => {
                (String::new(), string_parameters(&command.placeholders()))
            }
            _ => (String::new(), string_parameters(&["input"])),
        };
        let is_mcp = matches!(skill.implementation, Implementation::Mcp { .. });
        let description = if skill.description.is_empty() {
            described
        } else {
            skill.description.clone()
        };
        Ok((
            description,
            skill.inputs.clone().filter(|_| !is_mcp).unwrap_or(declared),
        ))
    }

    /// Hands `subject` to an MCP tool or a command, and records the call.
    pub(super) async fn run_program_on(
        &self,
        site: Site<'_>,
        skill: &Skill,
        subject: Subject<'_>,
    ) -> ToolEnd {
        let declared = self
            .signature(skill)
            .await
            .map(|(_, schema)| schema["properties"].as_object().cloned());
        let arguments =
            declared.map(|parameters| subject.arguments(&parameters.unwrap_or_default()));
        match arguments {
            Ok(arguments) => {
                self.run_program(site, skill, arguments, subject.content)
                    .await
            }
            Err(error) => self.end_tool(
                self.start_tool(site.owner, &skill.id, "{}".to_owned(), None),
                ToolEnd::of(Err(error)),
            ),
        }
    }

    /// Calls an MCP tool or runs a command, and records the call. A check's call is never replayed.
    pub(super) async fn run_program(
        &self,
        site: Site<'_>,
        skill: &Skill,
        mut arguments: Map<String, Value>,
        stdin: &str,
    ) -> ToolEnd {
        let mut remote_tool = None;
        if let Implementation::Mcp {
            tool,
            arguments: fixed,
            ..
        } = &skill.implementation
        {
            arguments.extend(fixed.clone());
            remote_tool = Some(tool);
        }
        let written = Value::from(arguments.clone()).to_string();
        let is_replayable = site.owner.for_check.is_none() && !skill.is_decision;
        let key = is_replayable.then(|| {
            self.replay_key(
                site.path,
                &(self.setting(skill), remote_tool, &written, stdin),
            )
        });
        let stored = key.as_ref().and_then(|key| self.replay.results.get(key));
        if stored.is_none() && is_replayable && self.replay.offline {
            match self
                .halt(format!(
                    "offline, and no stored result matches this call of `{}`",
                    skill.id
                ))
                .await {}
        }
        let tool = self.start_tool(site.owner, &skill.id, written.clone(), key);
        let end = match (self.denial(site, skill).await, stored) {
            (Some(denial), _) => ToolEnd::of(Err(denial)),
            (None, Some(result)) => ToolEnd {
                result: result.clone(),
                replayed: true,
                ..ToolEnd::default()
            },
            (None, None) => match self.approval(site, skill, &written).await {
                Ok(()) => {
                    let output = self.execute(skill, arguments, stdin).await;
                    ToolEnd {
                        result: output.text,
                        error: output.error,
                        log: output.log,
                        ..ToolEnd::default()
                    }
                }
                Err(refusal) => ToolEnd::of(Err(refusal)),
            },
        };
        self.end_tool(tool, end)
    }

    /// What decides a tool's result besides its arguments. A new secret or a moved workspace changes nothing.
    fn setting(&self, skill: &Skill) -> Option<String> {
        let local = |Program { argv, cwd, env }: &Program| {
            format!(
                "{argv:?} {:?} {env:?}",
                cwd.strip_prefix(self.folder).unwrap_or(cwd)
            )
        };
        let setting = match &skill.implementation {
            Implementation::Command { command, .. } => {
                format!("{} {:?}", local(&command.program), command.parse)
            }
            Implementation::Mcp { server, .. } => match &server.transport {
                Transport::Stdio(program) => local(program),
                Transport::Http { endpoint, headers } => format!("{endpoint} {headers:?}"),
            },
            _ => return None,
        };
        Some(self.recorder.redactor.text(&setting).into_owned())
    }

    async fn denial(&self, site: Site<'_>, skill: &Skill) -> Option<String> {
        let reads_only = match &skill.implementation {
            Implementation::Mcp {
                server,
                tool,
                access: Access::IfHintedRead,
                ..
            } => match self.servers.describe(server, tool).await {
                Ok(info) => info.read_only_hint,
                Err(error) => return Some(error.to_string()),
            },
            _ => !matches!(access(skill), Access::Denied | Access::IfHintedRead),
        };
        if !reads_only {
            return Some(format!(
                "`{}` is not declared as a read, and its permission is readonly",
                skill.id
            ));
        }
        self.missing_scope(site, skill)
            .filter(|_| site.owner.for_check.is_none())
    }

    /// Why the agent's IAM scopes do not let it use `skill`.
    pub(super) fn missing_scope(&self, site: Site<'_>, skill: &Skill) -> Option<String> {
        let mut needed = skill
            .required_scopes
            .iter()
            .filter(|_| self.topology.enforces_scopes);
        let missing = needed.find(|scope| !site.agent.scopes.contains(scope))?;
        Some(format!(
            "`{}` needs the scope {missing}, which `{}` does not have",
            skill.id, site.agent.id
        ))
    }

    async fn approval(&self, site: Site<'_>, skill: &Skill, arguments: &str) -> Result<(), String> {
        if access(skill) != Access::NeedsApproval {
            return Ok(());
        }
        let shown = self.recorder.redactor.text(arguments).into_owned();
        self.approvals
            .obtain(&site.agent.id, &skill.id, shown)
            .await
            .inspect_err(|refusal| self.warn(refusal.clone()))
    }

    async fn execute(
        &self,
        skill: &Skill,
        arguments: Map<String, Value>,
        stdin: &str,
    ) -> ToolOutput {
        match &skill.implementation {
            Implementation::Mcp { server, tool, .. } => {
                self.servers
                    .call(
                        server,
                        tool,
                        arguments,
                        skill.timeout.unwrap_or(MCP_TIMEOUT),
                    )
                    .await
            }
            Implementation::Command { command, .. } => {
                let timeout = skill.timeout.unwrap_or(command.timeout);
                // A verdict is read from what was printed, however `parse` would recast it.
                let parse = if skill.is_decision {
                    OutputParse::Text
                } else {
                    command.parse
                };
                CommandSpec {
                    timeout,
                    parse,
                    ..command.clone()
                }
                .run(&arguments, stdin)
                .await
            }
            Implementation::Unsupported(reason) => ToolOutput {
                error: Some(reason.clone()),
                ..ToolOutput::default()
            },
            Implementation::Prompt { .. } | Implementation::Composed { .. } => {
                unreachable!("not a program")
            }
        }
    }
}

/// Holds a composed skill to its own `timeout_seconds`. Any other kind keeps its time where it is called.
pub(super) async fn in_time<T>(skill: &Skill, work: impl Future<Output = T>) -> Result<T, String> {
    let is_composed = matches!(skill.implementation, Implementation::Composed { .. });
    let Some(limit) = skill.timeout.filter(|_| is_composed) else {
        return Ok(work.await);
    };
    let late = |_| format!("no result within its timeout of {} s", limit.as_secs_f64());
    tokio::time::timeout(limit, work).await.map_err(late)
}

/// The text of a reply that no schema governs. One that is cut off, refused or empty is an error.
pub(super) fn plain_answer(reply: &Reply) -> Result<&str, String> {
    let (_, text) = split_reasoning(&reply.text);
    match reply.finish {
        Finish::Truncated => {
            Err("the reply was cut off at the model's token limit; raise max_tokens".to_owned())
        }
        Finish::Refused => Err("the model refused to answer".to_owned()),
        Finish::Complete if text.trim().is_empty() => Err("the model's reply is empty".to_owned()),
        Finish::Complete => Ok(text),
    }
}

pub(super) fn string_parameters(names: &[&str]) -> Value {
    let properties: Map<String, Value> = names
        .iter()
        .map(|name| ((*name).to_owned(), json!({"type": "string"})))
        .collect();
    json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties})
}

fn access(skill: &Skill) -> Access {
    match skill.implementation {
        Implementation::Mcp { access, .. } | Implementation::Command { access, .. } => access,
        _ => Access::Allowed,
    }
}

/// The command line that a skill runs, or the endpoint that it calls.
pub(super) fn program(skill: &Skill) -> Option<String> {
    match &skill.implementation {
        Implementation::Command { command, .. } => Some(shell_words::join(&command.program.argv)),
        Implementation::Mcp { server, .. } => Some(match &server.transport {
            Transport::Stdio(program) => shell_words::join(&program.argv),
            Transport::Http { endpoint, .. } => endpoint.clone(),
        }),
        _ => None,
    }
}
