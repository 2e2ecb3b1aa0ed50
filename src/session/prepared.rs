//! A run that has been accepted, and the journal that takes its events once it starts.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use crate::engine::{self, Journal, JournalError, RunInput, RunSpec};
use crate::run::{Event, EventKind, Origin, Run, Summary};
use crate::store::{RunExtras, RunWriter, Writer};
use crate::workspace::Topology;
use crate::workspace::watch::RunWrites;

/// Shows each event of a run as it happens. It must not block.
pub type Sink = Box<dyn Fn(Event) + Send + Sync>;

pub struct PreparedRun {
    pub(super) spec: RunSpec,
    pub(super) writer: Arc<Writer>,
    pub(super) run_writes: Arc<RunWrites>,
}

/// Sends each event to the history and to whoever watches the run.
struct WatchedJournal {
    history: RunWriter,
    sink: Sink,
    /// The time of `run.ended`, which the sink gets only once the run has been stored.
    ended_us: OnceLock<u64>,
}

#[async_trait]
impl Journal for WatchedJournal {
    fn record(&self, event: Event) {
        self.history.add(event.clone());
        if matches!(event.kind, EventKind::RunEnded(_)) {
            _ = self.ended_us.set(event.at_us);
        } else {
            (self.sink)(event);
        }
    }

    async fn persist(&self) -> Result<(), JournalError> {
        Ok(self.history.persist().await?)
    }
}

impl PreparedRun {
    pub fn id(&self) -> &str {
        &self.spec.run_id
    }

    pub fn topology(&self) -> &Arc<Topology> {
        &self.spec.topology
    }

    /// Cancelling this token ends the run as `cancelled`.
    pub fn canceller(&self) -> CancellationToken {
        self.spec.cancel.clone()
    }

    /// Runs it into `sink` and into the history. `run.ended` comes once the run has been written,
    /// or after a warning that it could not be.
    pub async fn run(self, sink: Sink) -> Summary {
        let Self {
            spec,
            writer,
            run_writes,
        } = self;
        let redactor = spec.redactor.clone();
        let runs_agents = matches!(spec.input, RunInput::Topology(_));
        let history = writer.open(RunExtras {
            files: spec.topology.files.clone(),
            redactor: redactor.clone(),
            listed: runs_agents || matches!(spec.origin, Origin::Rejudge { .. }),
            has_outputs: runs_agents,
        });
        let journal = WatchedJournal {
            history,
            sink,
            ended_us: OnceLock::new(),
        };
        let under_way = run_writes.begin_run();
        let mut summary = engine::run(spec, &journal).await;
        drop(under_way);

        let at_us = journal.ended_us.get().copied().unwrap_or_default();
        let show = |kind| (journal.sink)(Event { kind, at_us });
        if let Err(error) = journal.history.end().await {
            let message = format!("this run was not stored in history: {error}");
            let message = redactor.text(&message).into_owned();
            summary.warnings.push(message.clone());
            show(EventKind::Warning { message });
        }
        show(EventKind::RunEnded(Box::new(summary.clone())));
        summary
    }

    /// Runs it with nobody watching, and gives the run without its requests and responses.
    pub(crate) async fn finish(mut self, cancel: &CancellationToken) -> Run {
        self.spec.cancel = cancel.child_token();
        let (sender, events) = std::sync::mpsc::channel();
        let keep = move |event: Event| {
            if !event.kind.is_traffic() {
                _ = sender.send(event);
            }
        };
        self.run(Box::new(keep)).await;
        events.try_iter().collect()
    }
}
