//! `gatewatch checks`: an MCP server of decidable checks.

mod arguments;
mod cited_numbers;
mod map_verdict;
mod run_command;
mod validate;
mod verdict;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};

use self::arguments::Arguments;
use self::run_command::Programs;
use self::verdict::{Decision, Verdict};

/// Every tool's name, description and own parameters.
const TOOLS: &str = include_str!("tools.json");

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
    async fn decide(&self, tool: &str, arguments: Arguments) -> Option<Decision> {
        let check = match tool {
            "cited-numbers" => cited_numbers::check,
            "map-verdict" => map_verdict::check,
            "validate-gate" => validate::gate,
            "validate-workspace" => validate::workspace,
            "run-command" => return Some(self.programs.check(arguments).await),
            _ => return None,
        };
        let decided = tokio::task::spawn_blocking(move || check(arguments)).await;
        Some(decided.unwrap_or_else(|crash| Err(crash.to_string())))
    }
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
        let declared: Vec<Declaration> = serde_json::from_str(TOOLS).expect("tools.json is valid");
        Ok(ListToolsResult::with_all_items(
            declared.into_iter().map(Declaration::into_tool).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let decided = self.decide(
            &request.name,
            Arguments::new(request.arguments.unwrap_or_default()),
        );
        let result = match context.ct.run_until_cancelled(decided).await {
            Some(Some(Ok(verdict))) => CallToolResult::structured(verdict.into_json()),
            Some(Some(Err(undecided))) => {
                CallToolResult::error(vec![ContentBlock::text(undecided)])
            }
            Some(None) => {
                return Err(ErrorData::invalid_params(
                    format!("no tool `{}`", request.name),
                    None,
                ));
            }
            None => return Err(ErrorData::internal_error("cancelled", None)),
        };
        Ok(result.into())
    }
}

#[derive(serde::Deserialize)]
struct Declaration {
    name: String,
    description: String,
    read_only: bool,
    parameters: Map<String, Value>,
}

impl Declaration {
    fn into_tool(self) -> Tool {
        Tool::new(
            self.name,
            self.description,
            Arguments::schema(self.parameters),
        )
        .with_raw_output_schema(Arc::new(Verdict::schema()))
        .with_annotations(ToolAnnotations::new().read_only(self.read_only))
    }
}
