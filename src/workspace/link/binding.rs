//! Bindings of decision skills to triggers, and how a topology's replace the workspace's.

use std::sync::Arc;

use super::{Linker, checklist, left_out};
use crate::gate::{BindingMode, Trigger};
use crate::suggest::did_you_mean;
use crate::workspace::findings::Findings;
use crate::workspace::format::Kind;
use crate::workspace::source::Node;
use crate::workspace::{Agent, Binding, Skill};

pub const DEFAULT_RETRIES: u32 = 4;
/// SwarmKit's own hooks, which judge nothing.
const MEMORY_BINDINGS: [&str; 2] = ["memory-reader", "memory-writer"];

/// An entry of `governance.decision_skills`.
pub struct Declaration<'a> {
    pub id: &'a str,
    pub node: Node<'a>,
    pub trigger: Option<Trigger>,
    /// `None` for every agent.
    pub scope: Option<Vec<&'a str>>,
    pub mode: BindingMode,
}

pub fn trigger_named(name: Option<&str>) -> Option<Trigger> {
    Trigger::ALL
        .into_iter()
        .find(|trigger| Some(trigger.name()) == name)
}

impl<'a> Declaration<'a> {
    /// Those of a file, given the workspace's that they may replace.
    pub fn all_in(file: Option<Node<'a>>, inherited: &[Self]) -> Vec<Self> {
        let entries = file
            .into_iter()
            .flat_map(|file| file.items("governance/decision_skills"));
        entries
            .filter_map(|node| Self::of(node, inherited))
            .collect()
    }

    fn of(node: Node<'a>, inherited: &[Self]) -> Option<Self> {
        let id = node.text("id")?;
        let mode = match (node.flag("enabled"), node.flag("required")) {
            (Some(false), _) => BindingMode::Disabled,
            (None, Some(false)) if inherited.iter().any(|other| other.id == id) => {
                BindingMode::OptedOut
            }
            (_, Some(false)) => BindingMode::Advisory,
            _ => BindingMode::Required,
        };
        let scope = node.get("scope").map(|scope| {
            let names = scope
                .descendants()
                .filter_map(Node::as_str)
                .flat_map(|text| text.split(','));
            names
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .collect::<Vec<_>>()
        });
        let scope = scope.filter(|names| !names.contains(&"*"));
        Some(Self {
            id,
            node,
            trigger: trigger_named(node.text("trigger")),
            scope,
            mode,
        })
    }

    pub fn covers(&self, agent: &str) -> bool {
        self.scope
            .as_ref()
            .is_none_or(|names| names.contains(&agent))
    }

    /// Its `key`, else the entry itself.
    pub fn at(&self, key: &str) -> Node<'a> {
        self.node.get(key).unwrap_or(self.node)
    }
}

impl Linker<'_> {
    pub(super) fn bound_skill(
        &mut self,
        declared: &Declaration<'_>,
        findings: &mut Findings,
    ) -> Option<Arc<Skill>> {
        let (id, at) = (declared.id, declared.at("id"));
        if MEMORY_BINDINGS.contains(&id) && self.catalog.get(Kind::Skill, id).is_none() {
            findings
                .reported
                .extend(declared.mode.is_evaluated().then(|| left_out("memory", at)));
            return None;
        }
        if declared.scope.as_ref().is_some_and(Vec::is_empty)
            && !declared.at("scope").value.is_object()
        {
            let error = declared.at("scope").error(
                "binding.unknown-scope",
                format!("the scope of `{id}` is empty"),
            );
            findings.push(error.help("name an agent, or write \"*\" for all"));
        }
        let found = self.find_skill(id, findings).unwrap_or_else(|help| {
            findings.push(
                at.error("binding.unknown-skill", format!("unknown skill `{id}`"))
                    .help(help),
            );
            None
        })?;
        if declared.mode.is_evaluated() {
            findings.need(&found.findings);
        } else {
            findings.refer_to(&found.findings);
        }
        let skill = found.value.clone()?;
        if !skill.is_decision {
            let error = at.error(
                "binding.not-decision",
                format!("`{id}` is not a decision skill, so it gives no verdict"),
            );
            findings.push(error.help(match skill.location.file.as_str() {
                "workspace.yaml" => {
                    "bind a `category: decision` skill of `type: command` that runs it".to_owned()
                }
                file => format!("write `category: decision` in {file}"),
            }));
        }
        Some(skill)
    }

    /// The workspace's bindings that still apply, then the topology's own.
    pub(super) fn bindings(
        &mut self,
        topology: Node<'_>,
        root: Option<&Agent>,
        findings: &mut Findings,
    ) -> Vec<Binding> {
        let inherited = Declaration::all_in(self.workspace.value.root(), &[]);
        let own = Declaration::all_in(Some(topology), &inherited);
        check_scopes(&own, topology, findings);
        checklist::overrides(&own, &inherited, root, findings);
        let kept = inherited
            .iter()
            .filter(|declared| own.iter().all(|other| other.id != declared.id));
        let mut bindings = Vec::new();
        for (declared, is_own) in kept
            .map(|kept| (kept, false))
            .chain(own.iter().map(|own| (own, true)))
        {
            let (Some(skill), Some(trigger)) =
                (self.bound_skill(declared, findings), declared.trigger)
            else {
                continue;
            };
            if is_own {
                self.advise(declared, &skill, root.as_slice(), findings);
            }
            let mut config = declared.node.object("config");
            let retries = config
                .shift_remove("max_retries")
                .and_then(|retries| retries.as_u64());
            bindings.push(Binding {
                skill,
                trigger,
                scope: declared
                    .scope
                    .as_ref()
                    .map(|names| names.iter().map(|name| name.to_string()).collect()),
                mode: declared.mode,
                max_retries: retries.map_or(DEFAULT_RETRIES, |retries| retries as u32),
                config,
                location: declared.at("id").key().location(),
            });
        }
        bindings
    }
}

fn check_scopes(bindings: &[Declaration<'_>], topology: Node<'_>, findings: &mut Findings) {
    if bindings.iter().all(|declared| declared.scope.is_none()) {
        return;
    }
    // Agents under a misspelt key count too, so that one slip is one error.
    let mut pending: Vec<_> = topology
        .members()
        .filter(|(key, _)| *key != "governance")
        .collect();
    let (mut ids, is_sound) = (indexmap::IndexSet::new(), !findings.has_errors());
    while let Some((key, node)) = pending.pop() {
        if is_sound && !matches!(key, "agents" | "root" | "children") {
            continue;
        }
        ids.extend(node.text("id"));
        pending.extend(
            node.members()
                .chain(node.elements().map(|element| (key, element))),
        );
    }
    for declared in bindings {
        for name in declared
            .scope
            .iter()
            .flatten()
            .filter(|name| !ids.contains(*name))
        {
            let message = format!(
                "this topology has no agent `{name}` for `{}` to check",
                declared.id
            );
            let help = did_you_mean(
                name,
                ids.iter().copied(),
                "name agents by id, with commas between them",
            );
            findings.push(
                declared
                    .at("scope")
                    .error("binding.unknown-scope", message)
                    .help(help),
            );
        }
    }
}
