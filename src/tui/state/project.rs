//! The open workspace and its history.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::engine::Overrides;
use crate::eval::{CaseResult, Recheck};
use crate::gate::Trigger;
use crate::redact::Redactor;
use crate::session::Session;
use crate::store::RunRow;
use crate::tui::text::{Scroll, Styled};
use crate::workspace::{EvalSet, Topology, Workspace};

pub struct Project {
    pub session: Arc<Session>,
    pub workspace: Arc<Workspace>,
    /// It is the demo's copy, which the user must be told where to find.
    pub is_demo: bool,
    /// Each topology as it last resolved. It stays on screen while its files are broken.
    last_good: HashMap<String, Arc<Topology>>,
    /// The provider and model that the user chose in place of the declared ones.
    pub model: Option<(String, String)>,
    pub rerun_on_save: bool,
    /// None until the history has first been read.
    pub runs: Option<Vec<RunRow>>,
    pub filter: String,
    /// When the newest run that has been listed started. A later one has just arrived.
    pub newest_seen_ms: i64,
    /// What today's schemas break and mend, and how many of those the user has walked through.
    pub recheck: Option<(Recheck, usize)>,
    /// Topology, skill and trigger of each binding that has been seen to catch a canary.
    pub proven: HashSet<(String, String, Trigger)>,
    /// Set while the canaries are being tried.
    pub proving: Option<CancellationToken>,
    pub eval: Option<EvalGrid>,
}

impl Project {
    pub fn new(session: Arc<Session>, is_demo: bool) -> Self {
        let workspace = session.workspace();
        let mut project = Self {
            session,
            workspace: workspace.clone(),
            is_demo,
            last_good: HashMap::new(),
            model: None,
            rerun_on_save: false,
            runs: None,
            filter: String::new(),
            newest_seen_ms: jiff::Timestamp::now().as_millisecond(),
            proving: None,
            recheck: None,
            proven: HashSet::new(),
            eval: None,
        };
        project.reload(workspace);
        project
    }

    /// Takes a new resolution, and says whether any output schema differs in it.
    pub fn reload(&mut self, workspace: Arc<Workspace>) -> bool {
        let schemas = |topology: &Topology| -> Vec<(String, Option<String>)> {
            let hashed = |agent: &crate::workspace::Agent| {
                (
                    agent.id.clone(),
                    agent
                        .output_schema
                        .as_ref()
                        .map(|schema| schema.hash().to_owned()),
                )
            };
            topology.root.walk().into_iter().map(hashed).collect()
        };
        let mut differs = false;
        for topology in workspace
            .topologies
            .iter()
            .filter_map(|entry| entry.resolved.as_ref().ok())
        {
            let earlier = self
                .last_good
                .insert(topology.name.clone(), topology.clone());
            differs = differs
                || earlier.is_none_or(|earlier| {
                    !Arc::ptr_eq(&earlier, topology) && schemas(&earlier) != schemas(topology)
                });
        }
        self.workspace = workspace;
        differs
    }

    pub fn topology(&self, name: &str) -> Option<&Arc<Topology>> {
        self.last_good.get(name)
    }

    pub fn first_topology(&self) -> &str {
        let all = &self.workspace.topologies;
        all.iter()
            .find(|entry| entry.resolved.is_ok())
            .or(all.first())
            .map_or("", |entry| &entry.name)
    }

    /// Its files no longer resolve.
    pub fn is_stale(&self, name: &str) -> bool {
        self.last_good.contains_key(name)
            && !self
                .workspace
                .topologies
                .iter()
                .any(|entry| entry.name == name && entry.resolved.is_ok())
    }

    pub fn error_count(&self) -> usize {
        self.workspace
            .diagnostics
            .partition_point(|problem| problem.is_error())
    }

    pub fn overrides(&self) -> Overrides {
        let (provider, model) = self.model.clone().unzip();
        Overrides::new(provider, model.filter(|name| !name.is_empty()))
    }

    pub fn runs(&self) -> &[RunRow] {
        self.runs.as_deref().unwrap_or_default()
    }
}

pub struct EvalGrid {
    pub set: Arc<EvalSet>,
    /// Each case's input, redacted.
    pub inputs: Vec<String>,
    /// One for each case, once it has ended.
    pub results: Vec<Option<CaseResult>>,
    pub selected: usize,
    pub top_row: usize,
    /// Set while the cases run.
    pub cancel: Option<CancellationToken>,
    /// A file has been saved since its cases started.
    pub is_outdated: bool,
    pub report: Option<Rc<Styled>>,
    pub scroll: Scroll,
}

impl EvalGrid {
    pub fn new(set: Arc<EvalSet>, redactor: &Redactor, cancel: CancellationToken) -> Self {
        Self {
            inputs: set
                .cases
                .iter()
                .map(|case| redactor.text(&case.input).into_owned())
                .collect(),
            results: vec![None; set.cases.len()],
            set,
            selected: 0,
            top_row: 0,
            cancel: Some(cancel),
            is_outdated: false,
            report: None,
            scroll: Scroll::Home,
        }
    }

    pub fn is_running(&self) -> bool {
        self.cancel.is_some()
    }

    pub fn record(&mut self, result: CaseResult) {
        if let Some(case) = self
            .set
            .cases
            .iter()
            .position(|case| case.id == result.case)
        {
            self.results[case] = Some(result);
        }
    }
}
