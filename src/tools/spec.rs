//! How to reach an MCP server or run a command, as the workspace resolved it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServerSpec {
    pub id: String,
    pub transport: Transport,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Transport {
    Stdio(Program),
    Http {
        endpoint: String,
        headers: BTreeMap<String, String>,
    },
}

/// A child process. It is run without a shell.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Program {
    /// The program and its arguments. A first word of `gatewatch` means the running executable.
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    /// The variables that are added to a minimal environment.
    pub env: BTreeMap<String, String>,
}

impl Program {
    /// The first word of `argv`.
    pub fn name(&self) -> &str {
        self.argv.first().map_or("", String::as_str)
    }
}

/// One entry of a command pack. Its `argv` may hold `{name}` placeholders.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommandSpec {
    pub program: Program,
    pub timeout: Duration,
    pub max_output_bytes: usize,
    pub parse: OutputParse,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OutputParse {
    #[default]
    Text,
    Json,
    Lines,
}

/// What a tool is said to do to the world.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SideEffects {
    /// The workspace declares `effects: read`.
    Read,
    /// The workspace declares `effects: write`.
    Write,
    /// The workspace declares nothing, and the tool's server hints that it only reads.
    HintedRead,
    Undeclared,
}

impl SideEffects {
    pub fn may_write(self) -> bool {
        matches!(self, Self::Write | Self::Undeclared)
    }
}
