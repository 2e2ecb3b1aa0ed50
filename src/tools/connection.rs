//! One live MCP session: its handshake, its tools and its calls.

use std::collections::HashSet;
use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indexmap::IndexMap;
use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation,
    PaginatedRequestParams, ProtocolVersion,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, NotificationContext, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::{ClientHandler, Peer, RoleClient, ServiceError};
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::log::Log;
use super::stdio::ChildServer;
use super::{ServerSpec, ToolInfo, ToolOutput, Transport, http, result};

/// Long enough for a launcher such as `npx` or `uvx` to fetch the server first.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const GOODBYE_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_TOOL_PAGES: usize = 1000;

type Session = RunningService<RoleClient, Client>;

pub(super) struct Connection {
    id: String,
    peer: Peer<RoleClient>,
    session: Mutex<Session>,
    child: Option<ChildServer>,
    tools: IndexMap<String, ToolInfo>,
    log: Log,
    broken: AtomicBool,
}

impl Connection {
    pub async fn open(spec: &ServerSpec) -> Result<Self, String> {
        let log = Log::default();
        let problem = match timeout(START_TIMEOUT, Self::start(spec, &log)).await {
            Ok(Ok(connection)) => return Ok(connection),
            Ok(Err(problem)) => problem,
            Err(_) => format!("it gave no answer in {START_TIMEOUT:?}"),
        };
        Err(log.explain(&format!(
            "MCP server `{}` did not start: {problem}",
            spec.id
        )))
    }

    async fn start(spec: &ServerSpec, log: &Log) -> Result<Self, String> {
        // `initialize` goes first: a server that has dropped it refuses at once, whereas an older
        // server may leave `server/discover` unanswered.
        let (mut session, mut child) =
            handshake(spec, log, ClientLifecycleMode::Initialize).await?;
        if let Err(ClientInitializeError::JsonRpcError(_)) = session {
            drop(child.take());
            let discover = ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::LATEST],
            };
            if let (Ok(newer), its_child) = handshake(spec, log, discover).await? {
                (session, child) = (Ok(newer), its_child);
            }
        }
        let session = match (session, &child) {
            (Ok(session), _) => session,
            (Err(ClientInitializeError::JsonRpcError(error)), _) => {
                return Err(error.message.into_owned());
            }
            (
                Err(
                    ClientInitializeError::ConnectionClosed(_)
                    | ClientInitializeError::TransportError { .. },
                ),
                Some(child),
            ) => return Err(format!("it {}", child.end().await)),
            (Err(ClientInitializeError::TransportError { error, .. }), None) => {
                return Err(causes(error));
            }
            (Err(error), _) => return Err(error.to_string()),
        };
        let tools = match list_tools(&session).await {
            Ok(tools) => tools,
            Err(error) => {
                return Err(format!(
                    "asked for its tools, it {}",
                    blame(error, child.as_ref()).await
                ));
            }
        };
        Ok(Self {
            id: spec.id.clone(),
            peer: session.peer().clone(),
            session: Mutex::new(session),
            child,
            tools,
            log: log.clone(),
            broken: AtomicBool::new(false),
        })
    }

    /// False once the server has died or hung.
    pub fn is_usable(&self) -> bool {
        !self.broken.load(Ordering::Relaxed)
            && !self.peer.is_transport_closed()
            && !self.child.as_ref().is_some_and(ChildServer::has_ended)
    }

    pub fn describe(&self, tool: &str) -> Result<ToolInfo, String> {
        self.tools.get(tool).cloned().ok_or_else(|| {
            let mut names: Vec<_> = self.tools.keys().map(String::as_str).collect();
            names.sort_by_cached_key(|name| strsim::damerau_levenshtein(name, tool));
            let offered = match names.len() {
                0 => "it offers none".to_owned(),
                1..=5 => format!("it offers `{}`", names.join("`, `")),
                _ => format!("the nearest are `{}`", names[..5].join("`, `")),
            };
            format!("MCP server `{}` has no tool `{tool}`; {offered}", self.id)
        })
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        limit: Duration,
    ) -> ToolOutput {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let answer = match timeout(limit, self.peer.call_tool(request)).await {
            Ok(Ok(result)) => result::text_of(result),
            Ok(Err(ServiceError::McpError(error))) => Err(format!(
                "MCP server `{}` refused the call to `{tool}`: {}",
                self.id, error.message
            )),
            Ok(Err(error)) => Err(self.give_up(&blame(error, self.child.as_ref()).await, tool)),
            Err(_) => Err(self.give_up(&format!("timed out after {limit:?}"), tool)),
        };
        match answer {
            Ok(text) => ToolOutput {
                text,
                error: None,
                log: self.log.take_new(),
            },
            Err(error) => ToolOutput::failed(error, self.log.take_new()),
        }
    }

    fn give_up(&self, problem: &str, tool: &str) -> String {
        self.broken.store(true, Ordering::Relaxed);
        self.log.explain(&format!(
            "during `{tool}`, MCP server `{}` {problem}",
            self.id
        ))
    }

    /// Ends the session, which closes a child's input, and waits for the child to go.
    pub async fn close(&self) {
        let goodbye = async {
            self.session
                .lock()
                .await
                .close_with_timeout(GOODBYE_TIMEOUT)
                .await
        };
        let exit = async {
            if let Some(child) = &self.child {
                child.end().await;
            }
        };
        let _ = tokio::join!(goodbye, exit);
    }
}

async fn handshake(
    spec: &ServerSpec,
    log: &Log,
    lifecycle: ClientLifecycleMode,
) -> Result<(Result<Session, ClientInitializeError>, Option<ChildServer>), String> {
    let client = Client { log: log.clone() };
    Ok(match &spec.transport {
        Transport::Stdio(program) => {
            let (child, transport) = ChildServer::start(program, log.clone())?;
            (
                serve_client_with_lifecycle(client, transport, lifecycle).await,
                Some(child),
            )
        }
        Transport::Http { endpoint, headers } => {
            let transport = http::transport(endpoint, headers)?;
            (
                serve_client_with_lifecycle(client, transport, lifecycle).await,
                None,
            )
        }
    })
}

async fn list_tools(peer: &Peer<RoleClient>) -> Result<IndexMap<String, ToolInfo>, ServiceError> {
    let mut tools = IndexMap::new();
    let mut seen_cursors = HashSet::new();
    let mut cursor = None;
    for _ in 0..MAX_TOOL_PAGES {
        let page = peer
            .list_tools(Some(PaginatedRequestParams::default().with_cursor(cursor)))
            .await?;
        for tool in page.tools {
            let info = ToolInfo {
                input_schema: tool.schema_as_json_value(),
                description: tool.description.unwrap_or_default().into_owned(),
                read_only_hint: tool
                    .annotations
                    .is_some_and(|hints| hints.read_only_hint == Some(true)),
            };
            tools.insert(tool.name.into_owned(), info);
        }
        cursor = page
            .next_cursor
            .filter(|next| !next.is_empty() && seen_cursors.insert(next.clone()));
        if cursor.is_none() {
            break;
        }
    }
    Ok(tools)
}

/// What the server did, as the end of a sentence about it.
async fn blame(error: ServiceError, child: Option<&ChildServer>) -> String {
    match (error, child) {
        (ServiceError::TransportClosed | ServiceError::TransportSend(_), Some(child)) => {
            child.end().await
        }
        (ServiceError::TransportClosed, None) => "closed the connection".to_owned(),
        (ServiceError::TransportSend(error), None) => format!("failed: {}", causes(error)),
        (error, _) => format!("gave an unusable reply: {error}"),
    }
}

/// A transport error without rmcp's type names, and with the cause that reqwest keeps out of its message.
fn causes(error: DynamicTransportError) -> String {
    match error.error.downcast_ref() {
        Some(StreamableHttpError::<reqwest::Error>::Client(request)) => {
            let root = std::iter::successors(request.source(), |&cause| cause.source()).last();
            root.map_or_else(|| request.to_string(), |root| format!("{request}: {root}"))
        }
        _ => error.error.to_string(),
    }
}

struct Client {
    log: Log,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let gatewatch = Implementation::new("gatewatch", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), gatewatch)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    #[allow(
        deprecated,
        reason = "over HTTP, these notifications are the only log that a server has"
    )]
    async fn on_logging_message(
        &self,
        message: rmcp::model::LoggingMessageNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        match message.data {
            Value::String(line) => self.log.write_line(&line),
            other => self.log.write_line(&other.to_string()),
        }
    }
}
