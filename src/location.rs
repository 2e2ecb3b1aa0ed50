//! Places in workspace files.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A place in a workspace file. Lines and columns count characters, from 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Relative to the workspace root, with `/` between its parts.
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A location with its line of source, which stays readable after the file has changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    #[serde(flatten)]
    pub location: Location,
    pub text: String,
}
