//! One live MCP session: its handshake, its tools and its calls.

use std::collections::HashSet;
use std::error::Error;
use std::sync::Arc;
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

use super::log::Log;
use super::stdio::ChildServer;
use super::{
    ServerError, ServerSpec, StartError, ToolError, ToolInfo, ToolOutput, Transport, http, result,
    rounds,
};
use crate::timer::within;

/// Long enough for a launcher such as `npx` or `uvx` to fetch the server first.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const GOODBYE_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_TOOL_PAGES: usize = 1000;

type McpSession = RunningService<RoleClient, LoggingClient>;

pub(super) struct Connection {
    id: String,
    peer: Peer<RoleClient>,
    session: Mutex<McpSession>,
    child: Option<ChildServer>,
    tools: IndexMap<String, ToolInfo>,
    log: Log,
    broken: AtomicBool,
}

impl Connection {
    pub async fn open(spec: &ServerSpec) -> Result<Self, ToolError> {
        let log = Log::default();
        within(START_TIMEOUT, Self::start(spec, &log))
            .await
            .unwrap_or(Err(StartError::TimedOut(START_TIMEOUT)))
            .map_err(|cause| ToolError::Start {
                server: spec.id.clone(),
                cause,
                log: log.end(),
            })
    }

    async fn start(spec: &ServerSpec, log: &Log) -> Result<Self, StartError> {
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
                session = Ok(newer);
                child = its_child;
            }
        }
        let session = match session {
            Ok(session) => session,
            Err(error) => return Err(start_error(error, child.as_ref()).await),
        };
        let tools = match list_tools(&session).await {
            Ok(tools) => tools,
            Err(error) => {
                let cause = server_error(error, child.as_ref()).await;
                return Err(StartError::Listing(cause));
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

    /// Whether the server has neither died nor hung.
    pub fn is_usable(&self) -> bool {
        !self.broken.load(Ordering::Relaxed)
            && !self.peer.is_transport_closed()
            && !self.child.as_ref().is_some_and(ChildServer::has_ended)
    }

    pub fn describe(&self, tool: &str) -> Result<ToolInfo, ToolError> {
        if let Some(info) = self.tools.get(tool) {
            return Ok(info.clone());
        }
        let mut nearest_first: Vec<_> = self.tools.keys().cloned().collect();
        nearest_first.sort_by_cached_key(|name| strsim::damerau_levenshtein(name, tool));
        Err(ToolError::NoSuchTool {
            server: self.id.clone(),
            tool: tool.to_owned(),
            nearest_first,
        })
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        limit: Duration,
    ) -> ToolOutput {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let answer = match within(limit, rounds::call(&self.peer, request, &self.log)).await {
            Ok(Ok(Ok(result))) => result::text_of(result),
            Ok(Ok(Err(need))) => Err(ToolError::InputRequired {
                server: self.id.clone(),
                tool: tool.to_owned(),
                need,
            }),
            Ok(Err(ServiceError::McpError(error))) => Err(ToolError::Refused {
                server: self.id.clone(),
                tool: tool.to_owned(),
                message: error.message.into_owned(),
            }),
            Ok(Err(error)) => {
                let cause = server_error(error, self.child.as_ref()).await;
                Err(self.give_up(cause, tool))
            }
            Err(_) => Err(self.give_up(ServerError::TimedOut(limit), tool)),
        };
        ToolOutput::new(answer, self.log.take_new())
    }

    /// Marks the connection as broken, so that the next call starts the server again.
    fn give_up(&self, cause: ServerError, tool: &str) -> ToolError {
        self.broken.store(true, Ordering::Relaxed);
        ToolError::ServerLost {
            server: self.id.clone(),
            tool: tool.to_owned(),
            cause,
            log: self.log.end(),
        }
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

/// Reaches the server and greets it. A child comes back even from a failed greeting, because how
/// it ended explains the failure.
async fn handshake(
    spec: &ServerSpec,
    log: &Log,
    lifecycle: ClientLifecycleMode,
) -> Result<
    (
        Result<McpSession, ClientInitializeError>,
        Option<ChildServer>,
    ),
    StartError,
> {
    let client = LoggingClient { log: log.clone() };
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
        // A server that repeats a cursor would be asked for the same pages for ever.
        match page.next_cursor {
            Some(next) if !next.is_empty() && seen_cursors.insert(next.clone()) => {
                cursor = Some(next)
            }
            _ => break,
        }
    }
    Ok(tools)
}

/// Why a handshake failed. When a child's pipes close, how the child ended says more than they do.
async fn start_error(error: ClientInitializeError, child: Option<&ChildServer>) -> StartError {
    use ClientInitializeError::{ConnectionClosed, JsonRpcError, TransportError};
    match (error, child) {
        (JsonRpcError(error), _) => StartError::Refused(error.message.into_owned()),
        (ConnectionClosed(_) | TransportError { .. }, Some(child)) => {
            StartError::Ended(child.end().await)
        }
        (TransportError { error, .. }, None) => StartError::Unreachable(causes(error)),
        (error, _) => StartError::Handshake(Arc::new(error)),
    }
}

/// What the server did to make a request fail.
async fn server_error(error: ServiceError, child: Option<&ChildServer>) -> ServerError {
    match (error, child) {
        (ServiceError::TransportClosed | ServiceError::TransportSend(_), Some(child)) => {
            child.end().await
        }
        (ServiceError::TransportClosed, None) => ServerError::ClosedConnection,
        (ServiceError::TransportSend(error), None) => ServerError::Unreachable(causes(error)),
        (error, _) => ServerError::UnusableReply(Arc::new(error)),
    }
}

/// Words a transport error without rmcp's type names, and with the cause that reqwest keeps out of
/// its message.
fn causes(error: DynamicTransportError) -> String {
    match error.error.downcast_ref() {
        Some(StreamableHttpError::<reqwest::Error>::Client(request)) => {
            let root = std::iter::successors(request.source(), |&cause| cause.source()).last();
            root.map_or_else(|| request.to_string(), |root| format!("{request}: {root}"))
        }
        _ => error.error.to_string(),
    }
}

struct LoggingClient {
    log: Log,
}

impl ClientHandler for LoggingClient {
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
