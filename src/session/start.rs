//! The session, and how it accepts or refuses a request for a run.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::disk::Disk;
use super::server_files::ServerFiles;
use super::{EarlierRun, PreparedRun};
use crate::engine::{self, Approvals, DirectCheck, ReplayCache, RunInput, RunSpec};
use crate::gate::ShapeError;
use crate::model::{Connections, Pace};
use crate::redact::Redactor;
use crate::run::{Event, EventKind, Origin, Overrides};
use crate::store::{History, Writer};
use crate::tools::Servers;
use crate::workspace::watch::RunWrites;
use crate::workspace::{
    Change, CheckFiles, Diagnostic, Loader, Topology, UnknownTopology, Workspace,
};

/// How often a run is set up anew because git changed files meanwhile.
const MOST_FRESH_STARTS: usize = 8;

pub struct Session {
    current: Mutex<Current>,
    disk: Mutex<Disk>,
    run_writes: Arc<RunWrites>,
    connections: Connections,
    pace: Pace,
    writer: Arc<Writer>,
    is_trusted: OnceLock<Box<TrustTest>>,
}

type TrustTest = dyn Fn(&Workspace) -> bool + Send + Sync;

/// What a save replaces. A run in flight keeps the one that it started with.
#[derive(Clone)]
struct Current {
    workspace: Arc<Workspace>,
    redactor: Arc<Redactor>,
    servers: Arc<Servers>,
    server_files: Arc<Mutex<ServerFiles>>,
}

impl Current {
    /// Earlier secrets stay hidden, because a broken file's last good resolution is still shown.
    fn new(workspace: Arc<Workspace>, earlier: &Redactor) -> Self {
        Self {
            redactor: Arc::new(earlier.and(&workspace.secrets)),
            servers: Arc::default(),
            server_files: Arc::default(),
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
    /// A given answer to judge, in place of running the agents.
    pub direct_check: Option<DirectCheck>,
    /// The stored run that this one starts from.
    pub earlier: Option<EarlierRun>,
}

impl RunRequest {
    /// Lays a person's choice of models over the overrides that the request has, which for a rerun
    /// are those of its run.
    pub fn override_models(&mut self, newer: Overrides) {
        let Overrides {
            chosen,
            environment,
            judge,
        } = std::mem::take(&mut self.overrides);
        self.overrides = Overrides {
            chosen: chosen.updated(newer.chosen),
            environment: environment.updated(newer.environment),
            judge: judge.updated(newer.judge),
        };
    }
}

/// Why a request never became a run.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    UnknownTopology(#[from] UnknownTopology),
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Broken(Vec<Diagnostic>),
    #[error(
        "in this run `{agent}` used the provider `{then}`, and today it would use `{now}`. The run \
         is too old to say whether that was an override, so choose the provider for the rerun"
    )]
    ProviderInDoubt {
        agent: String,
        then: String,
        now: String,
    },
    #[error("what this workspace starts or sends has changed; try again to see the list")]
    Untrusted,
    #[error("{message}")]
    Input {
        message: String,
        /// The `input.rejected` event, redacted.
        event: Box<Event>,
    },
}

impl Session {
    /// Loads the workspace. The loader is for a watcher to go on with.
    pub fn open(root: &Path, pace: Pace) -> (Arc<Self>, Loader) {
        let mut loader = Loader::new(root);
        let workspace = Arc::new(loader.load());
        let session = Self {
            writer: Arc::new(Writer::new(History::of(&workspace.root))),
            current: Mutex::new(Current::new(workspace, &Redactor::default())),
            disk: Mutex::new(Disk::loaded_by(&loader)),
            run_writes: loader.run_writes.clone(),
            connections: Connections::default(),
            pace,
            is_trusted: OnceLock::new(),
        };
        (Arc::new(session), loader)
    }

    /// From now on, refuses every run on a workspace that fails the test. This cannot be undone.
    pub fn require_trust(&self, is_trusted: impl Fn(&Workspace) -> bool + Send + Sync + 'static) {
        self.is_trusted.get_or_init(|| Box::new(is_trusted));
    }

    pub fn history(&self) -> History {
        self.writer.history().clone()
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        self.current.lock().workspace.clone()
    }

    pub fn redactor(&self) -> Arc<Redactor> {
        self.current.lock().redactor.clone()
    }

    /// Takes in what the watcher saw. MCP servers start afresh for the next run.
    pub fn apply(&self, change: &Change) {
        let workspace = match change {
            Change::Reloaded(workspace) => workspace.clone(),
            Change::OtherFile => self.workspace(),
            Change::Notice(_) => return,
        };
        let next = Current::new(workspace, &self.redactor());
        let replaced = std::mem::replace(&mut *self.current.lock(), next);
        // Freeing a large workspace takes a while, so the lock is let go first.
        drop(replaced);
    }

    /// Checks a request against today's workspace and its `input_schema`. Nothing runs yet, but a
    /// refused input is stored. It blocks briefly while git is changing the files.
    pub fn prepare(&self, request: RunRequest) -> Result<PreparedRun, Refusal> {
        let (current, topology, check_files) = self.files_for(&request)?;
        let Current {
            workspace,
            redactor,
            servers,
            ..
        } = current;
        if self.is_trusted.get().is_some_and(|test| !test(&workspace)) {
            return Err(Refusal::Untrusted);
        }
        let mut warnings = workspace.unfilled_in(&topology);
        if let Some(earlier) = &request.earlier {
            earlier.keep_providers(&topology, &request.overrides)?;
            warnings.extend(earlier.version_warning(&topology));
        }
        let input = match request.direct_check {
            Some(check) => RunInput::DirectCheck {
                request: request.input,
                check,
            },
            None => match engine::admit(&topology, &request.input) {
                Ok(admitted) => RunInput::Topology(admitted),
                Err(errors) => {
                    return Err(self.reject(&topology, request.input, errors, &redactor));
                }
            },
        };
        let providers = workspace.providers.clone();
        let spec = RunSpec {
            run_id: format!("{:016x}", fastrand::u64(..)),
            origin: request.origin,
            backend: self
                .connections
                .backend(providers, topology.script.clone(), self.pace),
            workspace,
            topology,
            input,
            servers,
            check_files,
            redactor,
            overrides: request.overrides,
            approvals: request.approvals,
            replay: request.replay,
            warnings,
            cancel: CancellationToken::new(),
        };
        Ok(PreparedRun {
            spec,
            writer: self.writer.clone(),
            run_writes: self.run_writes.clone(),
        })
    }

    /// The workspace, the topology and the checks' own files, all as of one moment.
    fn files_for(
        &self,
        request: &RunRequest,
    ) -> Result<(Current, Arc<Topology>, CheckFiles), Refusal> {
        // The runs of one eval or proof must all be of the workspace that it began with.
        let follows_disk = !matches!(request.origin, Origin::Eval { .. } | Origin::Canary { .. });
        let mut disk = self.disk.lock();
        let mut starts = 0;
        loop {
            starts += 1;
            if follows_disk && let Some(newer) = disk.newer_than(&self.workspace()) {
                self.apply(&Change::Reloaded(Arc::new(newer)));
            }
            let current = self.with_fresh_servers();
            let topology = match &request.earlier {
                Some(earlier) => earlier.topology(&current.workspace, &request.topology)?,
                None => runnable(&current.workspace, &request.topology)?,
            };
            let bindings = match &request.direct_check {
                Some(check) => &check.bindings,
                None => &topology.bindings,
            };
            current.server_files.lock().note(&topology, bindings);
            let check_files = CheckFiles::of(bindings);
            if !follows_disk || starts == MOST_FRESH_STARTS || !disk.has_git_moved() {
                return Ok((current, topology, check_files));
            }
        }
    }

    /// What is current, with new servers if the files of one were edited.
    fn with_fresh_servers(&self) -> Current {
        let mut current = self.current.lock();
        if current.server_files.lock().is_edited(&self.run_writes) {
            current.servers = Arc::default();
            current.server_files = Arc::default();
        }
        current.clone()
    }

    /// Ends the MCP servers and finishes writing history. Await it before the process exits.
    pub async fn close(&self) {
        let servers = self.current.lock().servers.clone();
        // Each run has already reported whether it was stored.
        let ((), _) = tokio::join!(servers.shutdown(), self.writer.close());
    }

    fn reject(
        &self,
        topology: &Topology,
        input: String,
        errors: Vec<ShapeError>,
        redactor: &Redactor,
    ) -> Refusal {
        let list: String = errors.iter().map(|error| format!("\n  {error}")).collect();
        let message = format!("the input does not meet input_schema:{list}");
        let mut kind = EventKind::InputRejected {
            topology: topology.name.clone(),
            input,
            errors,
        };
        kind.redact(redactor);
        let event = Event { kind, at_us: 0 };
        self.writer.reject(event.clone());
        Refusal::Input {
            message: redactor.text(&message).into_owned(),
            event: Box::new(event),
        }
    }
}

/// The topology that `name` selects, if it has resolved without errors.
pub(crate) fn runnable(workspace: &Workspace, name: &str) -> Result<Arc<Topology>, Refusal> {
    let entry = workspace.topology(name)?;
    entry.resolved.clone().map_err(Refusal::Broken)
}
