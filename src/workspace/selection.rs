//! Finds the topology that a user named, or explains why there is none.

use super::artifact::stem;
use super::loader::WORKSPACE_FILE;
use super::source::SYNTAX_ERROR;
use super::{Diagnostic, TopologyEntry, Workspace};
use crate::suggest::did_you_mean;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum UnknownTopology {
    /// The folder has no topology at all, and `workspace.yaml` has this error.
    #[error("{}", .0.full_message())]
    NoWorkspace(Box<Diagnostic>),
    #[error("unknown topology `{name}`: {file} is called `{actual}`")]
    NamedAfterFile {
        name: String,
        file: String,
        actual: String,
    },
    #[error(
        "unknown topology `{name}`: it may be in {}: {}",
        .error.location,
        .error.full_message()
    )]
    MayBeUnparsed {
        name: String,
        error: Box<Diagnostic>,
    },
    #[error("unknown topology `{name}`: {}", suggestion(.name, .known))]
    NoSuchName { name: String, known: Vec<String> },
}

fn suggestion(name: &str, known: &[String]) -> String {
    let known = known.iter().map(String::as_str);
    did_you_mean(name, known, "`gatewatch validate --tree` lists them")
}

impl Workspace {
    /// The topology that `name` or `name@version` selects.
    pub fn topology(&self, name: &str) -> Result<&TopologyEntry, UnknownTopology> {
        let has_version =
            |entry: &&TopologyEntry| name.rsplit_once('@') == Some((&entry.name, &entry.version));
        let entries = || self.topologies.iter();
        entries()
            .find(|entry| entry.name == name)
            .or_else(|| entries().find(has_version))
            .ok_or_else(|| self.why_unknown(name.to_owned()))
    }

    fn why_unknown(&self, name: String) -> UnknownTopology {
        if self.topologies.is_empty()
            && let Some(error) = self.errors_under(WORKSPACE_FILE).next()
        {
            return UnknownTopology::NoWorkspace(Box::new(error.clone()));
        }
        let entries = || self.topologies.iter();
        if let Some(entry) = entries().find(|entry| stem(&entry.file) == stem(&name)) {
            return UnknownTopology::NamedAfterFile {
                name,
                file: entry.file.clone(),
                actual: entry.name.clone(),
            };
        }
        let mut errors = self.errors_under("topologies/");
        if let Some(error) = errors.find(|error| error.code == SYNTAX_ERROR) {
            let error = Box::new(error.clone());
            return UnknownTopology::MayBeUnparsed { name, error };
        }
        let known = entries().map(|entry| entry.name.clone()).collect();
        UnknownTopology::NoSuchName { name, known }
    }
}
