//! An MCP server as a child process.
//!
//! rmcp's own child transport discards the lines that are not messages, which belong in the log,
//! and waits for an endless line to end. So the lines are read here, and rmcp gets the messages.

use std::time::Duration;

use futures::channel::mpsc;
use futures::{FutureExt, SinkExt, StreamExt};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::JsonRpcMessageCodec;
use rmcp::transport::sink_stream::SinkStreamTransport;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdout};
use tokio::sync::watch;
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead, FramedWrite};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::log::Log;
use super::process::{Pipes, Process};
use super::{MAX_LOG_BYTES, MAX_MESSAGE_BYTES, Program, ServerError, SpawnError};
use crate::timer::{pause, within};

/// How long a server gets to exit after its input ends, and again after SIGTERM.
const GRACE: Duration = Duration::from_millis(750);
/// How long an exit and the end of the output wait for each other.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// A running server. Dropping it kills the server's process group.
pub(super) struct ChildServer {
    stop: CancellationToken,
    ending: watch::Receiver<Option<ServerError>>,
    _supervisor: AbortOnDropHandle<()>,
}

impl ChildServer {
    pub fn start(
        program: &Program,
        log: Log,
    ) -> Result<(Self, impl Transport<RoleClient> + use<>), SpawnError> {
        let (mut process, pipes) = Process::start(program)?;
        let Pipes {
            stdin,
            stdout,
            stderr,
        } = pipes;
        let (messages, received) = mpsc::channel(16);
        let (ended, ending) = watch::channel(None);
        let stop = CancellationToken::new();
        let stopped = stop.clone();
        let supervisor = tokio::spawn(async move {
            let how = tokio::select! {
                read = read_output(stdout, stderr, messages, &log) => match read {
                    Ok(()) => how_it_ended(&mut process).await,
                    Err(problem) => problem,
                },
                () = watch_process(&mut process, &stopped) => how_it_ended(&mut process).await,
            };
            drop(process);
            ended.send_replace(Some(how));
        });
        let sink = FramedWrite::new(
            stdin,
            JsonRpcMessageCodec::<ClientJsonRpcMessage>::default(),
        );
        let server = Self {
            stop,
            ending,
            _supervisor: AbortOnDropHandle::new(supervisor),
        };
        Ok((server, SinkStreamTransport::new(sink, received)))
    }

    pub fn has_ended(&self) -> bool {
        self.ending.borrow().is_some()
    }

    /// Waits for the server to go, stopping it if it lingers, and says how it went.
    pub async fn end(&self) -> ServerError {
        self.stop.cancel();
        let mut ending = self.ending.clone();
        let how = ending.wait_for(Option::is_some).await;
        how.ok()
            .and_then(|how| how.clone())
            .unwrap_or(ServerError::Stopped)
    }
}

/// Ends a moment after the process exits, or once it has ignored every request to.
async fn watch_process(process: &mut Process, stop: &CancellationToken) {
    let lingers = async {
        stop.cancelled().await;
        pause(GRACE).await;
    };
    tokio::select! {
        _ = process.child.wait() => pause(LAST_WORDS).await,
        () = lingers => {
            process.terminate();
            if within(GRACE, process.child.wait()).await.is_err() {
                let _ = process.child.start_kill();
            }
        }
    }
}

async fn how_it_ended(process: &mut Process) -> ServerError {
    match within(LAST_WORDS, process.child.wait()).await {
        Ok(Ok(status)) => ServerError::Exited(status),
        _ => ServerError::ClosedOutput,
    }
}

/// Passes messages on and logs everything else, until both pipes end.
async fn read_output(
    stdout: ChildStdout,
    mut stderr: ChildStderr,
    mut messages: mpsc::Sender<ServerJsonRpcMessage>,
    log: &Log,
) -> Result<(), ServerError> {
    let codec =
        AnyDelimiterCodec::new_with_max_length(b"\n".to_vec(), Vec::new(), MAX_MESSAGE_BYTES);
    let mut lines = FramedRead::new(stdout, codec);
    let mut chunk = vec![0; MAX_LOG_BYTES];
    let mut logging = true;
    loop {
        let line = tokio::select! {
            line = lines.next() => line,
            read = stderr.read(&mut chunk), if logging => {
                match read {
                    Ok(length @ 1..) => log.write(&chunk[..length]),
                    _ => logging = false,
                }
                continue;
            }
        };
        let line = match line {
            Some(Ok(line)) => line,
            Some(Err(AnyDelimiterCodecError::MaxChunkLengthExceeded)) => {
                return Err(ServerError::LineTooLong);
            }
            Some(Err(AnyDelimiterCodecError::Io(_))) | None => break,
        };
        // What the server logged before a reply belongs to that reply's call.
        if let Some(Ok(length)) = stderr.read(&mut chunk).now_or_never() {
            log.write(&chunk[..length]);
        }
        let line = String::from_utf8_lossy(&line);
        match serde_json::from_str(line.trim_start_matches('\u{feff}')) {
            Ok(message) => drop(messages.send(message).await),
            Err(_) => log.write_line(line.trim_end()),
        }
    }
    drop(messages);
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        log.write(&chunk[..length]);
    }
    Ok(())
}
