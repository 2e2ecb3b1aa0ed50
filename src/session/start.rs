//! An open workspace, and the one entry through which every run starts.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;

use crate::engine::{self, Approvals, DirectCheck, Job, Overrides, ReplayCache, Sink, Work};
use crate::model::{Connections, Pace};
use crate::redact::Redactor;
use crate::run::{Event, EventKind, Origin, Run, Summary};
use crate::store::{self, History, Opening, Writer};
use crate::tools::Servers;
use crate::workspace::{Change, Diagnostic, Loader, Topology, Workspace};

pub struct Session {
    current: Mutex<Current>,
    connections: Connections,
    pace: Pace,
    writer: Arc<Writer>,
}

/// What a save replaces. A run in flight keeps the one that it started with.
#[derive(Clone)]
struct Current {
    workspace: Arc<Workspace>,
    redactor: Arc<Redactor>,
    servers: Arc<Servers>,
}

impl Current {
    /// A secret stays one while its file is broken, because the last good resolution is still shown.
    fn new(workspace: Arc<Workspace>, earlier: &Redactor) -> Self {
        Self {
            redactor: Arc::new(earlier.and(&workspace.secrets)),
            servers: Arc::default(),
            workspace,
        }
    }
}

#[derive(Default)]
pub struct RunRequest {
    pub topology: String,
    pub input: String,
    pub origin: Origin,
    pub overrides: Overrides,
    pub approvals: Approvals,
    pub replay: ReplayCache,
    /// Judges a given text in place of running the agents.
    pub probe: Option<DirectCheck>,
}

/// Why a request never became a run.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    UnknownTopology(String),
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Broken(Vec<Diagnostic>),
    /// `event` is the redacted `input.rejected`.
    #[error("{message}")]
    Input { message: String, event: Box<Event> },
}

pub struct PreparedRun {
    job: Job,
    writer: Arc<Writer>,
}

impl Session {
    /// Loads the workspace. The loader is for a watcher to go on with.
    pub fn open(root: &Path, pace: Pace) -> (Arc<Self>, Loader) {
        let mut loader = Loader::new(root);
        let workspace = Arc::new(loader.load());
        let writer = Arc::new(Writer::new(History::of(&workspace.root)));
        let current = Mutex::new(Current::new(workspace, &Redactor::default()));
        (
            Arc::new(Self {
                current,
                connections: Connections::default(),
                pace,
                writer,
            }),
            loader,
        )
    }

    pub fn history(&self) -> History {
        self.writer.history().clone()
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        self.current().workspace.clone()
    }

    pub fn redactor(&self) -> Arc<Redactor> {
        self.current().redactor.clone()
    }

    /// Takes in what the watcher saw. MCP servers start afresh for the next run.
    pub fn apply(&self, change: &Change) {
        let workspace = match change {
            Change::Reloaded(workspace) => workspace.clone(),
            Change::OtherFile => self.workspace(),
            Change::Notice(_) => return,
        };
        let next = Current::new(workspace, &self.redactor());
        let replaced = std::mem::replace(&mut *self.current(), next);
        drop(replaced);
    }

    /// Checks a request against today's workspace and its `input_schema`. Nothing runs yet, but
    /// a refused input is stored.
    pub fn prepare(&self, request: RunRequest) -> Result<PreparedRun, Refusal> {
        let Current {
            workspace,
            redactor,
            servers,
        } = self.current().clone();
        let topology = runnable(&workspace, &request.topology)?;
        let work = match request.probe {
            Some(probe) => Work::DirectCheck {
                request: request.input,
                probe,
            },
            None => Work::Run(engine::admit(&topology, &request.input).map_err(|errors| {
                let list: String = errors.iter().map(|error| format!("\n  {error}")).collect();
                let message = redactor
                    .text(&format!("the input does not meet input_schema:{list}"))
                    .into_owned();
                let mut kind = EventKind::InputRejected {
                    topology: topology.name.clone(),
                    input: request.input,
                    errors,
                };
                kind.redact(&redactor);
                let event = Event { kind, at_us: 0 };
                self.writer.reject(event.clone());
                Refusal::Input {
                    message,
                    event: Box::new(event),
                }
            })?),
        };
        let job = Job {
            run_id: format!("{:016x}", fastrand::u64(..)),
            origin: request.origin,
            backend: self.connections.backend(
                workspace.providers.clone(),
                topology.script.clone(),
                self.pace,
            ),
            workspace,
            topology,
            work,
            servers,
            redactor,
            overrides: request.overrides,
            approvals: request.approvals,
            replay: request.replay,
            cancel: CancellationToken::new(),
        };
        Ok(PreparedRun {
            job,
            writer: self.writer.clone(),
        })
    }

    /// Ends the MCP servers and finishes writing history. Await it before the process exits.
    pub async fn close(&self) {
        let servers = self.current().servers.clone();
        // Each run has already reported whether it was stored.
        let ((), _) = tokio::join!(servers.shutdown(), self.writer.close());
    }

    fn current(&self) -> MutexGuard<'_, Current> {
        self.current.lock()
    }
}

pub(crate) fn runnable(workspace: &Workspace, name: &str) -> Result<Arc<Topology>, Refusal> {
    workspace
        .topology(name)
        .map_err(|error| Refusal::UnknownTopology(error.to_string()))?
        .resolved
        .clone()
        .map_err(Refusal::Broken)
}

impl PreparedRun {
    pub fn id(&self) -> &str {
        &self.job.run_id
    }

    pub fn topology(&self) -> &Arc<Topology> {
        &self.job.topology
    }

    /// Cancelling it ends the run as `cancelled`.
    pub fn canceller(&self) -> CancellationToken {
        self.job.cancel.clone()
    }

    /// Runs it into `sink` and into the history. `run.ended` comes once the run has been written,
    /// or after a warning that it could not be.
    pub async fn run(self, sink: Sink) -> Summary {
        let Self { job, writer } = self;
        let (is_direct_check, redactor) = (
            matches!(job.work, Work::DirectCheck { .. }),
            job.redactor.clone(),
        );
        let entry = writer.open(Opening {
            files: job.topology.files.clone(),
            redactor: redactor.clone(),
            listed: !is_direct_check || matches!(job.origin, Origin::Rejudge { .. }),
            has_outputs: !is_direct_check,
        });
        let shared = Arc::new((entry, sink, OnceLock::new()));
        let (entry, sink, ended_us) = &*shared;
        let relay = shared.clone();
        let relay = move |event: Event| {
            let (entry, sink, ended_us) = &*relay;
            entry.add(event.clone());
            match event.kind {
                EventKind::RunEnded(_) => _ = ended_us.set(event.at_us),
                _ => sink(event),
            }
        };
        let mut summary = engine::run(job, Box::new(relay)).await;
        let at_us = ended_us.get().copied().unwrap_or_default();
        if let Err(error) = entry.end().await {
            let message = redactor
                .text(&format!("this run was not stored in history: {error}"))
                .into_owned();
            summary.warnings.push(message.clone());
            sink(Event {
                kind: EventKind::Warning { message },
                at_us,
            });
        }
        sink(Event {
            kind: EventKind::RunEnded(Box::new(summary.clone())),
            at_us,
        });
        summary
    }

    /// Runs it with nobody watching, and gives the run without its requests and responses.
    pub(crate) async fn finish(mut self, cancel: &CancellationToken) -> Run {
        self.job.cancel = cancel.child_token();
        let (sender, events) = std::sync::mpsc::channel();
        let keep = move |event: Event| {
            if !store::is_traffic(&event.kind) {
                _ = sender.send(event);
            }
        };
        self.run(Box::new(keep)).await;
        events.try_iter().collect()
    }
}
