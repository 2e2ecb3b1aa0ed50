//! The entries of a `skills` list, and the skills that each one grants.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::Linker;
use super::skill::UnknownSkill;
use super::tools::EVERY_PACK;
use crate::suggest::{did_you_mean, listed};
use crate::tools::SideEffects;
use crate::workspace::Skill;
use crate::workspace::arrange::left_out;
use crate::workspace::findings::Findings;
use crate::workspace::format::{ArtifactKind, key};
use crate::workspace::source::Node;

/// SwarmKit ships these skills with its memory feature.
const MEMORY_TOOLS: [&str; 2] = ["governed-memory", "memory-reconcile"];

/// An agent's skills by id. One that is broken or left out is `None`.
pub type GrantedSkills = IndexMap<String, Option<Arc<Skill>>>;

/// The skill files that fit a description.
struct SkillMatches {
    ids: Vec<String>,
    /// Whether a broken file might fit too.
    is_unsure: bool,
}

impl Linker<'_> {
    /// The `skills` of the first layer that lists any, then the agent's `skills_additional`.
    pub(super) fn granted_skills(
        &mut self,
        agent: Node<'_>,
        layers: &[Node<'_>],
        findings: &mut Findings,
    ) -> GrantedSkills {
        let mut granted = GrantedSkills::new();
        let list = layers
            .iter()
            .find_map(|layer| layer.get(key!(AGENT.skills)));
        for entry in list.into_iter().flat_map(Node::elements) {
            self.grant(entry, &mut granted, findings);
        }
        for entry in agent.items(key!(AGENT.skills_additional)) {
            self.grant(entry, &mut granted, findings);
        }
        granted
    }

    fn grant(&mut self, entry: Node<'_>, granted: &mut GrantedSkills, findings: &mut Findings) {
        let ids = match entry.as_str() {
            Some(text) => match text.split_once(':') {
                Some(("pack", pack)) => self.pack_reads(pack, entry, findings),
                Some(("server", server)) => self.server_skills(server, entry, findings),
                _ => vec![text.to_owned()],
            },
            None => self.abstract_match(entry, findings),
        };
        for id in ids {
            let skill = match self.find_skill(&id, findings) {
                Ok(found) => found.and_then(|skill| skill.needed_by(findings)),
                Err(unknown) => {
                    self.unknown_grant(unknown, entry, findings);
                    None
                }
            };
            granted.entry(id).or_insert(skill);
        }
    }

    pub(super) fn unknown_grant(
        &self,
        unknown: UnknownSkill,
        entry: Node<'_>,
        findings: &mut Findings,
    ) {
        let id = unknown.id.as_str();
        if MEMORY_TOOLS.contains(&id) {
            findings.push(left_out("memory", entry));
        } else if let Some(name) = id.strip_prefix("topology-")
            && self.catalog.get(ArtifactKind::Topology, name).is_some()
        {
            let message = format!("`{id}` calls another topology, which gatewatch cannot do");
            let warning = entry.warning("skill.unsupported", message);
            findings.block(warning.help("make its agents children in this topology"));
        } else if entry.file().starts_with("archetypes/") {
            findings.push(unknown.at(entry, "archetype.unknown-skill"));
        } else {
            findings.push(unknown.at(entry, "agent.unknown-skill"));
        }
    }

    /// The skill ids of a pack's commands that only read.
    fn pack_reads(&self, pack: &str, entry: Node<'_>, findings: &mut Findings) -> Vec<String> {
        let tools = &self.shared.value.tools;
        let mut ids = Vec::new();
        for (owner, id, command) in tools.commands() {
            if (pack == EVERY_PACK || pack == owner) && command.effects == SideEffects::Read {
                ids.push(id);
            }
        }
        if self.workspace_file.findings.has_errors() {
            return ids;
        }
        if pack != EVERY_PACK && !tools.packs.contains_key(pack) {
            let known = tools.packs.keys().map(String::as_str);
            let help = did_you_mean(pack, known, "add it to `command_packs`");
            let message = format!("unknown command pack `{pack}`");
            findings.push(entry.error("agent.unknown-bulk-grant", message).help(help));
        } else if ids.is_empty() {
            let message = format!("`pack:{pack}` grants nothing");
            let help = "it covers only commands with `effects: read`; \
                        name others as `<pack>-<command>`";
            findings.push(entry.warning("agent.empty-grant", message).help(help));
        }
        ids
    }

    /// Finds the skill files that `fits` accepts, given an id and a file. A broken file that
    /// mentions `hint` might fit too, so `findings` shares its errors.
    fn matching(
        &self,
        hint: &str,
        fits: impl Fn(&str, Node<'_>) -> bool,
        findings: &mut Findings,
    ) -> SkillMatches {
        let mut ids = Vec::new();
        let mut is_unsure = false;
        for checked in self.catalog.all(ArtifactKind::Skill) {
            let skill = &checked.value;
            if skill.root().is_some_and(|root| fits(&skill.id, root)) {
                ids.push(skill.id.clone());
            } else if checked.findings.has_errors()
                && (skill.may_mention(hint) || skill.id.contains(hint))
            {
                findings.refer_to(&checked.findings);
                is_unsure = true;
            }
        }
        ids.sort();
        ids.dedup();
        SkillMatches { ids, is_unsure }
    }

    fn server_skills(&self, server: &str, entry: Node<'_>, findings: &mut Findings) -> Vec<String> {
        let server_key = key!(SKILL.implementation.server);
        let is_on_server = |_: &str, skill: Node<'_>| skill.text(server_key) == Some(server);
        let SkillMatches { ids, is_unsure } = self.matching(server, is_on_server, findings);
        if ids.is_empty() && !is_unsure {
            let skills = self.catalog.all(ArtifactKind::Skill).iter();
            let used: IndexSet<_> = skills
                .filter_map(|skill| skill.value.root()?.text(server_key))
                .collect();
            let message = format!("no skill uses the MCP server `{server}`");
            let help = did_you_mean(server, used, "define an `mcp_tool` skill on it");
            findings.push(entry.error("agent.unknown-bulk-grant", message).help(help));
        }
        ids
    }

    /// The id of the one skill that an `abstract` entry describes, or no id.
    fn abstract_match(&self, entry: Node<'_>, findings: &mut Findings) -> Vec<String> {
        let Some(category) = entry.text(key!(ABSTRACT.abstract.category)) else {
            return Vec::new();
        };
        let capability = entry.text(key!(ABSTRACT.abstract.capability));
        let capability = capability.unwrap_or_default();
        let fits = |id: &str, skill: Node<'_>| {
            skill.text(key!(SKILL.category)) == Some(category) && id.contains(capability)
        };
        let SkillMatches { mut ids, is_unsure } = self.matching(capability, fits, findings);
        if category == "capability" {
            let commands = self.shared.value.command_skills.keys();
            ids.extend(commands.filter(|id| id.contains(capability)).cloned());
        }
        let wanted = match capability {
            "" => format!("{category} skill"),
            _ => format!("{category} skill with `{capability}` in its id"),
        };
        match ids.len() {
            1 => return ids,
            0 if is_unsure => {}
            0 => {
                let error = entry.error("agent.abstract-no-match", format!("there is no {wanted}"));
                findings.push(error.help("define one, or name a skill"));
            }
            _ => {
                let message = format!("there is more than one {wanted}");
                let help = format!("name {}", listed(ids.iter().map(String::as_str), "or"));
                findings.push(entry.error("agent.abstract-ambiguous", message).help(help));
            }
        }
        Vec::new()
    }
}
