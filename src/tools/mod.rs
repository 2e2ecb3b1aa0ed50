//! Calls tools: those of MCP servers, and commands.
//!
//! The workspace describes a server or a command with the types in `spec`. [`Servers`] starts each
//! MCP server on first use and keeps one `connection` to it, over `stdio` or `http`. `command` runs
//! a program once, to its end. Every child is a `process` that cannot outlive gatewatch, and what
//! it writes beside its result goes to a bounded `log`. Either kind of call ends in a
//! [`ToolOutput`], so that a failure is recorded as a result is. `named_files` finds the files that
//! a command line names, with the help of `shell`, and `footprint` those that they lead to.

mod command;
mod connection;
mod error;
mod footprint;
mod http;
mod log;
mod named_files;
mod process;
mod result;
mod rounds;
mod servers;
mod shell;
mod spec;
mod stdio;

use serde_json::Value;

pub use self::command::Exited;
pub use self::error::{CommandError, ServerError, SpawnError, StartError, ToolError, UnmetNeed};
pub use self::footprint::{Footprint, is_source, real_folder};
pub use self::named_files::{FileRole, NamedFile, file_state, has_ending};
pub use self::servers::Servers;
pub use self::shell::needs_shell;
pub use self::spec::{CommandSpec, OutputParse, Program, ServerSpec, SideEffects, Transport};

/// The largest message that an MCP server may send.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// How much of the end of its log is kept for one call.
pub const MAX_LOG_BYTES: usize = 64 << 10;

/// A tool as its server declares it.
#[derive(Debug, Clone)]
pub struct ToolInfo {
    pub description: String,
    pub input_schema: Value,
    pub read_only_hint: bool,
}

/// How a tool call or a command ended.
#[derive(Debug, Clone, Default)]
pub struct ToolOutput {
    /// The result, or a command's standard output, whatever its exit code. It is empty after
    /// `isError`, a crash, a timeout or too much output, so that half a verdict never counts.
    pub text: String,
    /// Why the call failed, if it did: `isError`, a non-zero exit, a crash or a timeout.
    pub error: Option<String>,
    /// What the server or command logged meanwhile.
    pub log: String,
}

impl ToolOutput {
    fn new(result: Result<String, ToolError>, log: String) -> Self {
        let (text, error) = match result {
            Ok(text) => (text, None),
            Err(error) => (String::new(), Some(error.to_string())),
        };
        Self { text, error, log }
    }
}
