//! Files to an immutable, resolved workspace and its diagnostics.

mod resolved;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
pub use resolved::{
    Access, Agent, Binding, Implementation, Limits, ModelSettings, Skill, Strategy, Synthesis, Topology,
};

use crate::gate::Trigger;
use crate::location::Location;
use crate::model::Providers;

#[derive(Debug)]
pub struct Workspace {
    /// Absolute, with symlinks resolved.
    pub root: PathBuf,
    pub name: String,
    /// In file order, those with errors included.
    pub topologies: Vec<TopologyEntry>,
    pub skills: IndexMap<String, Arc<Skill>>,
    pub providers: Arc<Providers>,
    pub evals: Vec<Arc<EvalSet>>,
    pub canaries: Vec<Arc<Canary>>,
    /// Errors first, then warnings, then notes. Already redacted.
    pub diagnostics: Vec<Diagnostic>,
    /// Every value that must never be shown, provider keys included.
    pub secrets: Vec<String>,
}

#[derive(Debug)]
pub struct TopologyEntry {
    /// As `Topology::name`. A file that does not parse keeps its last known name, else its file's.
    pub name: String,
    pub file: String,
    /// The topology, or the errors that block it.
    pub resolved: Result<Arc<Topology>, Vec<Diagnostic>>,
}

impl Workspace {
    /// The topology that `name` or `name@version` selects, or a message with the nearest name.
    pub fn topology(&self, _name: &str) -> Result<&TopologyEntry, String> {
        unimplemented!()
    }
}

/// Loads a workspace again and again, parsing and compiling only what changed.
pub struct Loader {}

impl Loader {
    pub fn new(_root: &Path) -> Self {
        Self {}
    }

    /// Never fails: whatever is wrong is among the diagnostics.
    pub fn load(&mut self) -> Workspace {
        unimplemented!()
    }
}

/// What the watcher saw after a save had settled.
pub enum Change {
    /// A file that the workspace is resolved from says something else now.
    Reloaded(Arc<Workspace>),
    /// Only another file changed, such as a validator's source, so MCP servers are out of date.
    OtherFile,
    /// Something that the user should know, such as why it fell back to polling.
    Notice(String),
}

/// Watches a workspace on a thread of its own until it is dropped.
pub struct Watcher {}

impl Watcher {
    /// Takes over a loader that has loaded once. No save since that load is missed.
    pub fn start(_loader: Loader, _on_change: impl FnMut(Change) + Send + 'static) -> Self {
        Self {}
    }
}

#[derive(Debug)]
pub struct SourceFile {
    /// As `Location::file`.
    pub path: String,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    pub location: Location,
    pub pointer: String,
    pub suggestion: Option<String>,
    /// The text of `location`'s line; empty where there is none.
    pub source_line: String,
    /// How many characters to underline from `location`'s column.
    pub width: usize,
}

impl Diagnostic {
    /// Compiler-style, with control characters made visible.
    pub fn render(&self, _colour: bool) -> String {
        unimplemented!()
    }
}

#[derive(Debug)]
pub struct EvalSet {
    pub id: String,
    pub target: String,
    pub cases: Vec<EvalCase>,
    pub location: Location,
}

#[derive(Debug)]
pub struct EvalCase {
    pub id: String,
    pub input: String,
    pub expect: Expectation,
}

#[derive(Debug, Default)]
pub struct Expectation {
    /// One of the run statuses; `passed` unless given.
    pub status: String,
    pub contains: Vec<String>,
    pub not_contains: Vec<String>,
    pub regex: Option<regex::Regex>,
    pub equals: Option<String>,
    pub not_empty: bool,
    pub used_skills: Vec<String>,
    pub judge: Option<Arc<Skill>>,
    pub rubric: Option<String>,
    pub min_confidence: Option<f64>,
}

#[derive(Debug)]
pub struct Canary {
    pub topology: String,
    pub skill: String,
    pub content: String,
    pub request: Option<String>,
    pub agent: Option<String>,
    pub trigger: Option<Trigger>,
    pub expect_pass: bool,
    pub location: Location,
}
