//! Files to an immutable, resolved workspace and its diagnostics.
//!
//! `source` reads and parses a file, `format` and `artifact` check it on its own, `schemas` compiles
//! what it names, and `link` resolves the references between files.

mod artifact;
mod catalog;
mod diagnostic;
mod discover;
mod findings;
mod format;
mod link;
mod loader;
mod resolved;
mod samples;
mod schemas;
mod source;
mod summary;
mod tree;
mod validation;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;

pub use diagnostic::{Diagnostic, Severity};
pub use discover::moved_state_folder;
use indexmap::IndexMap;
pub use loader::Loader;
pub use resolved::{
    Access, Agent, Binding, Implementation, Limits, ModelSettings, Skill, Strategy, Synthesis,
    Topology,
};
pub use samples::{Canary, EvalCase, EvalSet, Expectation};
pub use schemas::load_schema;
pub use source::{SourceFile, parse_yaml};
pub use validation::Validation;
pub use watch::{Change, Watcher};

use crate::model::Providers;
use crate::suggest::did_you_mean;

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
    /// `server.auth` names a way of signing in.
    pub wants_sign_in: bool,
    /// Errors first, then warnings, then notes. Already redacted.
    pub diagnostics: Vec<Diagnostic>,
    /// Every value that must never be shown, provider keys included.
    pub secrets: Vec<String>,
}

#[derive(Debug)]
pub struct TopologyEntry {
    /// As `Topology::name`. A file that does not parse keeps its last known name, else its file's.
    pub name: String,
    /// Empty if the file states none.
    pub version: String,
    pub file: String,
    /// The topology, or the errors that block it.
    pub resolved: Result<Arc<Topology>, Vec<Diagnostic>>,
}

impl Workspace {
    /// The topology that `name` or `name@version` selects, or a message with the nearest name.
    pub fn topology(&self, name: &str) -> Result<&TopologyEntry, String> {
        let by_version =
            |entry: &&TopologyEntry| name.rsplit_once('@') == Some((&entry.name, &entry.version));
        let entries = || self.topologies.iter();
        entries()
            .find(|entry| entry.name == name)
            .or_else(|| entries().find(by_version))
            .ok_or_else(|| {
                let no_workspace = self
                    .errors_under(loader::WORKSPACE_FILE)
                    .next()
                    .filter(|_| self.topologies.is_empty());
                if let Some(error) = no_workspace {
                    return error.message.clone();
                }
                let by_file =
                    entries().find(|entry| artifact::stem(&entry.file) == artifact::stem(name));
                let unparsed = self
                    .errors_under("topologies/")
                    .find(|error| error.code == source::SYNTAX_ERROR);
                let help = match by_file {
                    Some(entry) => format!("{} is called `{}`", entry.file, entry.name),
                    None if let Some(error) = unparsed => {
                        format!("it may be in {}: {}", error.location, error.message)
                    }
                    None => did_you_mean(
                        name,
                        entries().map(|entry| &*entry.name),
                        "`gatewatch validate --tree` lists them",
                    ),
                };
                format!("unknown topology `{name}`: {help}")
            })
    }

    /// What every run should repeat, because it may not have the checks that were meant.
    pub fn run_warnings(&self) -> Vec<String> {
        let relevant = self
            .diagnostics
            .iter()
            .filter(|found| found.code == source::MISSING_ENVIRONMENT);
        relevant.map(|found| found.message.clone()).collect()
    }

    /// The errors in the files whose paths start so. An eval set or canary with an error is not in
    /// its list, so whoever runs `evals/` or `canaries/` asks here for what is missing.
    pub fn errors_under(&self, prefix: &str) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(move |found| found.is_error() && found.location.file.starts_with(prefix))
    }
}
