//! The runs that this server has in flight. One that has ended is read from the history.

use std::collections::HashSet;
use std::sync::Arc;

use axum::http::StatusCode;
use indexmap::IndexMap;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::job::Listing;
use super::{Job, Problem, Settings};
use crate::run::{Event, EventKind, Origin, Status, Summary};
use crate::session::redacted_run;
use crate::session::{PreparedRun, RunRequest, Session};
use crate::store::{self, Filter, History};

/// How many ended jobs stay in memory when the history could not take them.
const MOST_UNSTORED: usize = 256;

/// How many requests read the history at once. Each takes a thread and a connection of its own.
const READERS: usize = 2;

pub(super) struct Jobs {
    pub session: Arc<Session>,
    settings: Settings,
    in_memory: Mutex<IndexMap<String, JobHandle>>,
    /// One permit for each run that may be in flight.
    seats: Arc<Semaphore>,
    readers: Semaphore,
    tasks: TaskTracker,
}

/// The means to follow and to cancel a job that is in memory.
#[derive(Clone)]
pub(super) struct JobHandle {
    pub state: watch::Receiver<JobState>,
    pub cancel: CancellationToken,
}

/// What has happened in a job so far.
#[derive(Default)]
pub(super) struct JobState {
    /// The job, once its run has started.
    pub job: Option<Job>,
    pub events: Vec<Event>,
}

impl JobState {
    pub fn status(&self) -> Option<Status> {
        self.job.as_ref()?.status()
    }

    fn add(&mut self, event: Event) {
        if let EventKind::RunStarted(header) = &event.kind {
            self.job = Some(Job::new(header, None));
        }
        self.events.push(event);
    }
}

impl JobHandle {
    pub async fn started(self) -> Result<Job, Problem> {
        self.once(|_| true).await
    }

    pub async fn ended(self) -> Result<Job, Problem> {
        self.once(|job| job.summary.is_some()).await
    }

    async fn once(mut self, is_ready: fn(&Job) -> bool) -> Result<Job, Problem> {
        let state = self
            .state
            .wait_for(|state| state.job.as_ref().is_some_and(is_ready))
            .await;
        state
            .ok()
            .and_then(|state| state.job.clone())
            .ok_or_else(|| Problem::internal("the run never started"))
    }
}

impl Jobs {
    pub fn new(session: Arc<Session>, settings: Settings) -> Self {
        Self {
            session,
            seats: Arc::new(Semaphore::new(settings.most_runs)),
            settings,
            in_memory: Mutex::default(),
            readers: Semaphore::new(READERS),
            tasks: TaskTracker::new(),
        }
    }

    /// Starts a run, with no approvals. It goes on whether or not its client stays.
    pub fn start(
        self: &Arc<Self>,
        topology: String,
        input: String,
        context: Option<String>,
    ) -> Result<JobHandle, Problem> {
        if self.tasks.is_closed() {
            return Err(Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the server is shutting down",
            ));
        }
        let seat = self.seats.clone().try_acquire_owned().map_err(|_| {
            let detail = format!(
                "runs in flight are at the limit of {} (--max-runs)",
                self.settings.most_runs
            );
            Problem::new(StatusCode::TOO_MANY_REQUESTS, detail)
        })?;
        let overrides = self.settings.overrides.clone();
        let request = RunRequest {
            topology,
            input,
            origin: Origin::Server { context },
            overrides,
            ..RunRequest::default()
        };
        let prepared = self.session.prepare(request)?;
        let (reporter, state) = watch::channel(JobState::default());
        let handle = JobHandle {
            state,
            cancel: prepared.canceller(),
        };
        self.table()
            .insert(prepared.id().to_owned(), handle.clone());
        self.tasks
            .spawn(self.clone().see_through(prepared, reporter, seat));
        Ok(handle)
    }

    /// Runs a job to its end, and forgets it once the history has it.
    async fn see_through(
        self: Arc<Self>,
        run: PreparedRun,
        reporter: watch::Sender<JobState>,
        seat: OwnedSemaphorePermit,
    ) {
        let id = run.id().to_owned();
        let relay = reporter.clone();
        let running = run.run(Box::new(move |event| {
            relay.send_modify(|state| state.add(event))
        }));
        let summary = tokio::spawn(running).await.unwrap_or_else(|fault| {
            Summary::unanswered(Status::Interrupted, Some(fault.to_string()))
        });
        // A run that could not be written has a warning that says so.
        let is_stored = summary.warnings.is_empty()
            || self
                .stored(&id)
                .await
                .is_ok_and(|job| job.status() == Some(summary.status));
        // The seat is freed before anyone hears of the end, so that a client at the limit can start
        // its next run.
        drop(seat);
        reporter.send_modify(|state| {
            if let Some(job) = &mut state.job {
                job.summary = Some(summary);
            }
        });
        if let Some(job) = &reporter.borrow().job {
            (self.settings.on_end)(job);
        }
        let mut table = self.table();
        if is_stored {
            table.shift_remove(&id);
        } else if table.len() > self.settings.most_runs + MOST_UNSTORED
            && let Some(oldest) = table
                .values()
                .position(|handle| handle.state.borrow().status().is_some())
        {
            table.shift_remove_index(oldest);
        }
    }

    pub fn handle(&self, id: &str) -> Option<JobHandle> {
        self.table().get(id).cloned()
    }

    pub async fn get(&self, id: &str) -> Result<Job, Problem> {
        match self.handle(id) {
            Some(handle) => handle.started().await,
            None => self.stored(id).await,
        }
    }

    /// Cancels a job, and gives it once it has ended.
    pub async fn stop(&self, id: &str) -> Result<Job, Problem> {
        let job = match self
            .handle(id)
            .filter(|handle| handle.state.borrow().status().is_none())
        {
            Some(handle) => {
                handle.cancel.cancel();
                match handle.ended().await? {
                    job if job.status() == Some(Status::Cancelled) => return Ok(job),
                    job => job,
                }
            }
            None => self.get(id).await?,
        };
        let reason = if job.summary.is_some() {
            "has already ended"
        } else {
            "runs in another server"
        };
        Err(Problem::new(
            StatusCode::CONFLICT,
            format!("the job `{id}` {reason}"),
        ))
    }

    /// The newest `limit` jobs, newest first.
    pub async fn list(&self, limit: usize) -> Result<Vec<Listing>, Problem> {
        let listing = |handle: &JobHandle| handle.state.borrow().job.as_ref().map(Job::listing);
        let mut all: Vec<Listing> = self.table().values().rev().filter_map(listing).collect();
        let listed: HashSet<String> = all.iter().map(|job| job.job_id.clone()).collect();
        let stored = self
            .read(move |session| served_runs(&session.history(), limit))
            .await?;
        all.extend(
            stored
                .into_iter()
                .filter(|job| !listed.contains(&job.job_id)),
        );
        all.sort_by(|a, b| b.created_at.cmp(&a.created_at));
        all.truncate(limit);
        Ok(all)
    }

    pub async fn cancel_all(&self) {
        self.tasks.close();
        for handle in self.table().values() {
            handle.cancel.cancel();
        }
        self.tasks.wait().await;
    }

    /// Reads the history on a blocking thread.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Session) -> Result<T, store::Error> + Send + 'static,
    ) -> Result<T, Problem> {
        let session = self.session.clone();
        let _turn = self.readers.acquire().await;
        tokio::task::spawn_blocking(move || read(&session))
            .await
            .map_err(Problem::internal)?
            .map_err(Problem::internal)
    }

    /// A job from the history. Only a run that a server started is one, under its whole id.
    async fn stored(&self, id: &str) -> Result<Job, Problem> {
        let wanted = id.to_owned();
        let run = self.read(move |session| match session.history().find(&wanted) {
            Ok(found) if found == wanted => redacted_run(session, &found).map(Some),
            // An unknown id is an error too. A list fails only if the history cannot be read.
            _ => session.history().list(&Filter::default(), 0).map(|_| None),
        });
        let run = run
            .await?
            .filter(|run| matches!(run.header.origin, Origin::Server { .. }));
        let run = run.ok_or_else(|| {
            Problem::new(StatusCode::NOT_FOUND, format!("there is no job `{id}`"))
        })?;
        Ok(Job::new(&run.header, run.summary))
    }

    fn table(&self) -> MutexGuard<'_, IndexMap<String, JobHandle>> {
        self.in_memory.lock()
    }
}

/// The newest `limit` runs that a server started, or more.
fn served_runs(history: &History, limit: usize) -> Result<Vec<Listing>, store::Error> {
    let mut depth = limit;
    loop {
        let mut rows = history.list(&Filter::default(), depth)?;
        let is_all = rows.len() < depth;
        rows.retain(|row| matches!(row.origin, Origin::Server { .. }));
        if is_all || rows.len() >= limit {
            return Ok(rows.into_iter().map(Listing::from).collect());
        }
        depth = depth.saturating_mul(4);
    }
}
