//! Agents, merged over their archetypes.

use std::collections::HashSet;

use super::{Linker, ordering};
use crate::workspace::Agent;
use crate::workspace::catalog::Lookup;
use crate::workspace::findings::Findings;
use crate::workspace::format::{ArtifactKind, key, layered};
use crate::workspace::source::Node;

impl<'a> Linker<'a> {
    /// `seen` holds the ids of the agents so far, and so is empty for the root.
    pub(super) fn agent(
        &mut self,
        node: Node<'a>,
        seen: &mut HashSet<&'a str>,
        findings: &mut Findings,
    ) -> Agent {
        let is_root = seen.is_empty();
        let id = identify(node, seen, findings);
        let archetype = self.archetype_of(node, findings);
        let mut layers = vec![node];
        if let Some(defaults) = archetype.and_then(|file| file.get(key!(ARCHETYPE.defaults))) {
            layers.push(defaults);
        }
        let mut model = self.model(&layers, findings);
        if model.name.is_none() {
            model.name = archetype.and_then(|file| file.string(key!(ARCHETYPE.executor.ref)));
        }
        let prompt = self.agent_prompt(&layers, findings);

        let granted = self.granted_skills(node, &layers, findings);
        let is_archetype_missing = node.get(key!(AGENT.archetype)).is_some() && archetype.is_none();
        let held = if is_archetype_missing {
            None
        } else {
            Some(&granted)
        };
        let requires = ordering::requires(node, held, findings);
        self.check_funnel(id, node, findings);
        ordering::check_dependencies(node, is_root, findings);

        let description =
            archetype.and_then(|file| file.text(key!(ARCHETYPE.metadata.description)));
        let scopes = layered(&layers, key!(AGENT.iam.base_scope))
            .into_iter()
            .flat_map(Node::texts);
        let schema = layered(&layers, key!(AGENT.output_schema));
        let children = node
            .items(key!(AGENT.children))
            .filter(|child| child.value.is_object());
        Agent {
            id: id.to_owned(),
            role: role(node, is_root, findings).to_owned(),
            location: node.get(key!(AGENT.id)).unwrap_or(node).key().location(),
            model,
            prompt: prompt.text,
            prompt_location: prompt.location,
            description: description.unwrap_or_default().trim().to_owned(),
            skills: granted.into_values().flatten().collect(),
            requires,
            scopes: scopes.map(|(scope, _)| scope.to_owned()).collect(),
            output_schema: self.schema(schema, findings),
            depends_on: node.strings(key!(AGENT.depends_on)),
            children: children
                .map(|child| self.agent(child, seen, findings))
                .collect(),
        }
    }

    fn check_funnel(&self, id: &str, agent: Node<'_>, findings: &mut Findings) {
        let Some((funnel, at)) = agent.named(key!(AGENT.funnel)) else {
            return;
        };
        if let Lookup::Unknown = self.catalog.find(ArtifactKind::Funnel, funnel, findings) {
            let error = at.error("agent.unknown-funnel", format!("unknown funnel `{funnel}`"));
            findings.push(error.help(self.catalog.suggestion(ArtifactKind::Funnel, funnel)));
            return;
        }
        let message = format!("`{id}` is guarded by a funnel, which gatewatch cannot run");
        let help = "to run it here, replace the funnel with `output_schema` and bindings";
        findings.block(at.warning("agent.funnel", message).help(help));
    }
}

fn identify<'a>(agent: Node<'a>, seen: &mut HashSet<&'a str>, findings: &mut Findings) -> &'a str {
    let Some((id, at)) = agent.named(key!(AGENT.id)) else {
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
    let by_position = match agent.items(key!(AGENT.children)).next() {
        _ if is_root => "root",
        Some(_) => "leader",
        None => "worker",
    };
    let Some((role, at)) = agent.named(key!(AGENT.role)) else {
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
