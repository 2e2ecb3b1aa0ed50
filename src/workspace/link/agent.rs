//! Agents, merged over their archetypes.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::grants::Granted;
use super::providers::layered;
use super::{Linker, note_if_used, ordering};
use crate::suggest::did_you_mean;
use crate::workspace::Agent;
use crate::workspace::artifact::Checked;
use crate::workspace::catalog::Lookup;
use crate::workspace::findings::{Findings, Found};
use crate::workspace::format::Kind;
use crate::workspace::source::Node;

/// The harnesses that SwarmKit has adapters for.
const HARNESSES: [&str; 5] = ["claude-code", "codex", "copilot", "gemini-cli", "opencode"];

impl<'a> Linker<'a> {
    /// Checks what is wrong with an archetype whether or not an agent uses it.
    pub(super) fn archetype(&mut self, artifact: &'a Checked) -> Arc<Found<()>> {
        if let Some(known) = self.links.archetypes.get(&artifact.value.file.path) {
            return known.clone();
        }
        let linked = Found::by(|findings| {
            self.catalog.admit(artifact, findings);
            let Some(root) = artifact.value.root() else {
                return;
            };
            self.executor(&artifact.value.id, root, findings);
            self.schema(root.get("defaults/output_schema"), findings);
            // An agent may replace these, so only the faults of this file are kept.
            let mut replaceable = Findings::default();
            self.model(&Vec::from_iter(root.get("defaults")), &mut replaceable);
            for (id, entry) in root
                .names("defaults/skills")
                .filter(|(id, _)| !id.contains(':'))
            {
                if let Err(help) = self.find_skill(id, &mut replaceable) {
                    self.unknown_grant(id, entry, help, &mut replaceable);
                }
            }
            findings.reported.append(&mut replaceable.reported);
        });
        self.links
            .archetypes
            .insert(artifact.value.file.path.clone(), linked.clone());
        linked
    }

    fn executor(&self, id: &str, archetype: Node<'_>, findings: &mut Findings) {
        let Some((kind, at)) = archetype
            .named("executor/kind")
            .filter(|(kind, _)| *kind != "model")
        else {
            return;
        };
        let adapters = self
            .catalog
            .all(Kind::Adapter)
            .iter()
            .map(|adapter| adapter.value.id.as_str());
        let known: Vec<_> = ["model", "harness"]
            .into_iter()
            .chain(HARNESSES)
            .chain(adapters)
            .collect();
        if known.contains(&kind) || self.catalog.is_hidden(Kind::Adapter, kind, findings) {
            let warning = at.warning(
                "archetype.harness",
                format!("`{id}` runs in a coding harness, which gatewatch cannot start"),
            );
            findings.block(warning.help("remove `executor` to run it as a model"));
        } else {
            let error = at.error(
                "archetype.executor-invalid",
                format!("unknown executor kind `{kind}`"),
            );
            findings.push(error.help(did_you_mean(kind, known, "use `model` or `harness`")));
        }
    }

    fn archetype_of(&mut self, agent: Node<'_>, findings: &mut Findings) -> Option<Node<'a>> {
        let (id, at) = agent.named("archetype")?;
        match self.catalog.find(Kind::Archetype, id, findings) {
            Lookup::Found(artifact) => {
                findings.need(&self.archetype(artifact).findings);
                return artifact.value.root();
            }
            Lookup::Hidden => {}
            Lookup::Unknown => {
                let error = at.error(
                    "agent.unknown-archetype",
                    format!("unknown archetype `{id}`"),
                );
                findings.push(error.help(self.catalog.suggestion(Kind::Archetype, id)));
            }
        }
        None
    }

    /// `seen` holds the ids so far, and is empty for the root.
    pub(super) fn agent(
        &mut self,
        node: Node<'a>,
        seen: &mut HashSet<&'a str>,
        findings: &mut Findings,
    ) -> Agent {
        let is_root = seen.is_empty();
        let id = identify(node, seen, findings);
        let archetype = self.archetype_of(node, findings);
        let defaults = archetype.and_then(|archetype| archetype.get("defaults"));
        let layers: Vec<_> = std::iter::once(node).chain(defaults).collect();
        let mut model = self.model(&layers, findings);
        model.name = model.name.or_else(|| archetype?.string("executor/ref"));
        let prompts: Vec<_> = ["system", "persona"]
            .iter()
            .filter_map(|key| layered(&layers, "prompt", key))
            .collect();
        let texts: Vec<_> = prompts
            .iter()
            .filter_map(|prompt| prompt.as_str())
            .map(str::trim_end)
            .collect();

        let mut granted = Granted::new();
        let own_or_inherited = layers.iter().find_map(|layer| layer.get("skills"));
        for entry in own_or_inherited
            .into_iter()
            .flat_map(Node::elements)
            .chain(node.items("skills_additional"))
        {
            self.grant(entry, &mut granted, findings);
        }
        let skills_are_known = node.get("archetype").is_none() || archetype.is_some();
        let requires: IndexMap<_, _> =
            ordering::requires(node, skills_are_known.then_some(&granted), findings);
        self.funnel(id, node, findings);
        note_if_used("intent monitoring", node.get("intent_monitoring"), findings);
        ordering::check_dependencies(node, is_root, findings);

        let scopes = layered(&layers, "iam", "base_scope")
            .into_iter()
            .flat_map(Node::elements);
        let schema = layers.iter().find_map(|layer| layer.child("output_schema"));
        let children = node
            .items("children")
            .filter(|child| child.value.is_object());
        Agent {
            id: id.to_owned(),
            role: role(node, is_root, findings).to_owned(),
            location: node.get("id").unwrap_or(node).key().location(),
            model,
            prompt: texts.join("\n\n"),
            prompt_location: prompts.first().unwrap_or(&node).key().location(),
            description: archetype
                .and_then(|a| a.text("metadata/description"))
                .unwrap_or_default()
                .trim()
                .to_owned(),
            skills: granted.into_values().flatten().collect(),
            requires,
            scopes: scopes.filter_map(Node::as_str).map(str::to_owned).collect(),
            output_schema: self.schema(schema, findings),
            depends_on: node.strings("depends_on"),
            children: children
                .map(|child| self.agent(child, seen, findings))
                .collect(),
        }
    }

    fn funnel(&self, id: &str, agent: Node<'_>, findings: &mut Findings) {
        let Some((funnel, at)) = agent.named("funnel") else {
            return;
        };
        if let Lookup::Unknown = self.catalog.find(Kind::Funnel, funnel, findings) {
            let error = at.error("agent.unknown-funnel", format!("unknown funnel `{funnel}`"));
            return findings.push(error.help(self.catalog.suggestion(Kind::Funnel, funnel)));
        }
        let warning = at.warning(
            "agent.funnel",
            format!("`{id}` is guarded by a funnel, which gatewatch cannot run"),
        );
        findings.block(
            warning.help("to run it here, replace the funnel with `output_schema` and bindings"),
        );
    }
}

fn identify<'a>(agent: Node<'a>, seen: &mut HashSet<&'a str>, findings: &mut Findings) -> &'a str {
    let Some((id, at)) = agent.named("id") else {
        seen.insert("");
        return "";
    };
    if id.is_empty() || id.contains([',', '*']) || id.trim() != id {
        let error = at.error(
            "agent.bad-id",
            format!("no `scope` could name the agent `{id}`"),
        );
        findings.push(error.help("use letters, digits and hyphens"));
    }
    if !seen.insert(id) {
        let error = at.error(
            "agent.duplicate-id",
            format!("two agents have the id `{id}`"),
        );
        findings.push(error.help("rename one of them"));
    }
    id
}

fn role<'a>(agent: Node<'a>, is_root: bool, findings: &mut Findings) -> &'a str {
    let by_position = match agent.items("children").next() {
        _ if is_root => "root",
        Some(_) => "leader",
        None => "worker",
    };
    let Some((role, at)) = agent.named("role") else {
        return by_position;
    };
    if is_root && matches!(role, "leader" | "worker") || !is_root && role == "root" {
        let error = at.error(
            "agent.bad-role",
            "the top agent, and no other, has the role `root`",
        );
        findings.push(error.help(format!("write `role: {by_position}`")));
    }
    role
}
