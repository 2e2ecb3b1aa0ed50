//! One call of an MCP tool or a command, for an agent or for a check.

use std::time::Duration;

use serde_json::{Map, Value};

use super::replay::program_setting;
use super::tool_call::ReplayRecord;
use super::{Caller, Effects, Pending, ToolCallStart, ToolOutcome};
use crate::checks::LOOK_UP;
use crate::run::{ToolEnd, ToolRequest};
use crate::text::fingerprint;
use crate::tools::{
    CommandSpec, OutputParse, ServerSpec, SideEffects, ToolError, ToolInfo, ToolOutput, Transport,
    file_state,
};
use crate::workspace::{Implementation, Skill};

const MCP_TIMEOUT: Duration = Duration::from_secs(120);

pub struct ProgramCall<'a> {
    pub skill: &'a Skill,
    pub arguments: Map<String, Value>,
    /// The value of a check's `sources` parameter.
    pub sources: Option<Value>,
    pub stdin: &'a str,
    pub request: Option<ToolRequest>,
}

impl Effects<'_> {
    /// Asks an MCP server how it declares a tool, and starts the server if need be.
    pub async fn describe(&self, server: &ServerSpec, tool: &str) -> Result<ToolInfo, ToolError> {
        let mut info = self.world.servers.describe(server, tool).await?;
        // A server may put a key that it was given into a default, which would go on to a model.
        let redactor = &self.recorder.redactor;
        info.description = redactor.text(&info.description).into_owned();
        redactor.value(&mut info.input_schema);
        let name = (server.id.clone(), tool.to_owned());
        if info.read_only_hint {
            self.hinted_reads.lock().insert(name);
        } else {
            self.hinted_reads.lock().remove(&name);
        }
        Ok(info)
    }

    pub async fn call_program(&self, caller: Caller<'_>, mut call: ProgramCall<'_>) -> ToolOutcome {
        let skill = call.skill;
        if let Implementation::Mcp {
            arguments: fixed, ..
        } = &skill.implementation
        {
            call.arguments.extend(fixed.clone());
        }
        let arguments = Value::from(call.arguments.clone()).to_string();
        let may_write = self.side_effects(skill).is_some_and(SideEffects::may_write);
        // The journal has the sources already, so they are left out of the arguments that it
        // records.
        if let Some(sources) = call.sources.take() {
            call.arguments.entry("sources").or_insert(sources);
        }

        // A verdict must be about today's files, so no earlier run can answer for a check.
        let is_check = caller.owner.for_check.is_some() || (skill.is_decision && !may_write);
        let mut replay = ReplayRecord::default();
        let mut stored = None;
        if is_check {
            self.admit(Pending::CheckProgram).await;
        } else {
            let key = self.program_key(caller.path, &call, &arguments);
            if may_write {
                stored = self.replay.write_result(&key);
            } else {
                replay.files = files_state(&call);
                stored = self.replay.read_result(&key, replay.files.as_deref());
            }
            replay.key = Some(key);
            self.admit(Pending::ToolCall {
                skill,
                is_live: stored.is_none(),
            })
            .await;
        }

        let _slot = self.program_slots.acquire().await;
        let start = ToolCallStart {
            name: &skill.id,
            arguments: &arguments,
            skill: Some(skill),
            request: call.request,
        };
        let tool = self.record_tool_start(caller.owner, start, replay);
        // A replayed call needs today's permission too, but nobody is asked to approve it.
        if let Err(denial) = self.permit(&caller, skill).await {
            return self.refuse_tool(tool, denial);
        }
        let is_live_write = may_write && stored.is_none();
        let end = if let Some(end) = stored {
            if may_write {
                self.replay.note_skipped_write();
            }
            ToolEnd {
                replayed: true,
                log: String::new(),
                ..end
            }
        } else {
            if let Err(denial) = self.obtain_approval(&caller, tool, skill, &arguments).await {
                if may_write && !is_check {
                    self.replay.note_refused_write();
                }
                return self.refuse_tool(tool, denial);
            }
            if is_live_write {
                if !is_check {
                    self.replay.note_live_write();
                }
                self.recorder.persist().await;
            }
            let ToolOutput { text, error, log } = self.execute(call).await;
            ToolEnd {
                result: text,
                error,
                log,
                ..ToolEnd::default()
            }
        };

        let mut outcome = self.record_tool_end(tool, end);
        if caller.owner.for_check.is_none() && !skill.is_decision {
            let may_echo = outcome.end.error.is_some() || !is_built_in_look_up(skill);
            outcome.source = Some(self.recorder.result_source(
                caller.owner.task,
                tool,
                &skill.id,
                may_echo.then_some(&arguments),
                &outcome.end,
            ));
        }
        if is_live_write {
            self.recorder.persist().await;
        }
        outcome
    }

    /// What a skill's program is said to do to the world, if the skill is a program.
    pub(super) fn side_effects(&self, skill: &Skill) -> Option<SideEffects> {
        match &skill.implementation {
            Implementation::Mcp {
                server,
                tool,
                effects: SideEffects::Undeclared,
                ..
            } if self
                .hinted_reads
                .lock()
                .contains(&(server.id.clone(), tool.clone())) =>
            {
                Some(SideEffects::HintedRead)
            }
            Implementation::Mcp { effects, .. } | Implementation::Command { effects, .. } => {
                Some(*effects)
            }
            _ => None,
        }
    }

    fn program_key(&self, path: &str, call: &ProgramCall<'_>, arguments: &str) -> String {
        let implementation = &call.skill.implementation;
        // The setting is redacted, so that a new secret does not make it another program.
        let setting = program_setting(implementation, self.world.folder)
            .map(|setting| self.recorder.redactor.text(&setting).into_owned());
        let remote_tool = match implementation {
            Implementation::Mcp { tool, .. } => Some(tool),
            _ => None,
        };
        self.replay
            .key(path, &(setting, remote_tool, arguments, call.stdin))
    }

    async fn execute(&self, call: ProgramCall<'_>) -> ToolOutput {
        let ProgramCall {
            skill,
            arguments,
            stdin,
            ..
        } = call;
        match &skill.implementation {
            Implementation::Mcp { server, tool, .. } => {
                let timeout = skill.timeout.unwrap_or(MCP_TIMEOUT);
                self.world
                    .servers
                    .call(server, tool, arguments, timeout)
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
                let command = CommandSpec {
                    timeout,
                    parse,
                    ..command.clone()
                };
                command.run(&arguments, stdin).await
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

/// A fingerprint of the files that the call's command line or its skill's `arguments` name.
fn files_state(call: &ProgramCall<'_>) -> Option<String> {
    let files = match &call.skill.implementation {
        Implementation::Command { command, .. } => {
            command.filled(&call.arguments).ok()?.named_files()
        }
        Implementation::Mcp {
            server, arguments, ..
        } => match &server.transport {
            Transport::Stdio(program) => {
                let paths = arguments.values().filter_map(Value::as_str);
                let mut files = program.named_files();
                files.extend(paths.map(|path| program.cwd.join(path)));
                files
            }
            Transport::Http { .. } => return None,
        },
        _ => return None,
    };
    let states: Vec<String> = files.iter().filter_map(|path| file_state(path)).collect();
    (!states.is_empty()).then(|| fingerprint(states.join("\n")))
}

/// Whether a skill is gatewatch's own `look-up`, which gives lines of a file and never its query.
fn is_built_in_look_up(skill: &Skill) -> bool {
    let Implementation::Mcp { server, tool, .. } = &skill.implementation else {
        return false;
    };
    let Transport::Stdio(program) = &server.transport else {
        return false;
    };
    tool == LOOK_UP && program.argv.iter().take(2).eq(["gatewatch", "checks"])
}
