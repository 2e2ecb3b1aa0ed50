//! The entries of a `skills` list, and the skills that each one grants.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Linker, left_out};
use crate::suggest::{did_you_mean, listed};
use crate::tools::SideEffects;
use crate::workspace::Skill;
use crate::workspace::findings::Findings;
use crate::workspace::format::Kind;
use crate::workspace::source::Node;

/// SwarmKit ships these with its memory feature.
const MEMORY_TOOLS: [&str; 2] = ["governed-memory", "memory-reconcile"];

/// Skills by id; `None` for one that is broken or left out.
pub type Granted = IndexMap<String, Option<Arc<Skill>>>;

impl Linker<'_> {
    pub(super) fn grant(
        &mut self,
        entry: Node<'_>,
        granted: &mut Granted,
        findings: &mut Findings,
    ) {
        let ids = match entry.as_str().map(|text| (text, text.split_once(':'))) {
            None => self.abstract_match(entry, findings),
            Some((_, Some(("pack", pack)))) => self.pack_reads(pack, entry, findings),
            Some((_, Some(("server", server)))) => self.server_skills(server, entry, findings),
            Some((id, _)) => vec![id.to_owned()],
        };
        for id in ids {
            let skill = match self.find_skill(&id, findings) {
                Ok(found) => found.and_then(|skill| skill.needed_by(findings)),
                Err(help) => {
                    self.unknown_grant(&id, entry, help, findings);
                    None
                }
            };
            granted.entry(id).or_insert(skill);
        }
    }

    pub(super) fn unknown_grant(
        &self,
        id: &str,
        entry: Node<'_>,
        help: String,
        findings: &mut Findings,
    ) {
        if MEMORY_TOOLS.contains(&id) {
            findings.push(left_out("memory", entry));
        } else if id
            .strip_prefix("topology-")
            .is_some_and(|name| self.catalog.get(Kind::Topology, name).is_some())
        {
            let warning = entry.warning(
                "skill.unsupported",
                format!("`{id}` calls another topology, which gatewatch cannot do"),
            );
            findings.block(warning.help("make its agents children in this topology"));
        } else {
            let in_archetype = entry.file().starts_with("archetypes/");
            let code = if in_archetype {
                "archetype.unknown-skill"
            } else {
                "agent.unknown-skill"
            };
            findings.push(
                entry
                    .error(code, format!("unknown skill `{id}`"))
                    .help(help),
            );
        }
    }

    fn pack_reads(&self, pack: &str, entry: Node<'_>, findings: &mut Findings) -> Vec<String> {
        let settings = &self.context.value.settings;
        let commands = settings
            .commands()
            .filter(|(of, ..)| pack == "workspace" || *of == pack);
        let ids: Vec<_> = commands
            .filter(|(.., command)| command.effects == SideEffects::Read)
            .map(|(_, id, _)| id)
            .collect();
        if self.workspace.findings.has_errors() {
            return ids;
        }
        if pack != "workspace" && !settings.packs.contains_key(pack) {
            let help = did_you_mean(
                pack,
                settings.packs.keys().map(String::as_str),
                "add it to `command_packs`",
            );
            findings.push(
                entry
                    .error(
                        "agent.unknown-bulk-grant",
                        format!("unknown command pack `{pack}`"),
                    )
                    .help(help),
            );
        } else if ids.is_empty() {
            let warning =
                entry.warning("agent.empty-grant", format!("`pack:{pack}` grants nothing"));
            findings.push(warning.help(
                "it covers only commands with `effects: read`; name others as `<pack>-<command>`",
            ));
        }
        ids
    }

    /// The ids of the skill files that `matches` accepts, and whether a broken file may be one more.
    fn matching(
        &self,
        hint: &str,
        matches: impl Fn(&str, Node<'_>) -> bool,
        findings: &mut Findings,
    ) -> (Vec<String>, bool) {
        let (mut ids, mut is_unsure) = (Vec::new(), false);
        for skill in self.catalog.all(Kind::Skill) {
            if skill
                .value
                .root()
                .is_some_and(|root| matches(&skill.value.id, root))
            {
                ids.push(skill.value.id.clone());
            } else if skill.findings.has_errors()
                && (skill.value.may_mention(hint) || skill.value.id.contains(hint))
            {
                findings.refer_to(&skill.findings);
                is_unsure = true;
            }
        }
        ids.sort();
        ids.dedup();
        (ids, is_unsure)
    }

    fn server_skills(&self, server: &str, entry: Node<'_>, findings: &mut Findings) -> Vec<String> {
        const SERVER: &str = "implementation/server";
        let (ids, is_unsure) = self.matching(
            server,
            |_, skill| skill.text(SERVER) == Some(server),
            findings,
        );
        if ids.is_empty() && !is_unsure {
            let used = self
                .catalog
                .all(Kind::Skill)
                .iter()
                .filter_map(|skill| skill.value.root()?.text(SERVER));
            let help = did_you_mean(
                server,
                indexmap::IndexSet::<_>::from_iter(used),
                "define an `mcp_tool` skill on it",
            );
            let error = entry.error(
                "agent.unknown-bulk-grant",
                format!("no skill uses the MCP server `{server}`"),
            );
            findings.push(error.help(help));
        }
        ids
    }

    fn abstract_match(&self, entry: Node<'_>, findings: &mut Findings) -> Vec<String> {
        let Some(category) = entry.text("abstract/category") else {
            return Vec::new();
        };
        let capability = entry.text("abstract/capability").unwrap_or_default();
        let fits = |id: &str, skill: Node<'_>| {
            skill.text("category") == Some(category) && id.contains(capability)
        };
        let (mut ids, is_unsure) = self.matching(capability, fits, findings);
        let commands = self
            .context
            .value
            .command_skills
            .keys()
            .filter(|_| category == "capability");
        ids.extend(commands.filter(|id| id.contains(capability)).cloned());
        let wanted = match capability {
            "" => format!("{category} skill"),
            _ => format!("{category} skill with `{capability}` in its id"),
        };
        match ids.len() {
            1 => return ids,
            0 if is_unsure => {}
            0 => findings.push(
                entry
                    .error("agent.abstract-no-match", format!("there is no {wanted}"))
                    .help("define one, or name a skill"),
            ),
            _ => findings.push(
                entry
                    .error(
                        "agent.abstract-ambiguous",
                        format!("there is more than one {wanted}"),
                    )
                    .help(format!(
                        "name {}",
                        listed(ids.iter().map(String::as_str), "or")
                    )),
            ),
        }
        Vec::new()
    }
}
