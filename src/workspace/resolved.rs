//! A topology with everything that it refers to resolved, ready to run.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::{Diagnostic, SourceFile};
use crate::gate::{BindingMode, Schema, Trigger};
use crate::location::Location;
use crate::model::{SCRIPTED, Script};
use crate::tools::{CommandSpec, ServerSpec, SideEffects};

#[derive(Debug)]
pub struct Topology {
    /// What selects the topology on the command line. It is `name@version` if the bare name
    /// selects another file.
    pub name: String,
    /// `metadata.version`.
    pub version: String,
    pub description: String,
    pub location: Location,
    pub input_schema: Option<Arc<Schema>>,
    pub root: Agent,
    /// The workspace's bindings, then the topology's own. Those that are switched off are included.
    pub bindings: Vec<Binding>,
    pub limits: Limits,
    /// Whether `planning.scope_required` or `planning.two_phase` is on.
    pub scope_required: bool,
    /// `planning.synthesis_roles`: agents whose tasks wait for the rest of their plan.
    pub synthesis_roles: Vec<String>,
    pub synthesis: Option<Synthesis>,
    /// Whether IAM scopes are enforced, as when `governance.provider` is `agt` or `custom`.
    pub enforces_scopes: bool,
    pub script: Option<Arc<Script>>,
    /// The reasons why gatewatch cannot run the topology. A missing provider is not among them,
    /// because a run may override providers.
    pub blockers: Vec<Diagnostic>,
    /// Every file that the topology was resolved from.
    pub files: Vec<Arc<SourceFile>>,
}

impl Topology {
    pub fn agent(&self, id: &str) -> Option<&Agent> {
        self.root.walk().into_iter().find(|agent| agent.id == id)
    }
}

#[derive(Debug)]
pub struct Agent {
    pub id: String,
    pub role: String,
    pub location: Location,
    pub model: ModelSettings,
    /// `prompt.system` and `prompt.persona` together.
    pub prompt: String,
    pub prompt_location: Location,
    /// The description of the agent's archetype, which the agent's coordinator reads.
    pub description: String,
    pub skills: Vec<Arc<Skill>>,
    /// For each guarded skill's id, the skills that must have succeeded before it is called.
    pub requires: IndexMap<String, Vec<String>>,
    /// `iam.base_scope`.
    pub scopes: Vec<String>,
    pub output_schema: Option<Arc<Schema>>,
    /// The ids of the siblings that the agent waits for. They never form a cycle.
    pub depends_on: Vec<String>,
    pub children: Vec<Agent>,
}

impl Agent {
    /// Whether the agent can run only if the run chooses its provider or model.
    pub fn lacks_model(&self) -> bool {
        match self.model.provider.as_deref() {
            None => true,
            Some(SCRIPTED | "mock") => false,
            Some(_) => self.model.name.is_none(),
        }
    }

    /// This agent and all below it, parents first.
    pub fn walk(&self) -> Vec<&Self> {
        let below = self.children.iter().flat_map(Self::walk);
        std::iter::once(self).chain(below).collect()
    }
}

/// A `model` block. A run's overrides and fallbacks fill what it leaves out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ModelSettings {
    pub provider: Option<String>,
    pub name: Option<String>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u64>,
    pub tool_provider: Option<String>,
    pub tool_model: Option<String>,
    pub options: Map<String, Value>,
}

#[derive(Debug)]
pub struct Synthesis {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub prompt: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Limits {
    pub calls_per_task: usize,
    pub calls_per_run: usize,
    pub cost_usd: Option<f64>,
    pub concurrent_tasks: usize,
    pub task_timeout: Option<Duration>,
}

#[derive(Debug, Clone)]
pub struct Binding {
    pub skill: Arc<Skill>,
    pub trigger: Trigger,
    /// The ids of the agents that are checked, or `None` for every agent.
    pub scope: Option<Vec<String>>,
    pub mode: BindingMode,
    pub max_retries: u32,
    /// `config` without `max_retries`.
    pub config: Map<String, Value>,
    pub location: Location,
}

impl Binding {
    pub fn covers(&self, agent: &str) -> bool {
        self.scope
            .as_ref()
            .is_none_or(|ids| ids.iter().any(|id| id == agent))
    }
}

#[derive(Debug)]
pub struct Skill {
    pub id: String,
    pub description: String,
    pub is_decision: bool,
    /// `inputs` and `outputs` are JSON Schemas, whichever form the file wrote them in.
    pub inputs: Option<Value>,
    pub outputs: Option<Arc<Value>>,
    pub timeout: Option<Duration>,
    /// `iam.required_scopes`.
    pub required_scopes: Vec<String>,
    pub implementation: Implementation,
    /// Where the skill's prompt is written, or its `implementation` if it has no prompt.
    pub location: Location,
}

impl Skill {
    /// This skill and, if it is composed, its parts at every depth.
    pub fn walk(&self) -> Vec<&Self> {
        let mut all = vec![self];
        if let Implementation::Composed { parts, .. } = &self.implementation {
            all.extend(parts.iter().flat_map(|part| part.walk()));
        }
        all
    }
}

#[derive(Debug)]
pub enum Implementation {
    Prompt {
        prompt: String,
        model: ModelSettings,
    },
    Mcp {
        server: Arc<ServerSpec>,
        tool: String,
        arguments: Map<String, Value>,
        access: Access,
        effects: SideEffects,
    },
    Command {
        command: CommandSpec,
        access: Access,
        effects: SideEffects,
    },
    Composed {
        parts: Vec<Arc<Skill>>,
        strategy: Strategy,
    },
    /// gatewatch cannot run the skill, for the reason given.
    Unsupported(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Consensus,
    Sequential,
}

/// Whether a tool may be called, given its permission, its declared effects and the governance
/// provider.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Allowed,
    NeedsApproval,
    /// The tool is `readonly` with no declared effect, so the server must hint that it only reads.
    IfHintedRead,
    /// The tool is `readonly` but declared to write, or undeclared under `agt` or `custom`.
    Denied,
}
