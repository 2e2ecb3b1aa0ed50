//! The tools that a coordinator is offered, under the names that SwarmKit prompts use.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use crate::engine::skill::string_parameters;
use crate::model::ToolSpec;
use crate::text::one_line;
use crate::workspace::Agent;

pub(super) const DELEGATE: &str = "delegate_to_";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// There is a tool for each child, and the children and their `depends_on` are the plan.
    Delegate,
    /// The coordinator writes the plan.
    Plan,
}

#[derive(Deserialize)]
struct PlanTool {
    description: String,
    parameters: Value,
}

static PLAN_TOOLS: LazyLock<IndexMap<String, PlanTool>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../assets/prompts/plan-tools.json"))
        .expect("a built-in file")
});

impl Mode {
    pub fn of(agent: &Agent) -> Option<Self> {
        match agent.children.as_slice() {
            [] => None,
            [_] => Some(Self::Delegate),
            children if children.iter().any(|child| !child.depends_on.is_empty()) => {
                Some(Self::Delegate)
            }
            _ => Some(Self::Plan),
        }
    }

    pub fn tools(self, agent: &Agent) -> Vec<ToolSpec> {
        match self {
            Self::Delegate => agent.children.iter().map(delegate_tool).collect(),
            Self::Plan => PLAN_TOOLS
                .iter()
                .map(|(name, declared)| plan_tool(name, declared, agent))
                .collect(),
        }
    }
}

fn delegate_tool(child: &Agent) -> ToolSpec {
    let after = match child.depends_on.as_slice() {
        [] => String::new(),
        earlier => format!(
            " It runs after {}, and is given the results.",
            earlier.join(" and ")
        ),
    };
    ToolSpec {
        name: format!("{DELEGATE}{}", child.id),
        description: format!("Give a task to {}{after}", introduction(child)),
        parameters: string_parameters(&["task"]),
    }
}

fn plan_tool(name: &str, declared: &PlanTool, agent: &Agent) -> ToolSpec {
    let mut description = declared.description.clone();
    if name == "create-task-plan" {
        description += "\n\nYour agents:";
        description.extend(
            agent
                .children
                .iter()
                .map(|child| format!("\n- {}", introduction(child))),
        );
    }
    ToolSpec {
        name: name.to_owned(),
        description,
        parameters: declared.parameters.clone(),
    }
}

fn introduction(child: &Agent) -> String {
    match one_line(&child.description) {
        description if description.is_empty() => format!("{}.", child.id),
        description => format!("{}: {description}", child.id),
    }
}
