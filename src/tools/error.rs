//! Why a tool gave no result. Each message is read by a model or a person as it is.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use thiserror::Error;
use tokio::task::JoinError;

use super::MAX_MESSAGE_BYTES;
use super::log::{LOG_ENDS, LogEnd};

/// How many of a server's tools a message names.
const MOST_NAMED: usize = 5;
/// What comes before a tool's own account of an error.
const REPORTED: &str = "the tool reported an error: ";

/// Why a command or a call to an MCP server failed.
///
/// It can be cloned, because all the callers that await one server's start get its error.
#[derive(Debug, Clone, Error)]
pub enum ToolError {
    #[error("`{program}` needs a value for `{}`", names.join("`, `"))]
    MissingArguments { program: String, names: Vec<String> },
    #[error(transparent)]
    Spawn(#[from] SpawnError),
    #[error("`{program}` {cause}{log}")]
    Command {
        program: String,
        cause: CommandError,
        log: LogEnd,
    },
    #[error("`{program}` declares `parse: json`, but its output is not JSON: {cause}")]
    NotJson {
        program: String,
        cause: Arc<serde_json::Error>,
    },
    #[error("MCP server `{server}` did not start: {cause}{log}")]
    Start {
        server: String,
        cause: StartError,
        log: LogEnd,
    },
    /// The task that was starting a server panicked or was aborted.
    #[error("{0}")]
    StartAbandoned(Arc<JoinError>),
    #[error("MCP server `{server}` has no tool `{tool}`; {}", offer(nearest_first))]
    NoSuchTool {
        server: String,
        tool: String,
        nearest_first: Vec<String>,
    },
    #[error("MCP server `{server}` refused the call to `{tool}`: {message}")]
    Refused {
        server: String,
        tool: String,
        message: String,
    },
    #[error("during `{tool}`, MCP server `{server}` {need}")]
    InputRequired {
        server: String,
        tool: String,
        need: UnmetNeed,
    },
    #[error("during `{tool}`, MCP server `{server}` {cause}{log}")]
    ServerLost {
        server: String,
        tool: String,
        cause: ServerError,
        log: LogEnd,
    },
    /// The result has `isError`, and this is the tool's own account.
    #[error("{REPORTED}{0}")]
    Reported(String),
    #[error("the tool reported an error, with no message")]
    ReportedWithoutMessage,
}

impl ToolError {
    /// The part of a recorded `message` that the tool wrote: its account, or the end of its log.
    pub fn quoted_in(message: &str) -> Option<&str> {
        message
            .strip_prefix(REPORTED)
            .or_else(|| Some(message.split_once(LOG_ENDS)?.1))
    }
}

/// Why a program could not be started.
#[derive(Debug, Clone, Error)]
pub enum SpawnError {
    #[error("cannot run `{program}`: its working folder {} does not exist", folder.display())]
    NoFolder { program: String, folder: PathBuf },
    #[error("cannot run `{program}`: no such program")]
    NoProgram { program: String },
    #[error("cannot run `{program}`: {cause}")]
    Io {
        program: String,
        cause: Arc<io::Error>,
    },
}

/// How a running command went wrong. The message follows the command's name.
#[derive(Debug, Clone, Error)]
pub enum CommandError {
    #[error("exited with code {0}")]
    ExitCode(i32),
    #[error("was killed ({0})")]
    Killed(ExitStatus),
    #[error("timed out after {0:?}")]
    TimedOut(Duration),
    #[error("printed more than its limit of {0} bytes")]
    TooMuchOutput(usize),
    #[error("{0}")]
    Io(Arc<io::Error>),
}

impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

/// Why an MCP server did not get as far as listing its tools.
#[derive(Debug, Clone, Error)]
pub enum StartError {
    #[error(transparent)]
    Spawn(#[from] SpawnError),
    #[error("its endpoint `{0}` is not an http or https URL")]
    BadEndpoint(String),
    #[error("its header `{0}` holds a character that HTTP does not allow")]
    BadHeader(String),
    #[error("{0:#}")]
    NoHttpClient(Arc<anyhow::Error>),
    /// The HTTP library's account of a request that failed.
    #[error("{0}")]
    Unreachable(String),
    /// The server's own words.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Handshake(Arc<ClientInitializeError>),
    #[error("it {0}")]
    Ended(ServerError),
    #[error("asked for its tools, it {0}")]
    Listing(ServerError),
    #[error("it gave no answer in {0:?}")]
    TimedOut(Duration),
}

/// What an MCP server did in place of answering. The message follows the server's name.
#[derive(Debug, Clone, Error)]
pub enum ServerError {
    #[error("stopped ({0})")]
    Exited(ExitStatus),
    #[error("was stopped")]
    Stopped,
    #[error("closed its output")]
    ClosedOutput,
    #[error("closed the connection")]
    ClosedConnection,
    #[error("sent a line over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)]
    LineTooLong,
    /// The HTTP library's account of a request that failed.
    #[error("failed: {0}")]
    Unreachable(String),
    #[error("gave an unusable reply: {0}")]
    UnusableReply(Arc<ServiceError>),
    #[error("timed out after {0:?}")]
    TimedOut(Duration),
}

/// Input that an MCP server required and did not get. The message follows the server's name.
#[derive(Debug, Clone, Error)]
pub enum UnmetNeed {
    #[error("asked to call a model through its client, which gatewatch does not offer")]
    Model,
    #[error("required input, and did not say which")]
    Unnamed,
    #[error("kept asking for input")]
    Endless,
}

fn offer(names: &[String]) -> String {
    match names.len() {
        0 => "it offers none".to_owned(),
        1..=MOST_NAMED => format!("it offers `{}`", names.join("`, `")),
        _ => format!("the nearest are `{}`", names[..MOST_NAMED].join("`, `")),
    }
}
