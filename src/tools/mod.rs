//! MCP clients and commands.

mod spec;

use std::time::Duration;

use serde_json::{Map, Value};
pub use spec::{CommandSpec, OutputParse, Program, ServerSpec, Transport};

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
    /// The result, or a command's standard output, whatever its exit code.
    pub text: String,
    /// Why the call failed, if it did: `isError`, a non-zero exit, a crash or a timeout.
    pub error: Option<String>,
    /// What the server or command logged meanwhile.
    pub log: String,
}

/// The MCP servers of one workspace, each started on first use. Dropping it ends them.
#[derive(Default)]
pub struct Servers {}

impl Servers {
    pub async fn describe(&self, _server: &ServerSpec, _tool: &str) -> Result<ToolInfo, String> {
        unimplemented!()
    }

    pub async fn call(
        &self,
        _server: &ServerSpec,
        _tool: &str,
        _arguments: Map<String, Value>,
        _timeout: Duration,
    ) -> ToolOutput {
        unimplemented!()
    }

    /// Ends every server, letting each exit by itself first.
    pub async fn shutdown(&self) {}
}

impl CommandSpec {
    /// The names of the `{name}` placeholders in `argv`.
    pub fn placeholders(&self) -> Vec<&str> {
        unimplemented!()
    }

    /// Runs the command with `stdin` as its input. Dropping the future ends its process group.
    pub async fn run(&self, _arguments: &Map<String, Value>, _stdin: &str) -> ToolOutput {
        unimplemented!()
    }
}
