//! The open workspace, with what the inspector remembers of it between saves.

use std::collections::HashMap;
use std::sync::Arc;

use crate::engine::snapshot;
use crate::run::{Event, EventKind, Header, ModelSwap, Overrides, Run};
use crate::session::{RunRequest, Session};
use crate::workspace::{Topology, TopologyEntry, Workspace};

pub struct Project {
    pub session: Arc<Session>,
    pub workspace: Arc<Workspace>,
    /// Whether this is the demo's copy, which the user must be told where to find.
    pub is_demo: bool,
    /// Each topology as it last resolved. It stays on screen while its files are broken.
    last_good: HashMap<String, Arc<Topology>>,
    pub chosen_model: Option<ChosenModel>,
    /// Whether the user has picked anything, be it only the models as they are declared.
    has_picked: bool,
}

/// The model that the user chose in place of the declared ones.
pub struct ChosenModel {
    pub provider: String,
    /// An empty name leaves each agent its own.
    pub name: String,
}

impl Project {
    pub fn new(session: Arc<Session>, is_demo: bool) -> Self {
        let workspace = session.workspace();
        let mut project = Self {
            session,
            workspace: workspace.clone(),
            is_demo,
            last_good: HashMap::new(),
            chosen_model: None,
            has_picked: false,
        };
        project.reload(workspace);
        project
    }

    /// Takes a new resolution, and says whether any output schema differs in it.
    pub fn reload(&mut self, workspace: Arc<Workspace>) -> bool {
        let mut differs = false;
        for entry in &workspace.topologies {
            let Ok(topology) = &entry.resolved else {
                continue;
            };
            let earlier = self
                .last_good
                .insert(topology.name.clone(), topology.clone());
            differs = differs || earlier.is_none_or(|earlier| schemas_differ(&earlier, topology));
        }
        self.workspace = workspace;
        differs
    }

    pub fn topology(&self, name: &str) -> Option<&Arc<Topology>> {
        self.last_good.get(name)
    }

    /// The topology to open on: the first that resolves, or else the first of all.
    pub fn first_topology(&self) -> &str {
        let all = &self.workspace.topologies;
        all.iter()
            .find(|entry| entry.resolved.is_ok())
            .or(all.first())
            .map_or("", |entry| &entry.name)
    }

    /// Whether the topology resolved once, and no longer does.
    pub fn is_stale(&self, name: &str) -> bool {
        let resolves = |entry: &TopologyEntry| entry.name == name && entry.resolved.is_ok();
        self.last_good.contains_key(name) && !self.workspace.topologies.iter().any(resolves)
    }

    pub fn error_count(&self) -> usize {
        self.workspace
            .diagnostics
            .partition_point(|problem| problem.is_error())
    }

    pub fn choose_model(&mut self, provider: String, name: &str) {
        let name = name.to_owned();
        self.chosen_model = Some(ChosenModel { provider, name });
        self.has_picked = true;
    }

    pub fn choose_declared_models(&mut self) {
        self.chosen_model = None;
        self.has_picked = true;
    }

    /// A request that repeats a run keeps that run's models, until the user picks others.
    pub fn set_models(&self, request: &mut RunRequest) {
        if self.has_picked {
            request.overrides.chosen = ModelSwap::default();
        }
        request.override_models(self.overrides());
    }

    pub fn overrides(&self) -> Overrides {
        let Some(ChosenModel { provider, name }) = &self.chosen_model else {
            return Overrides::new(None, None);
        };
        let name = (!name.is_empty()).then(|| name.clone());
        Overrides::new(Some(provider.clone()), name)
    }

    /// A run that has not started: the topology as it last resolved, redacted as a run's would be.
    pub fn unstarted_run(&self, name: &str) -> Run {
        let snapshot = self
            .topology(name)
            .map(|topology| snapshot(topology, &self.overrides()))
            .unwrap_or_default();
        let mut kind = EventKind::RunStarted(Box::new(Header {
            topology: name.to_owned(),
            snapshot,
            ..Header::default()
        }));
        kind.redact(&self.session.redactor());
        Run::from_iter([Event { kind, at_us: 0 }])
    }
}

fn schemas_differ(old: &Arc<Topology>, new: &Arc<Topology>) -> bool {
    !Arc::ptr_eq(old, new) && schema_hashes(old) != schema_hashes(new)
}

/// Each agent's id, with the hash of its output schema if it has one.
fn schema_hashes(topology: &Topology) -> Vec<(&str, Option<&str>)> {
    let mut hashes = Vec::new();
    for agent in topology.root.walk() {
        let hash = agent.output_schema.as_ref().map(|schema| schema.hash());
        hashes.push((agent.id.as_str(), hash));
    }
    hashes
}
