//! What a run could touch outside the process, worked out before it starts.

use super::delegation::Mode;
use crate::model::ModelChoice;
use crate::run::Overrides;
use crate::tools::Transport;
use crate::workspace::{Agent, Implementation, Skill, Topology};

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
        reach.add_model(&agent.id, overrides.agent_model(agent));
        if let Some(model) = overrides.tool_turn_model(agent) {
            reach.add_model(&agent.id, model);
        }
        if let Some(synthesis) = &topology.synthesis
            && Mode::of(agent) == Some(Mode::Plan)
        {
            reach.add_model(&agent.id, overrides.synthesis_model(synthesis, agent));
        }
        for skill in &agent.skills {
            reach.add_skill(skill, agent, overrides);
        }
        for binding in &topology.bindings {
            let has_content = !agent.children.is_empty() || !binding.trigger.judges_tasks();
            if binding.mode.is_evaluated() && binding.covers(&agent.id) && has_content {
                reach.add_skill(&binding.skill, agent, overrides);
            }
        }
    }
    reach
}

impl Reach {
    pub(super) fn add_skill(&mut self, skill: &Skill, agent: &Agent, overrides: &Overrides) {
        for part in skill.walk() {
            if let Implementation::Prompt { model, .. } = &part.implementation {
                self.add_model(&part.id, overrides.skill_model(part, model, agent));
            }
            if let Some(program) = program(part)
                && !self.programs.contains(&program)
            {
                self.programs.push(program);
            }
        }
    }

    fn add_model(&mut self, user: &str, model: ModelChoice) {
        let mut known = self.models.iter().map(|(_, known)| known);
        if !known.any(|known| known.provider == model.provider && known.name == model.name) {
            self.models.push((user.to_owned(), model));
        }
    }
}

/// The command line that a skill runs, or the endpoint that it calls.
fn program(skill: &Skill) -> Option<String> {
    match &skill.implementation {
        Implementation::Command { command, .. } => Some(shell_words::join(&command.program.argv)),
        Implementation::Mcp { server, .. } => Some(match &server.transport {
            Transport::Stdio(program) => shell_words::join(&program.argv),
            Transport::Http { endpoint, .. } => endpoint.clone(),
        }),
        _ => None,
    }
}
