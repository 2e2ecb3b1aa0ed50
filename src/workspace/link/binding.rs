//! Bindings of decision skills to triggers, and how a topology's replace the workspace's.

use std::sync::Arc;

use indexmap::IndexSet;

use super::{Linker, overrides};
use crate::gate::{BindingMode, Trigger};
use crate::location::Location;
use crate::suggest::did_you_mean;
use crate::workspace::arrange::left_out;
use crate::workspace::findings::Findings;
use crate::workspace::format::{ArtifactKind, KeyPath, key};
use crate::workspace::idle::BindingFault;
use crate::workspace::loader::WORKSPACE_FILE;
use crate::workspace::source::Node;
use crate::workspace::{Agent, Binding, Diagnostic, Skill, TopologyEntry};

pub const DEFAULT_RETRIES: u32 = 4;
pub const MAX_RETRIES: KeyPath = key!(BINDING.config.max_retries);
/// The ids of SwarmKit's own hooks, which judge nothing.
const MEMORY_BINDINGS: [&str; 2] = ["memory-reader", "memory-writer"];

/// An entry of `governance.decision_skills`.
pub struct DeclaredBinding<'a> {
    pub id: &'a str,
    pub node: Node<'a>,
    pub trigger: Option<Trigger>,
    /// The ids of the agents that are checked, or `None` for every agent.
    pub scope: Option<Vec<&'a str>>,
    pub mode: BindingMode,
}

pub fn trigger_named(name: &str) -> Option<Trigger> {
    Trigger::ALL
        .into_iter()
        .find(|trigger| trigger.name() == name)
}

impl<'a> DeclaredBinding<'a> {
    /// The bindings in a file. `inherited` are those of the workspace, which these may replace.
    fn all_in(file: Node<'a>, inherited: &[Self]) -> Vec<Self> {
        file.items(key!(TOPOLOGY.governance.decision_skills))
            .filter_map(|node| Self::of(node, inherited))
            .collect()
    }

    fn of(node: Node<'a>, inherited: &[Self]) -> Option<Self> {
        let id = node.text(key!(BINDING.id))?;
        let enabled = node.flag(key!(BINDING.enabled));
        let required = node.flag(key!(BINDING.required));
        let mode = match (enabled, required) {
            (Some(false), _) => BindingMode::Disabled,
            (None, Some(false)) if inherited.iter().any(|other| other.id == id) => {
                BindingMode::OptedOut
            }
            (_, Some(false)) => BindingMode::Advisory,
            _ => BindingMode::Required,
        };
        let scope = node.get(key!(BINDING.scope)).map(names_in_scope);
        Some(Self {
            id,
            node,
            trigger: node.text(key!(BINDING.trigger)).and_then(trigger_named),
            scope: scope.filter(|names| !names.contains(&"*")),
            mode,
        })
    }

    /// Whether this binding of a topology takes the place of one of the workspace. One that is
    /// switched off opts out of the skill at every trigger.
    pub fn replaces(&self, inherited: &Self) -> bool {
        self.id == inherited.id && (self.trigger == inherited.trigger || !self.mode.is_evaluated())
    }

    /// This binding of the workspace, without what a topology's `own` bindings take from it. An
    /// opt-out with a scope takes only those agents.
    fn left_by(&self, own: &[Self], root: Option<&'a Agent>) -> Option<Self> {
        let mut scope = self.scope.clone();
        for rival in own.iter().filter(|rival| rival.replaces(self)) {
            if rival.mode.is_evaluated() || rival.scope.is_none() {
                return None;
            }
            let mut left = match scope {
                Some(names) => names,
                None => root?
                    .walk()
                    .into_iter()
                    .map(|agent| agent.id.as_str())
                    .collect(),
            };
            left.retain(|agent| !rival.covers(agent));
            if left.is_empty() {
                return None;
            }
            scope = Some(left);
        }
        Some(Self { scope, ..*self })
    }

    pub fn covers(&self, agent: &str) -> bool {
        self.scope
            .as_ref()
            .is_none_or(|names| names.contains(&agent))
    }

    /// The ids of the agents at which the binding fires.
    pub fn judged_agents<'r>(&self, root: &'r Agent) -> Vec<&'r str> {
        let needs_children = self.trigger.is_some_and(Trigger::judges_tasks);
        root.walk()
            .into_iter()
            .filter(|agent| !(needs_children && agent.children.is_empty()))
            .map(|agent| agent.id.as_str())
            .filter(|id| self.covers(id))
            .collect()
    }

    /// Where to report on `key`: at its value if it has one, else at the entry.
    pub fn at(&self, key: KeyPath) -> Node<'a> {
        self.node.get(key).unwrap_or(self.node)
    }

    fn location(&self) -> Location {
        self.at(key!(BINDING.id)).key().location()
    }

    /// A warning for each `${…}` in `config` that is not set, if the binding is evaluated.
    fn unset_settings(&self) -> Vec<Diagnostic> {
        match self.node.get(key!(BINDING.config)) {
            Some(config) if self.mode.is_evaluated() => {
                config.unresolved_references(&format!("the `config` of `{}`", self.id))
            }
            _ => Vec::new(),
        }
    }

    fn resolved(&self, skill: Arc<Skill>, trigger: Trigger) -> Binding {
        let mut config = self.node.object(key!(BINDING.config));
        config.shift_remove(MAX_RETRIES.name());
        let retries = self.node.whole(MAX_RETRIES);
        let owned = |names: &Vec<&str>| names.iter().map(|name| name.to_string()).collect();
        Binding {
            skill,
            trigger,
            scope: self.scope.as_ref().map(owned),
            mode: self.mode,
            max_retries: retries.map_or(DEFAULT_RETRIES, |retries| retries as u32),
            config,
            location: self.location(),
        }
    }
}

/// A scope is names with commas between them, or a list of such texts.
fn names_in_scope(scope: Node<'_>) -> Vec<&str> {
    scope
        .descendants()
        .filter_map(Node::as_str)
        .flat_map(|text| text.split(','))
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .collect()
}

impl<'a> Linker<'a> {
    fn workspace_bindings(&self) -> Vec<DeclaredBinding<'a>> {
        match self.workspace_file.value.root() {
            Some(file) => DeclaredBinding::all_in(file, &[]),
            None => Vec::new(),
        }
    }

    fn bound_skill(
        &mut self,
        declared: &DeclaredBinding<'_>,
        findings: &mut Findings,
    ) -> Option<Arc<Skill>> {
        let id = declared.id;
        let at = declared.at(key!(BINDING.id));
        if MEMORY_BINDINGS.contains(&id) && self.catalog.get(ArtifactKind::Skill, id).is_none() {
            if declared.mode.is_evaluated() {
                findings.push(left_out("memory", at));
            }
            return None;
        }
        // A scope that is a mapping has its error from the format check.
        let scope = declared.at(key!(BINDING.scope));
        if declared.scope.as_ref().is_some_and(Vec::is_empty) && !scope.value.is_object() {
            let message = format!("the scope of `{id}` is empty");
            let error = scope.error("binding.unknown-scope", message);
            findings.push(error.help("name an agent, or write \"*\" for all"));
        }
        let linked = self.find_skill_or_report(id, at, "binding.unknown-skill", findings)?;
        if declared.mode.is_evaluated() {
            findings.need(&linked.findings);
        } else {
            findings.refer_to(&linked.findings);
        }
        let skill = linked.value.clone()?;
        if !skill.is_decision {
            let message = format!("`{id}` is not a decision skill, so it gives no verdict");
            let help = match skill.location.file.as_str() {
                WORKSPACE_FILE => {
                    "bind a `category: decision` skill of `type: command` that runs it".to_owned()
                }
                file => format!("write `category: decision` in {file}"),
            };
            findings.push(at.error("binding.not-decision", message).help(help));
        }
        Some(skill)
    }

    /// The workspace's bindings that the topology does not replace, then its own. `root` is `None`
    /// if the agents have errors.
    pub(super) fn bindings(
        &mut self,
        topology: Node<'a>,
        root: Option<&Agent>,
        findings: &mut Findings,
    ) -> Vec<Binding> {
        let inherited = self.workspace_bindings();
        let own = DeclaredBinding::all_in(topology, &inherited);
        check_scopes(&own, topology, findings);
        overrides::warn_of_weakening(&own, &inherited, root, findings);
        let mut bindings = Vec::new();
        for declared in &inherited {
            if let Some(left) = declared.left_by(&own, root)
                && let Some(skill) = self.bound_skill(declared, findings)
                && let Some(trigger) = declared.trigger
            {
                bindings.push(left.resolved(skill, trigger));
            }
        }
        for declared in &own {
            for warning in declared.unset_settings() {
                match declared.mode {
                    BindingMode::Required => findings.block(warning),
                    _ => findings.push(warning),
                }
            }
            if let Some(skill) = self.bound_skill(declared, findings)
                && let Some(trigger) = declared.trigger
            {
                self.advise(declared, &skill, root.as_slice(), findings);
                bindings.push(declared.resolved(skill, trigger));
            }
        }
        bindings
    }

    /// Checks the workspace's own bindings against all of its topologies, and returns the faults
    /// that keep one from running as it was meant.
    pub(super) fn check_workspace_bindings(
        &mut self,
        topologies: &[TopologyEntry],
        findings: &mut Findings,
    ) -> Vec<BindingFault> {
        let mut roots = Vec::new();
        let mut broken = Vec::new();
        let files = self.catalog.all(ArtifactKind::Topology);
        for (entry, file) in topologies.iter().zip(files) {
            match &entry.resolved {
                Ok(topology) => roots.push(&topology.root),
                Err(_) => broken.push(&file.value),
            }
        }
        let all_roots: &[&Agent] = if broken.is_empty() { &roots } else { &[] };
        let ids = || {
            let agents = roots.iter().flat_map(|root| root.walk());
            agents.map(|agent| agent.id.as_str())
        };
        let mut faults = Vec::new();
        for declared in self.workspace_bindings() {
            if let Some(skill) = self.bound_skill(&declared, findings) {
                self.advise(&declared, &skill, all_roots, findings);
            }
            let mut report = |warning: Diagnostic, is_in_scope| {
                faults.push(BindingFault {
                    binding: declared.location(),
                    warning: warning.clone().redacted(&self.redactor()),
                    is_in_scope,
                });
                findings.push(warning);
            };
            for warning in declared.unset_settings() {
                report(warning, false);
            }
            let id = declared.id;
            let scope = declared.node.get(key!(BINDING.scope));
            let unset = scope.map(|at| at.unresolved_references(&format!("the scope of `{id}`")));
            if let Some(warning) = unset.into_iter().flatten().next() {
                report(warning, true);
                continue;
            }
            for &name in declared.scope.iter().flatten() {
                if ids().any(|id| id == name) || broken.iter().any(|file| file.has_name(name)) {
                    continue;
                }
                let message = format!("no topology has an agent `{name}` for `{id}` to check");
                let help = did_you_mean(name, ids().collect::<IndexSet<_>>(), "name agents by id");
                let at = declared.at(key!(BINDING.scope));
                report(
                    at.warning("binding.unknown-scope", message).help(help),
                    true,
                );
            }
        }
        faults
    }
}

fn check_scopes(bindings: &[DeclaredBinding<'_>], topology: Node<'_>, findings: &mut Findings) {
    if bindings.iter().all(|declared| declared.scope.is_none()) {
        return;
    }
    let ids = written_agent_ids(topology, findings.has_errors());
    for declared in bindings {
        for &name in declared.scope.iter().flatten() {
            if ids.contains(name) {
                continue;
            }
            let id = declared.id;
            let message = format!("this topology has no agent `{name}` for `{id}` to check");
            let otherwise = "name agents by id, with commas between them";
            let help = did_you_mean(name, ids.iter().copied(), otherwise);
            let at = declared.at(key!(BINDING.scope));
            findings.push(at.error("binding.unknown-scope", message).help(help));
        }
    }
}

/// In a file with errors, agents under a misspelt key count too, so that one slip is one error.
fn written_agent_ids(topology: Node<'_>, has_errors: bool) -> IndexSet<&str> {
    const AGENT_HOLDERS: [&str; 3] = [
        key!(TOPOLOGY.agents).name(),
        key!(TOPOLOGY.root).name(),
        key!(AGENT.children).name(),
    ];
    let mut pending: Vec<_> = topology
        .members()
        .filter(|(key, _)| *key != key!(TOPOLOGY.governance).name())
        .collect();
    let mut ids = IndexSet::new();
    while let Some((key, node)) = pending.pop() {
        if !has_errors && !AGENT_HOLDERS.contains(&key) {
            continue;
        }
        if let Some(id) = node.text(key!(AGENT.id)) {
            ids.insert(id);
        }
        pending.extend(node.members());
        pending.extend(node.elements().map(|element| (key, element)));
    }
    ids
}
