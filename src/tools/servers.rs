//! The running MCP servers of a workspace.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, join_all};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value};
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

use super::connection::Connection;
use super::{ServerSpec, ToolError, ToolInfo, ToolOutput};

/// One start, which every caller that needs the server awaits.
type Start = Shared<BoxFuture<'static, Result<Arc<Connection>, ToolError>>>;

/// The MCP servers of one workspace, each started on first use. Dropping it ends them.
#[derive(Default)]
pub struct Servers {
    by_id: Mutex<HashMap<String, LaunchedServer>>,
}

struct LaunchedServer {
    spec: ServerSpec,
    start: Start,
    runtime: Handle,
}

impl Servers {
    pub async fn describe(&self, server: &ServerSpec, tool: &str) -> Result<ToolInfo, ToolError> {
        self.start(server).await?.describe(tool)
    }

    /// Calls `tool`. A server that dies or runs out of time in a call is replaced on next use.
    /// Other calls that it is still working on may finish first.
    pub async fn call(
        &self,
        server: &ServerSpec,
        tool: &str,
        arguments: Map<String, Value>,
        timeout: Duration,
    ) -> ToolOutput {
        let connection = match self.start(server).await {
            Ok(connection) => connection,
            Err(error) => return ToolOutput::new(Err(error), String::new()),
        };
        let output = connection.call(tool, arguments, timeout).await;
        if !connection.is_usable() {
            self.by_id().retain(|_, server| !server.is_spent());
        }
        output
    }

    /// Ends every server, letting each exit by itself first.
    pub async fn shutdown(&self) {
        let servers = std::mem::take(&mut *self.by_id());
        join_all(servers.into_values().map(LaunchedServer::close)).await;
    }

    fn by_id(&self) -> MutexGuard<'_, HashMap<String, LaunchedServer>> {
        self.by_id.lock()
    }

    fn start(&self, spec: &ServerSpec) -> Start {
        let mut servers = self.by_id();
        if servers
            .get(&spec.id)
            .is_none_or(|server| server.spec != *spec || server.is_spent())
        {
            servers.insert(spec.id.clone(), LaunchedServer::launch(spec));
        }
        servers[&spec.id].start.clone()
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        // A runtime that has stopped drops the task instead, which kills the server at once.
        for (_, server) in self.by_id().drain() {
            server.runtime.clone().spawn(server.close());
        }
    }
}

impl LaunchedServer {
    /// The start is a task of its own, so that it survives the caller that happened to ask first.
    fn launch(spec: &ServerSpec) -> Self {
        let owned = spec.clone();
        let task = tokio::spawn(async move { Connection::open(&owned).await.map(Arc::new) });
        let start = AbortOnDropHandle::new(task).map(|joined| match joined {
            Ok(opened) => opened,
            Err(error) => Err(ToolError::StartAbandoned(Arc::new(error))),
        });
        Self {
            spec: spec.clone(),
            start: start.boxed().shared(),
            runtime: Handle::current(),
        }
    }

    /// How the start went, if it is over.
    fn started(&self) -> Option<Result<Arc<Connection>, ToolError>> {
        self.start.clone().now_or_never()
    }

    /// Whether the server failed to start, or has died or hung since.
    fn is_spent(&self) -> bool {
        self.started()
            .is_some_and(|started| !started.is_ok_and(|connection| connection.is_usable()))
    }

    async fn close(self) {
        if let Some(Ok(connection)) = self.started() {
            connection.close().await;
        }
    }
}
