//! Skills: those in files, and those that stand for a pack's commands.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::settings::Command;
use super::{Linked, Linker};
use crate::suggest::{did_you_mean, nearest};
use crate::tools::SideEffects;
use crate::workspace::artifact::Checked;
use crate::workspace::catalog::Lookup;
use crate::workspace::findings::{Findings, Found};
use crate::workspace::format::Kind;
use crate::workspace::source::{Document, Node};
use crate::workspace::{Diagnostic, Implementation, Skill, Strategy};

/// In one composed skill, at all depths.
const MOST_PARTS: usize = 256;
const DEEPEST_COMPOSITION: usize = 32;

impl<'a> Linker<'a> {
    /// `Err` if nothing has that id. `Ok(None)` if `findings` now holds the errors that hide it.
    pub(super) fn find_skill(
        &mut self,
        id: &str,
        findings: &mut Findings,
    ) -> Result<Option<Linked<Skill>>, String> {
        if let Some(skill) = self.context.value.command_skills.get(id) {
            return Ok(Some(skill.clone()));
        }
        match self.catalog.find(Kind::Skill, id, findings) {
            Lookup::Found(artifact) => Ok(Some(self.skill(artifact))),
            Lookup::Hidden => Ok(None),
            Lookup::Unknown if self.may_be_in_broken_settings("argv") => {
                findings.refer_to(&self.context.findings);
                Ok(None)
            }
            Lookup::Unknown => Err(
                match nearest(
                    id,
                    self.context.value.command_skills.keys().map(String::as_str),
                ) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => self.catalog.suggestion(Kind::Skill, id),
                },
            ),
        }
    }

    fn may_be_in_broken_settings(&self, name: &str) -> bool {
        self.workspace.findings.has_errors() && self.workspace.value.may_mention(name)
    }

    pub(super) fn skill(&mut self, artifact: &'a Checked) -> Linked<Skill> {
        let path = &artifact.value.file.path;
        if let Some(known) = self.links.skills.get(path) {
            return known.clone();
        }
        self.composing.push(&artifact.value.id);
        let linked = Found::by(|findings| {
            self.catalog.admit(artifact, findings);
            let skill = self.read_skill(
                &artifact.value.id,
                artifact.value.document.as_ref()?,
                findings,
            )?;
            (!findings.has_errors()).then(|| Arc::new(skill))
        });
        self.composing.pop();
        self.links.skills.insert(path.clone(), linked.clone());
        linked
    }

    fn read_skill(
        &mut self,
        id: &str,
        document: &Arc<Document>,
        findings: &mut Findings,
    ) -> Option<Skill> {
        let root = document.root();
        let [inputs, outputs] = ["inputs", "outputs"].map(|key| {
            root.get(key).filter(|node| node.value.is_object())?;
            let (schema, secrets) = self
                .reader
                .described(document, &format!("/{key}"), findings);
            self.links.secrets.extend(secrets);
            Some(schema)
        });
        for (name, at) in root.names("requires_credentials") {
            if let Err((reason, help)) = self.context.value.settings.credentials.get(name)
                && !self.may_be_in_broken_settings(name)
            {
                let message =
                    format!("the skill `{id}` needs the credential `{name}`, but {reason}");
                findings.block(at.warning("credential.unavailable", message).help(help));
            }
        }
        let node = root.get("implementation")?;
        let description = root
            .text("metadata/description")
            .or(root.text("metadata/name"));
        Some(Skill {
            id: id.to_owned(),
            description: description.unwrap_or(id).trim().to_owned(),
            is_decision: root.text("category") == Some("decision"),
            inputs,
            outputs: outputs.map(Arc::new),
            timeout: root
                .whole("constraints/timeout_seconds")
                .map(Duration::from_secs),
            required_scopes: root.strings("iam/required_scopes"),
            implementation: self.implementation(id, node, findings)?,
            location: node.get("prompt").unwrap_or(node).key().location(),
        })
    }

    fn implementation(
        &mut self,
        id: &str,
        node: Node<'_>,
        findings: &mut Findings,
    ) -> Option<Implementation> {
        let settings = &self.context.value.settings;
        let undeclared =
            |what: &str, name: &str, at: Node<'_>, help: String, findings: &mut Findings| {
                let warning = at.warning(
                    "skill.undeclared-tool",
                    format!("the skill `{id}` needs the {what} `{name}`, which is not declared"),
                );
                if self.may_be_in_broken_settings(name) {
                    return Some(Implementation::Unsupported(warning.message));
                }
                unsupported(warning.help(help), findings)
            };
        match node.text("type")? {
            "llm_prompt" => Some(Implementation::Prompt {
                model: self.model(&[node], findings),
                prompt: node.string("prompt")?,
            }),
            "mcp_tool" => {
                let ((name, at), tool) = (node.named("server")?, node.string("tool")?);
                let Some(server) = settings.servers.get(name) else {
                    let known = nearest(name, settings.servers.keys().map(String::as_str));
                    let help =
                        did_you_mean(name, known, "add it to `mcp_servers` in workspace.yaml");
                    return undeclared("MCP server", name, at, help, findings);
                };
                findings.blockers.extend(server.blockers.iter().cloned());
                let (access, arguments) = (server.access(&tool), node.object("arguments"));
                Some(Implementation::Mcp {
                    server: server.spec.clone(),
                    effects: server.effects(&tool),
                    tool,
                    arguments,
                    access,
                })
            }
            "command" => {
                let ((pack_id, at), (command_id, command_at)) =
                    (node.named("pack")?, node.named("command")?);
                let Some(pack) = settings.packs.get(pack_id) else {
                    let known = nearest(pack_id, settings.packs.keys().map(String::as_str));
                    let help = did_you_mean(
                        pack_id,
                        known,
                        "add it to `command_packs` in workspace.yaml",
                    );
                    return undeclared("command pack", pack_id, at, help, findings);
                };
                let Some(command) = pack.commands.get(command_id) else {
                    let help = did_you_mean(
                        command_id,
                        pack.commands.keys().map(String::as_str),
                        "add it to the pack",
                    );
                    return undeclared("command", command_id, command_at, help, findings);
                };
                Some(command.implementation(findings))
            }
            "composed" => self.composed(id, node, findings),
            "agent" => {
                let message =
                    format!("the skill `{id}` calls another agent, which gatewatch cannot do");
                let warning = node.nearest("/type").warning("skill.unsupported", message);
                unsupported(
                    warning.help("make that agent a child in the topology"),
                    findings,
                )
            }
            _ => None,
        }
    }

    fn composed(
        &mut self,
        id: &str,
        node: Node<'_>,
        findings: &mut Findings,
    ) -> Option<Implementation> {
        let list = node.get("composes")?;
        if list.value.as_array()?.is_empty() {
            let error = list.error(
                "skill.composed-empty",
                format!("`{id}` has no parts, so it checks nothing"),
            );
            findings.push(error.help("list at least one skill"));
        }
        let too_large = |limit: String| {
            list.error(
                "skill.composed-limit",
                format!("`{id}` goes past the limit of {limit}"),
            )
        };
        if self.composing.len() > DEEPEST_COMPOSITION {
            findings.push(too_large(format!(
                "{DEEPEST_COMPOSITION} levels of composition"
            )));
            return None;
        }
        let mut parts = Vec::new();
        for (part, at) in node.names("composes") {
            if let Some(start) = self.composing.iter().position(|outer| *outer == part) {
                let message = format!(
                    "`{part}` is part of itself: {} → {part}",
                    self.composing[start..].join(" → ")
                );
                findings.push(
                    at.error("skill.composed-cycle", message)
                        .help("remove one of these parts"),
                );
                continue;
            }
            match self.find_skill(part, findings) {
                Ok(found) => parts.extend(found.and_then(|skill| skill.needed_by(findings))),
                Err(help) => findings.push(
                    at.error("skill.composed-unknown", format!("unknown skill `{part}`"))
                        .help(help),
                ),
            }
        }
        if parts.iter().map(|part| part.walk().len()).sum::<usize>() > MOST_PARTS {
            findings.push(too_large(format!("{MOST_PARTS} parts")));
        }
        let strategy = match node.named("strategy") {
            Some(("custom", at)) => {
                let warning = at.warning(
                    "skill.unsupported",
                    format!("gatewatch cannot run the custom strategy of `{id}`"),
                );
                return unsupported(
                    warning.help("use `parallel-consensus` or `sequential`"),
                    findings,
                );
            }
            Some(("sequential", _)) => Strategy::Sequential,
            _ => Strategy::Consensus,
        };
        Some(Implementation::Composed { parts, strategy })
    }
}

fn unsupported(warning: Diagnostic, findings: &mut Findings) -> Option<Implementation> {
    let reason = warning.message.clone();
    findings.block(warning);
    Some(Implementation::Unsupported(reason))
}

impl Command {
    fn implementation(&self, findings: &mut Findings) -> Implementation {
        findings.blockers.extend(self.blockers.iter().cloned());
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
        Found::by(|findings| {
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
