//! Skills: those in files, and those that stand for a pack's commands.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::prompt::Prompt;
use super::tools::DeclaredCommand;
use super::{Linked, Linker};
use crate::suggest::{did_you_mean, nearest};
use crate::tools::SideEffects;
use crate::workspace::artifact::CheckedArtifact;
use crate::workspace::catalog::Lookup;
use crate::workspace::findings::{Findings, WithFindings};
use crate::workspace::format::{ArtifactKind, KeyPath, key};
use crate::workspace::source::{Document, Node};
use crate::workspace::{Diagnostic, Implementation, Skill, Strategy};

/// The most parts that one composed skill may have, counted at all depths.
const MOST_PARTS: usize = 256;
const DEEPEST_COMPOSITION: usize = 32;

#[derive(Debug, thiserror::Error)]
#[error("unknown skill `{id}`")]
pub struct UnknownSkill {
    pub id: String,
    help: String,
}

impl UnknownSkill {
    pub fn at(self, node: Node<'_>, code: &'static str) -> Diagnostic {
        node.error(code, self.to_string()).help(self.help)
    }
}

/// A server, pack or command that a skill names and `workspace.yaml` does not declare.
struct UndeclaredTool<'a> {
    what: &'static str,
    name: &'a str,
    at: Node<'a>,
    help: String,
}

impl<'a> Linker<'a> {
    /// Returns `Ok(None)` if the skill may be in a broken file. `findings` then shares its errors.
    pub(super) fn find_skill(
        &mut self,
        id: &str,
        findings: &mut Findings,
    ) -> Result<Option<Linked<Skill>>, UnknownSkill> {
        let commands = &self.shared.value.command_skills;
        if let Some(skill) = commands.get(id) {
            return Ok(Some(skill.clone()));
        }
        match self.catalog.find(ArtifactKind::Skill, id, findings) {
            Lookup::Found(artifact) => Ok(Some(self.skill(artifact))),
            Lookup::Hidden => Ok(None),
            // The id may be that of a command, and every command has an `argv`.
            Lookup::Unknown if self.may_be_in_broken_workspace_file(key!(COMMAND.argv).name()) => {
                findings.refer_to(&self.shared.findings);
                Ok(None)
            }
            Lookup::Unknown => {
                let help = match nearest(id, commands.keys().map(String::as_str)) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => self.catalog.suggestion(ArtifactKind::Skill, id),
                };
                let id = id.to_owned();
                Err(UnknownSkill { id, help })
            }
        }
    }

    /// As `find_skill`, but reports an unknown id at `at`, under `code`.
    pub(super) fn find_skill_or_report(
        &mut self,
        id: &str,
        at: Node<'_>,
        code: &'static str,
        findings: &mut Findings,
    ) -> Option<Linked<Skill>> {
        self.find_skill(id, findings).unwrap_or_else(|unknown| {
            findings.push(unknown.at(at, code));
            None
        })
    }

    fn may_be_in_broken_workspace_file(&self, name: &str) -> bool {
        self.workspace_file.findings.has_errors() && self.workspace_file.value.may_mention(name)
    }

    pub(super) fn skill(&mut self, artifact: &'a CheckedArtifact) -> Linked<Skill> {
        self.cached(
            |cache| &mut cache.skills,
            artifact,
            |linker, findings| {
                let id = &artifact.value.id;
                let document = artifact.value.document.as_ref()?;
                linker.composing.push(id);
                let skill = linker.read_skill(id, document, findings);
                linker.composing.pop();
                if findings.has_errors() {
                    return None;
                }
                skill.map(Arc::new)
            },
        )
    }

    fn read_skill(
        &mut self,
        id: &str,
        document: &Arc<Document>,
        findings: &mut Findings,
    ) -> Option<Skill> {
        let file = document.root();
        let inputs = self.described_schema(document, key!(SKILL.inputs), findings);
        let outputs = self.described_schema(document, key!(SKILL.outputs), findings);
        for (name, at) in file.names(key!(SKILL.requires_credentials)) {
            if let Err(missing) = self.shared.value.tools.credentials.get(name)
                && !self.may_be_in_broken_workspace_file(name)
            {
                findings.block(missing.needed_by(&format!("the skill `{id}`"), name, at));
            }
        }
        let node = file.get(key!(SKILL.implementation))?;
        let description = file
            .text(key!(SKILL.metadata.description))
            .or(file.text(key!(SKILL.metadata.name)));
        let seconds = file.whole(key!(SKILL.constraints.timeout_seconds));
        let prompt = node
            .get(key!(IMPLEMENTATION.prompt))
            .and_then(|at| self.prompt(at, findings));
        let (prompt, location) = match prompt {
            Some(Prompt { text, location, .. }) => (Some(text), location),
            None => (None, node.key().location()),
        };
        Some(Skill {
            id: id.to_owned(),
            description: description.unwrap_or(id).trim().to_owned(),
            is_decision: file.text(key!(SKILL.category)) == Some("decision"),
            inputs,
            outputs: outputs.map(Arc::new),
            timeout: seconds.map(Duration::from_secs),
            required_scopes: file.strings(key!(SKILL.iam.required_scopes)),
            implementation: self.implementation(id, node, prompt, findings)?,
            location,
        })
    }

    /// A skill's `inputs` or `outputs`, as one JSON Schema.
    fn described_schema(
        &mut self,
        document: &Arc<Document>,
        key: KeyPath,
        findings: &mut Findings,
    ) -> Option<Value> {
        let node = document.root().get(key)?;
        if !node.value.is_object() {
            return None;
        }
        let (schema, secrets) = self
            .schema_loader
            .describe(document, &node.pointer(), findings);
        self.cache.secrets.extend(secrets);
        Some(schema)
    }

    /// Returns `None` only where the findings hold an error.
    fn implementation(
        &mut self,
        id: &str,
        node: Node<'_>,
        prompt: Option<String>,
        findings: &mut Findings,
    ) -> Option<Implementation> {
        let (written, at) = node.named(key!(IMPLEMENTATION.type))?;
        match written {
            "llm_prompt" => {
                let idle = node.idle_keys(&[key!(IMPLEMENTATION.model.tool_model)], "a skill");
                findings.reported.extend(idle);
                Some(Implementation::Prompt {
                    model: self.model(&[node], findings),
                    prompt: prompt?,
                })
            }
            "mcp_tool" => self.mcp_tool(id, node, findings),
            "command" => self.command(id, node, findings),
            "composed" => self.composed(id, node, findings),
            "agent" => {
                let message =
                    format!("the skill `{id}` calls another agent, which gatewatch cannot do");
                let help = "make that agent a child in the topology";
                let warning = at.warning("skill.unsupported", message).help(help);
                Some(unsupported(warning, findings))
            }
            _ => None,
        }
    }

    fn mcp_tool(
        &self,
        id: &str,
        node: Node<'_>,
        findings: &mut Findings,
    ) -> Option<Implementation> {
        let servers = &self.shared.value.tools.servers;
        let (name, at) = node.named(key!(IMPLEMENTATION.server))?;
        let tool = node.string(key!(IMPLEMENTATION.tool))?;
        let Some(server) = servers.get(name) else {
            let near = nearest(name, servers.keys().map(String::as_str));
            let help = did_you_mean(name, near, "add it to `mcp_servers` in workspace.yaml");
            let tool = UndeclaredTool {
                what: "MCP server",
                name,
                at,
                help,
            };
            return Some(self.undeclared(id, tool, findings));
        };
        findings.blockers.extend_from_slice(&server.blockers);
        Some(Implementation::Mcp {
            server: server.spec.clone(),
            access: server.access(&tool),
            effects: server.effects(&tool),
            arguments: node.object(key!(IMPLEMENTATION.arguments)),
            tool,
        })
    }

    fn command(&self, id: &str, node: Node<'_>, findings: &mut Findings) -> Option<Implementation> {
        let packs = &self.shared.value.tools.packs;
        let (pack_id, pack_at) = node.named(key!(IMPLEMENTATION.pack))?;
        let (name, at) = node.named(key!(IMPLEMENTATION.command))?;
        let Some(pack) = packs.get(pack_id) else {
            let near = nearest(pack_id, packs.keys().map(String::as_str));
            let help = did_you_mean(pack_id, near, "add it to `command_packs` in workspace.yaml");
            let tool = UndeclaredTool {
                what: "command pack",
                name: pack_id,
                at: pack_at,
                help,
            };
            return Some(self.undeclared(id, tool, findings));
        };
        let Some(command) = pack.commands.get(name) else {
            let known = pack.commands.keys().map(String::as_str);
            let help = did_you_mean(name, known, "add it to the pack");
            let tool = UndeclaredTool {
                what: "command",
                name,
                at,
                help,
            };
            return Some(self.undeclared(id, tool, findings));
        };
        Some(command.implementation(findings))
    }

    fn undeclared(
        &self,
        id: &str,
        tool: UndeclaredTool<'_>,
        findings: &mut Findings,
    ) -> Implementation {
        let UndeclaredTool {
            what,
            name,
            at,
            help,
        } = tool;
        let message = format!("the skill `{id}` needs the {what} `{name}`, which is not declared");
        if self.may_be_in_broken_workspace_file(name) {
            return Implementation::Unsupported(message);
        }
        unsupported(
            at.warning("skill.undeclared-tool", message).help(help),
            findings,
        )
    }

    fn composed(
        &mut self,
        id: &str,
        node: Node<'_>,
        findings: &mut Findings,
    ) -> Option<Implementation> {
        let list = node.get(key!(IMPLEMENTATION.composes))?;
        if list.value.as_array()?.is_empty() {
            let message = format!("`{id}` has no parts, so it checks nothing");
            let error = list.error("skill.composed-empty", message);
            findings.push(error.help("list at least one skill"));
        }
        let past_limit = |limit: usize, unit: &str| {
            let message = format!("`{id}` goes past the limit of {limit} {unit}");
            list.error("skill.composed-limit", message)
        };
        if self.composing.len() > DEEPEST_COMPOSITION {
            findings.push(past_limit(DEEPEST_COMPOSITION, "levels of composition"));
            return None;
        }
        let parts: Vec<_> = list
            .texts()
            .filter_map(|(part, at)| self.part(part, at, findings))
            .collect();
        if parts.iter().map(|part| part.walk().len()).sum::<usize>() > MOST_PARTS {
            findings.push(past_limit(MOST_PARTS, "parts"));
        }
        let strategy = match node.named(key!(IMPLEMENTATION.strategy)) {
            Some(("custom", at)) => {
                let message = format!("gatewatch cannot run the custom strategy of `{id}`");
                let help = "use `parallel-consensus` or `sequential`";
                let warning = at.warning("skill.unsupported", message).help(help);
                return Some(unsupported(warning, findings));
            }
            Some(("sequential", _)) => Strategy::Sequential,
            _ => Strategy::Consensus,
        };
        Some(Implementation::Composed { parts, strategy })
    }

    /// Resolves one part of a composed skill.
    fn part(&mut self, id: &str, at: Node<'_>, findings: &mut Findings) -> Option<Arc<Skill>> {
        if let Some(start) = self.composing.iter().position(|outer| *outer == id) {
            let cycle = self.composing[start..].join(" → ");
            let message = format!("`{id}` is part of itself: {cycle} → {id}");
            let error = at.error("skill.composed-cycle", message);
            findings.push(error.help("remove one of these parts"));
            return None;
        }
        let linked = self.find_skill_or_report(id, at, "skill.composed-unknown", findings)?;
        linked.needed_by(findings)
    }
}

fn unsupported(warning: Diagnostic, findings: &mut Findings) -> Implementation {
    let reason = warning.message.clone();
    findings.block(warning);
    Implementation::Unsupported(reason)
}

impl DeclaredCommand {
    fn implementation(&self, findings: &mut Findings) -> Implementation {
        findings.blockers.extend_from_slice(&self.blockers);
        Implementation::Command {
            command: self.spec.clone(),
            access: self.access,
            effects: self.effects,
        }
    }

    /// The command as a capability whose inputs are its placeholders.
    pub fn as_skill(&self, id: &str) -> Linked<Skill> {
        let properties: Map<String, Value> = self
            .spec
            .placeholders()
            .into_iter()
            .map(|name| (name.to_owned(), json!({"type": "string"})))
            .collect();
        let required: Vec<_> = properties.keys().collect();
        let purpose = self
            .description
            .clone()
            .unwrap_or_else(|| format!("Runs the command {id}."));
        let effect = if self.effects == SideEffects::Read {
            "It only reads."
        } else {
            "It may change things."
        };
        WithFindings::gather(|findings| {
            Some(Arc::new(Skill {
                id: id.to_owned(),
                description: format!("{} {effect}", purpose.trim()),
                is_decision: false,
                inputs: Some(
                    json!({"type": "object", "properties": properties, "required": required}),
                ),
                outputs: None,
                timeout: None,
                required_scopes: Vec::new(),
                implementation: self.implementation(findings),
                location: self.location.clone(),
            }))
        })
    }
}
