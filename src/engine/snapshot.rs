//! A topology as its run's header records it.

use crate::run::{AgentSnapshot, BindingSnapshot, Overrides, TopologySnapshot};
use crate::workspace::{Agent, Binding, Implementation, Topology};

pub fn snapshot(topology: &Topology, overrides: &Overrides) -> TopologySnapshot {
    let mut agents = Vec::new();
    add_agents(&topology.root, None, overrides, &mut agents);
    TopologySnapshot {
        input_schema: topology.input_schema.as_deref().map(Into::into),
        agents,
        bindings: topology.bindings.iter().map(binding_snapshot).collect(),
    }
}

fn add_agents(
    agent: &Agent,
    parent: Option<&Agent>,
    overrides: &Overrides,
    all: &mut Vec<AgentSnapshot>,
) {
    let model = overrides.agent_model(agent);
    all.push(AgentSnapshot {
        id: agent.id.clone(),
        parent: parent.map(|parent| parent.id.clone()),
        role: agent.role.clone(),
        provider: model.provider,
        model: model.name,
        prompt: agent.prompt.clone(),
        prompt_location: agent.prompt_location.clone(),
        skills: agent.skills.iter().map(|skill| skill.id.clone()).collect(),
        depends_on: agent.depends_on.clone(),
        schema: agent.output_schema.as_deref().map(Into::into),
    });
    for child in &agent.children {
        add_agents(child, Some(agent), overrides, all);
    }
}

pub(super) fn binding_snapshot(binding: &Binding) -> BindingSnapshot {
    let kind = match binding.skill.implementation {
        Implementation::Prompt { .. } => "llm_prompt",
        Implementation::Mcp { .. } => "mcp_tool",
        Implementation::Command { .. } => "command",
        Implementation::Composed { .. } => "composed",
        Implementation::Unsupported(_) => "not runnable",
    };
    BindingSnapshot {
        skill: binding.skill.id.clone(),
        kind: kind.to_owned(),
        trigger: binding.trigger,
        scope: binding.scope.clone(),
        mode: binding.mode,
        max_retries: binding.max_retries,
        location: binding.location.clone(),
        skill_location: binding.skill.location.clone(),
    }
}
