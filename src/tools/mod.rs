//! MCP clients and commands.

mod command;
mod connection;
mod http;
mod log;
mod process;
mod result;
mod servers;
mod spec;
mod stdio;

use serde_json::Value;

pub use self::command::Exited;
pub use self::servers::Servers;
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
    fn failed(error: String, log: String) -> Self {
        Self {
            text: String::new(),
            error: Some(error),
            log,
        }
    }
}
