//! Serves a workspace's topologies over HTTP and A2A.
//!
//! The `guard` sees every request first. `routes`, with its `stream` of events, and `a2a` are two
//! protocols over the same `jobs`, which starts each run through [`Session::prepare`] and finds it
//! again, in memory or in the history. A `job` is a run as a client sees it, and gives an answer
//! only if the run passed. A refusal is a `problem`, which each protocol words in its own form.

mod a2a;
mod guard;
mod job;
mod jobs;
mod problem;
mod routes;
mod stream;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use guard::Guard;
pub use job::Job;
use jobs::Jobs;
use problem::Problem;
use tokio::net::{TcpListener, lookup_host};
use tokio_util::sync::CancellationToken;

use crate::run::Overrides;
use crate::session::Session;

pub const TOKEN_VARIABLE: &str = "GATEWATCH_TOKEN";

const BODY_LIMIT: usize = 4 << 20;

/// How long clients get to read their last replies at shutdown.
const FAREWELL: Duration = Duration::from_secs(2);

pub struct Settings {
    pub host: String,
    pub port: u16,
    /// Host names, besides `host`, that clients may use.
    pub other_names: Vec<String>,
    pub token: Option<String>,
    pub most_runs: usize,
    pub overrides: Overrides,
    /// Hears of each job that ends. It must not block.
    pub on_end: Box<dyn Fn(&Job) + Send + Sync>,
}

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    router: Router,
    jobs: Arc<Jobs>,
}

impl Server {
    pub async fn bind(session: Arc<Session>, settings: Settings) -> anyhow::Result<Self> {
        let (host, port) = (settings.host.trim_matches(['[', ']']), settings.port);
        let failure = || format!("cannot listen on {host}, port {port}");
        let wanted: Vec<_> = lookup_host((host, port))
            .await
            .with_context(failure)?
            .collect();
        let guard = Guard::new(
            session.clone(),
            &settings,
            wanted.iter().all(|address| address.ip().is_loopback()),
        )?;
        let listener = TcpListener::bind(wanted.as_slice())
            .await
            .with_context(failure)?;
        let jobs = Arc::new(Jobs::new(session, settings));
        let router = routes::router()
            .merge(a2a::router(guard.needs_token()))
            .fallback(async || {
                Problem::new(
                    StatusCode::NOT_FOUND,
                    "no such route; POST /run/{topology} starts a run",
                )
            })
            .layer(DefaultBodyLimit::max(BODY_LIMIT))
            .layer(middleware::from_fn_with_state(
                Arc::new(guard),
                guard::admit,
            ))
            .with_state(jobs.clone());
        Ok(Self {
            address: listener.local_addr()?,
            listener,
            router,
            jobs,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop`. Runs that are then in flight end as cancelled, and are stored.
    pub async fn run_until(self, stop: impl Future<Output = ()>) {
        let closing = CancellationToken::new();
        let listener = self.listener.tap_io(|socket| _ = socket.set_nodelay(true));
        let serving = axum::serve(listener, self.router)
            .with_graceful_shutdown(closing.clone().cancelled_owned());
        let serving = tokio::spawn(serving.into_future());
        stop.await;
        closing.cancel();
        self.jobs.cancel_all().await;
        _ = tokio::time::timeout(FAREWELL, serving).await;
    }
}
