//! Canaries, and the bindings that they are meant to test.

use std::sync::Arc;

use indexmap::IndexSet;

use super::binding::trigger_named;
use super::evals::sample_text;
use super::{Linked, Linker};
use crate::suggest::did_you_mean;
use crate::workspace::artifact::CheckedArtifact;
use crate::workspace::findings::Findings;
use crate::workspace::format::{KeyPath, key};
use crate::workspace::source::Node;
use crate::workspace::{Canary, CanarySource, Diagnostic, Topology};

impl<'a> Linker<'a> {
    pub(super) fn canary(&mut self, artifact: &'a CheckedArtifact) -> Linked<Canary> {
        self.cached(
            |cache| &mut cache.canaries,
            artifact,
            |linker, findings| {
                linker
                    .read_canary(artifact.value.root()?, findings)
                    .map(Arc::new)
            },
        )
    }

    fn read_canary(&mut self, file: Node<'_>, findings: &mut Findings) -> Option<Canary> {
        let (name, at) = file.named(key!(CANARY.topology))?;
        let target = self.find_topology(name, at, "canary.unknown-topology", findings)?;
        let canary = Canary {
            topology: self.topology_name(&target.value),
            skill: file.string(key!(CANARY.skill))?,
            content: sample_text(file, key!(CANARY.content))?,
            request: sample_text(file, key!(CANARY.request)),
            sources: file
                .get(key!(CANARY.sources))
                .map(|list| list.elements().filter_map(canary_source).collect()),
            agent: file.string(key!(CANARY.agent)),
            trigger: file.text(key!(CANARY.trigger)).and_then(trigger_named),
            expect_pass: file.text(key!(CANARY.expect))? == "pass",
            location: file.at(key!(CANARY.content)).key().location(),
        };
        let linked = self.topology(target);
        findings.read_all_of(&linked.findings);
        if let Some(topology) = &linked.value
            && let Some(error) = missing_binding(&canary, topology, file)
        {
            findings.push(error);
        }
        if findings.has_errors() {
            None
        } else {
            Some(canary)
        }
    }
}

/// The error for a canary whose skill, trigger and agent fit no binding of its topology.
fn missing_binding(canary: &Canary, topology: &Topology, file: Node<'_>) -> Option<Diagnostic> {
    let error = |key: KeyPath, problem: String, help: String| {
        let message = format!("the topology `{}` {problem}", topology.name);
        let error = file.at(key).error("canary.unknown-binding", message);
        Some(error.help(help))
    };
    let skill = &canary.skill;
    let mut bindings: Vec<_> = topology.bindings.iter().collect();
    let skills: IndexSet<_> = bindings.iter().map(|binding| &*binding.skill.id).collect();
    bindings.retain(|binding| binding.skill.id == *skill);
    if bindings.is_empty() {
        let help = did_you_mean(skill, skills, "bind it, or delete this canary");
        return error(key!(CANARY.skill), format!("does not bind `{skill}`"), help);
    }

    if let Some(trigger) = canary.trigger {
        let triggers: Vec<_> = bindings
            .iter()
            .map(|binding| binding.trigger.name())
            .collect();
        bindings.retain(|binding| binding.trigger == trigger);
        if bindings.is_empty() {
            let problem = format!("does not bind `{skill}` to `{trigger}`");
            let help = did_you_mean(trigger.name(), triggers, "remove `trigger`");
            return error(key!(CANARY.trigger), problem, help);
        }
    }

    let agent = canary.agent.as_deref()?;
    let checked: Vec<_> = topology
        .root
        .walk()
        .into_iter()
        .map(|agent| agent.id.as_str())
        .filter(|id| bindings.iter().any(|binding| binding.covers(id)))
        .collect();
    if checked.contains(&agent) {
        return None;
    }
    let problem = format!("has no agent `{agent}` that `{skill}` checks");
    let help = did_you_mean(agent, checked, "remove `agent`");
    error(key!(CANARY.agent), problem, help)
}

fn canary_source(source: Node<'_>) -> Option<CanarySource> {
    Some(CanarySource {
        name: source.string(key!(CANARY_SOURCE.name))?,
        text: sample_text(source, key!(CANARY_SOURCE.text))?,
        arguments: sample_text(source, key!(CANARY_SOURCE.arguments)),
    })
}
