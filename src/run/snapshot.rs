//! A topology as a run records it: enough to draw the run without its workspace.

use serde::{Deserialize, Serialize};

use crate::gate::{BindingMode, Schema, Trigger};
use crate::location::Location;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TopologySnapshot {
    pub input_schema: Option<SchemaSnapshot>,
    /// Parents come before their children, so the root is the first.
    pub agents: Vec<AgentSnapshot>,
    pub bindings: Vec<BindingSnapshot>,
}

impl TopologySnapshot {
    pub fn agent(&self, id: &str) -> Option<&AgentSnapshot> {
        self.agents.iter().find(|agent| agent.id == id)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentSnapshot {
    pub id: String,
    pub parent: Option<String>,
    pub role: String,
    pub provider: String,
    pub model: String,
    pub prompt: String,
    pub prompt_location: Location,
    pub skills: Vec<String>,
    pub depends_on: Vec<String>,
    pub schema: Option<SchemaSnapshot>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SchemaSnapshot {
    pub hash: String,
    pub version: Option<String>,
    pub location: Location,
}

impl From<&Schema> for SchemaSnapshot {
    fn from(schema: &Schema) -> Self {
        Self {
            hash: schema.hash().to_owned(),
            version: schema.version(),
            location: schema.location().clone(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BindingSnapshot {
    pub skill: String,
    /// The skill's `implementation.type`.
    pub kind: String,
    pub trigger: Trigger,
    pub scope: Option<Vec<String>>,
    pub mode: BindingMode,
    pub max_retries: u32,
    pub location: Location,
    pub skill_location: Location,
}

impl BindingSnapshot {
    pub fn covers(&self, agent: &str) -> bool {
        self.scope
            .as_ref()
            .is_none_or(|ids| ids.iter().any(|id| id == agent))
    }
}
