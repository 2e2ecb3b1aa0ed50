//! `gatewatch checks`: an MCP server of checks that need no model.
//!
//! `tools.json` declares the tools, and this file hands each call to the module that decides it:
//! `cited_numbers`, `map_verdict`, `run_command`, `sourced` or `validate`. A check takes
//! `arguments`, among them the sources that it is `given`, and gives a `verdict`. One that cannot
//! decide gives an `error`, which the client gets as a failed call.
//! `look_up` is the one tool that is no check: it gives an agent lines of a data file.

mod arguments;
mod cited_numbers;
mod error;
mod given;
mod look_up;
mod map_verdict;
mod run_command;
mod sourced;
mod validate;
mod verdict;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations, object,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value, json};

use self::arguments::Arguments;
use self::error::CheckError;
use self::run_command::Programs;
use self::verdict::{Decision, ToolVerdict};

/// Every tool's name, description and own parameters.
const TOOLS: &str = include_str!("tools.json");
pub(crate) const LOOK_UP: &str = "look-up";

/// Serves over standard input and output until the client leaves.
/// `programs` are the `NAME=COMMAND` entries that `run-command` may run.
pub async fn serve(programs: &[String]) -> anyhow::Result<()> {
    let checks = Checks {
        programs: Programs::parse(programs)?,
    };
    checks
        .serve(rmcp::transport::stdio())
        .await?
        .waiting()
        .await?;
    Ok(())
}

struct Checks {
    programs: Programs,
}

impl Checks {
    /// Calls the tool named `tool`, if there is one.
    async fn call(
        &self,
        tool: &str,
        arguments: Arguments,
    ) -> Option<Result<CallToolResult, CheckError>> {
        if tool == LOOK_UP {
            let lines = off_thread(look_up::lines, arguments).await;
            return Some(lines.map(|text| CallToolResult::success(vec![ContentBlock::text(text)])));
        }
        let decision = self.decide(tool, arguments).await?;
        Some(decision.map(|verdict| CallToolResult::structured(verdict.into_json())))
    }

    /// Runs the check named `tool`, if there is one.
    async fn decide(&self, tool: &str, arguments: Arguments) -> Option<Decision> {
        let check = match tool {
            "cited-numbers" => cited_numbers::check,
            "map-verdict" => map_verdict::check,
            "sourced" => sourced::check,
            "validate-gate" => validate::gate,
            "validate-workspace" => validate::workspace,
            "run-command" => return Some(self.programs.check(arguments).await),
            _ => return None,
        };
        Some(off_thread(check, arguments).await)
    }
}

async fn off_thread<T: Send + 'static>(
    tool: fn(Arguments) -> Result<T, CheckError>,
    arguments: Arguments,
) -> Result<T, CheckError> {
    let ended = tokio::task::spawn_blocking(move || tool(arguments)).await;
    ended.unwrap_or_else(|crash| Err(crash.into()))
}

impl ServerHandler for Checks {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build()).with_server_info(
            Implementation::new("gatewatch-checks", env!("CARGO_PKG_VERSION")),
        )
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let declared: Vec<ToolDeclaration> =
            serde_json::from_str(TOOLS).expect("tools.json is valid");
        Ok(ListToolsResult::with_all_items(
            declared
                .into_iter()
                .map(ToolDeclaration::into_tool)
                .collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let called = self.call(
            &request.name,
            Arguments::new(request.arguments.unwrap_or_default()),
        );
        let Some(outcome) = context.ct.run_until_cancelled(called).await else {
            return Err(ErrorData::internal_error("cancelled", None));
        };
        let result = match outcome {
            Some(Ok(result)) => result,
            Some(Err(error)) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
            None => {
                let message = format!("no tool `{}`", request.name);
                return Err(ErrorData::invalid_params(message, None));
            }
        };
        Ok(result.into())
    }
}

#[derive(serde::Deserialize)]
struct ToolDeclaration {
    name: String,
    description: String,
    read_only: bool,
    parameters: Map<String, Value>,
}

impl ToolDeclaration {
    fn into_tool(self) -> Tool {
        let tool = if self.name == LOOK_UP {
            let schema = json!({
                "type": "object",
                "required": ["file"],
                "properties": self.parameters,
            });
            Tool::new(self.name, self.description, object(schema))
        } else {
            let schema = Arguments::schema(self.parameters);
            Tool::new(self.name, self.description, schema)
                .with_raw_output_schema(Arc::new(ToolVerdict::schema()))
        };
        tool.with_annotations(ToolAnnotations::new().read_only(self.read_only))
    }
}
