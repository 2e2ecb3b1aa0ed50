//! Turns a folder of files into an immutable, resolved workspace and its diagnostics.
//!
//! The `Loader` drives the steps. `discover` lists the files, `source` reads and parses each one,
//! and `artifact` checks it on its own against the tables in `format`. `schemas` compiles the JSON
//! Schemas that `paths` lead to. `link` then follows the references between files through the
//! `catalog`, and builds the types in `resolved` and `samples`. Each step keeps its `findings`
//! with the files that it read, so the next load redoes only what those files changed. `watch`
//! starts that load when a save has settled. `validation` and `tree` print the result.
//! `git` says when a checkout is under way, and `check_files` finds the scripts behind a check.
//! `exposure` lists what running it could start and send.

mod arrange;
mod artifact;
mod catalog;
mod check_files;
mod data;
mod diagnostic;
mod discover;
mod exposure;
mod findings;
mod format;
mod git;
mod idle;
mod link;
mod loader;
mod paths;
mod resolved;
mod samples;
mod schemas;
mod selection;
mod source;
mod tree;
mod validation;
pub mod watch;

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

pub use check_files::{CheckEdited, CheckFiles};
pub use data::{DataError, read_data_file};
pub use diagnostic::{Diagnostic, Severity};
pub use discover::moved_state_folder;
pub use exposure::{Exposure, Recipient, Surroundings};
pub use git::{Checkouts, IndexStamps};
pub use loader::Loader;
pub use resolved::{
    Access, Agent, Binding, Implementation, Limits, ModelSettings, Skill, Strategy, Synthesis,
    Topology,
};
pub use samples::{Canary, CanarySource, EvalCase, EvalSet, Expectation};
pub use schemas::load_schema;
pub use selection::UnknownTopology;
pub use source::{FileStamp, SourceFile, parse_yaml};
pub use validation::Validation;
pub use watch::{Change, Watcher};

use crate::model::Providers;

#[derive(Debug)]
pub struct Workspace {
    /// The folder's absolute path, with symlinks resolved.
    pub root: PathBuf,
    pub name: String,
    /// Every topology in the order of its file, even one with errors.
    pub topologies: Vec<TopologyEntry>,
    pub skills: IndexMap<String, Arc<Skill>>,
    pub providers: Arc<Providers>,
    pub evals: Vec<Arc<EvalSet>>,
    pub canaries: Vec<Arc<Canary>>,
    /// Whether `server.auth` names a way of signing in.
    pub wants_sign_in: bool,
    /// Errors come first, then warnings, then notes. All are redacted.
    pub diagnostics: Vec<Diagnostic>,
    /// Every value that must never be shown, provider keys included.
    pub secrets: Vec<String>,
    binding_faults: Vec<idle::BindingFault>,
    variables: Vec<source::Variable>,
}

#[derive(Debug)]
pub struct TopologyEntry {
    /// The same as `Topology::name`. If the file does not parse, this is the last name that it was
    /// known to have, or else the name of the file.
    pub name: String,
    /// `metadata.version`, or empty if the file states none.
    pub version: String,
    pub file: String,
    /// The topology, or the errors that block it.
    pub resolved: Result<Arc<Topology>, Vec<Diagnostic>>,
}

impl Workspace {
    fn resolved_topologies(&self) -> impl Iterator<Item = &Arc<Topology>> {
        self.topologies
            .iter()
            .filter_map(|entry| entry.resolved.as_ref().ok())
    }

    /// The warnings that every run repeats, because the run may lack checks that were meant.
    pub fn run_warnings(&self) -> Vec<String> {
        let relevant = self
            .diagnostics
            .iter()
            .filter(|found| found.code == source::MISSING_ENVIRONMENT);
        relevant.map(|found| found.message.clone()).collect()
    }

    /// The errors in the files whose paths start with `prefix`. An eval set or canary with an error
    /// is left out of its list, so whoever runs them asks here for what is missing.
    pub fn errors_under(&self, prefix: &str) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(move |found| found.is_error() && found.location.file.starts_with(prefix))
    }
}
