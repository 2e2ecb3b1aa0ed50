//! Finding the eval set that a user names.

use std::path::Path;
use std::sync::Arc;

use crate::suggest::did_you_mean;
use crate::workspace::{Diagnostic, EvalSet, Workspace};

#[derive(Debug, thiserror::Error)]
pub enum FindSetError {
    #[error("`{name}` could be {one} or {another}: give its path")]
    Ambiguous {
        name: String,
        one: String,
        another: String,
    },
    #[error("unknown eval set `{name}`: {help}")]
    Unknown { name: String, help: String },
    /// The set may be in a file that has errors.
    #[error("no eval set `{name}` could be loaded:{}", listed(errors))]
    Broken {
        name: String,
        errors: Vec<Diagnostic>,
    },
}

fn listed(errors: &[Diagnostic]) -> String {
    errors.iter().map(|error| format!("\n  {error}")).collect()
}

/// The set whose id is `name`, or else the one whose file it names.
pub fn eval_set(workspace: &Workspace, name: &str) -> Result<Arc<EvalSet>, FindSetError> {
    let sets = &workspace.evals;
    let mut found: Vec<_> = sets.iter().filter(|set| set.id == name).collect();
    if found.is_empty() {
        found = sets.iter().filter(|set| names_file(name, set)).collect();
    }
    match found[..] {
        [] => Err(not_found(workspace, name.to_owned())),
        [set] => Ok(set.clone()),
        [one, another, ..] => Err(FindSetError::Ambiguous {
            name: name.to_owned(),
            one: one.location.file.to_string(),
            another: another.location.file.to_string(),
        }),
    }
}

fn names_file(name: &str, set: &EvalSet) -> bool {
    let file = Path::new(&set.location.file);
    Path::new(name).ends_with(file)
        || file.ends_with(name)
        || file.with_extension("").ends_with(name)
}

fn not_found(workspace: &Workspace, name: String) -> FindSetError {
    let errors: Vec<Diagnostic> = workspace
        .errors_under("evals/")
        .chain(workspace.errors_under("workspace.yaml"))
        .cloned()
        .collect();
    if !errors.is_empty() {
        return FindSetError::Broken { name, errors };
    }
    let ids = workspace.evals.iter().map(|set| &*set.id);
    let help = did_you_mean(&name, ids, "eval sets are the files in evals/");
    FindSetError::Unknown { name, help }
}
