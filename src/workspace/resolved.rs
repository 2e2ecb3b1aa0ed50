//! A topology with everything that it refers to resolved, ready to run.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::{Diagnostic, SourceFile};
use crate::gate::{BindingMode, Schema, Trigger};
use crate::location::Location;
use crate::model::Script;
use crate::tools::{CommandSpec, ServerSpec, SideEffects};

#[derive(Debug)]
pub struct Topology {
    /// What selects it on the command line: `name`, or `name@version` where the bare name is another's.
    pub name: String,
    /// `metadata.version`.
    pub version: String,
    pub description: String,
    pub location: Location,
    pub input_schema: Option<Arc<Schema>>,
    pub root: Agent,
    /// The workspace's, then its own, with those that are switched off.
    pub bindings: Vec<Binding>,
    pub limits: Limits,
    /// `planning.scope_required` or `planning.two_phase`.
    pub scope_required: bool,
    /// `planning.synthesis_roles`: agents whose tasks wait for the rest of their plan.
    pub synthesis_roles: Vec<String>,
    pub synthesis: Option<Synthesis>,
    /// `governance.provider` is `agt` or `custom`, so IAM scopes are enforced.
    pub enforces_scopes: bool,
    pub script: Option<Arc<Script>>,
    /// Why it is not runnable here. Providers are not among them, because a run may override those.
    pub blockers: Vec<Diagnostic>,
    /// Every file that it was resolved from.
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
    /// Its archetype's description, for its coordinator to read.
    pub description: String,
    pub skills: Vec<Arc<Skill>>,
    /// A skill's id to the skills that must have succeeded before it.
    pub requires: IndexMap<String, Vec<String>>,
    /// `iam.base_scope`.
    pub scopes: Vec<String>,
    pub output_schema: Option<Arc<Schema>>,
    /// Siblings, with no cycle among them.
    pub depends_on: Vec<String>,
    pub children: Vec<Agent>,
}

impl Agent {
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
    /// Agent ids, or `None` for every agent.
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
    /// JSON Schemas, whichever form the file wrote them in.
    pub inputs: Option<Value>,
    pub outputs: Option<Arc<Value>>,
    pub timeout: Option<Duration>,
    /// `iam.required_scopes`.
    pub required_scopes: Vec<String>,
    pub implementation: Implementation,
    /// Of its prompt, else of its `implementation`.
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
    /// Not runnable here, for the reason given.
    Unsupported(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Consensus,
    Sequential,
}

/// What a tool's permission, its overrides, its declared effects and the governance provider come to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Allowed,
    NeedsApproval,
    /// `readonly`, with no declared effect: allowed if the server hints that it only reads.
    IfHintedRead,
    /// `readonly`, and declared to write. Under `agt` or `custom`, also where nothing is declared.
    Denied,
}
