//! What a run of a topology would be made of, worked out before it starts.

use super::Overrides;
use super::delegation_tools::Mode;
use super::skill::program;
use crate::model::ModelChoice;
use crate::run::{AgentSnapshot, BindingSnapshot, TopologySnapshot};
use crate::workspace::{Agent, Binding, Implementation, Skill, Topology};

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
    let model = overrides.agent(agent);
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

/// Everything outside the process that a run can touch.
#[derive(Debug, Default)]
pub struct Reach {
    /// Each model, with the first agent or skill that uses it.
    pub models: Vec<(String, ModelChoice)>,
    /// Command lines and MCP endpoints.
    pub programs: Vec<String>,
}

pub fn reach(topology: &Topology, overrides: &Overrides) -> Reach {
    let mut reach = Reach::default();
    for agent in topology.root.walk() {
        let synthesis = topology
            .synthesis
            .as_ref()
            .filter(|_| Mode::of(agent) == Some(Mode::Plan));
        let models = [overrides.agent(agent)]
            .into_iter()
            .chain(overrides.tool_turns(agent));
        for model in models.chain(synthesis.map(|synthesis| overrides.synthesis(synthesis, agent)))
        {
            reach.add_model(&agent.id, model);
        }
        let can_fire = |binding: &&Binding| {
            let has_subject = !agent.children.is_empty() || !binding.trigger.judges_tasks();
            binding.mode.is_evaluated() && binding.covers(&agent.id) && has_subject
        };
        let checks = topology
            .bindings
            .iter()
            .filter(can_fire)
            .map(|binding| &binding.skill);
        for skill in agent.skills.iter().chain(checks) {
            reach.add_skill(skill, agent, overrides);
        }
    }
    reach
}

impl Reach {
    pub(super) fn add_skill(&mut self, skill: &Skill, agent: &Agent, overrides: &Overrides) {
        for part in skill.walk() {
            if let Implementation::Prompt { model, .. } = &part.implementation {
                self.add_model(&part.id, overrides.skill(part, model, agent));
            }
            self.programs
                .extend(program(part).filter(|program| !self.programs.contains(program)));
        }
    }

    fn add_model(&mut self, user: &str, model: ModelChoice) {
        if !self
            .models
            .iter()
            .any(|(_, known)| (&known.provider, &known.name) == (&model.provider, &model.name))
        {
            self.models.push((user.to_owned(), model));
        }
    }
}
