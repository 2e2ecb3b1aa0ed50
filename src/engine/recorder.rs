//! The one way out for events, on which they are numbered, stamped and redacted.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use async_trait::async_trait;
use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::redact::Redactor;
use crate::run::{
    ApprovalId, CallId, CheckId, Event, EventKind, Source, SourceId, SourceKind, TaskId, ToolId,
};

/// Where a run's events go.
#[async_trait]
pub trait Journal: Send + Sync {
    /// Takes each event as it happens. It must not block.
    fn record(&self, event: Event);

    /// Waits until the events so far would survive a crash of the process or the machine.
    async fn persist(&self) -> Result<(), JournalError>;
}

pub type JournalError = Box<dyn Error + Send + Sync>;

pub(super) struct Recorder<'a> {
    pub redactor: Arc<Redactor>,
    journal: &'a dyn Journal,
    started: Instant,
    counts: Mutex<Counts>,
    sources: Mutex<HashMap<(String, SourceKind), SourceId>>,
    warnings: Mutex<IndexSet<String>>,
    has_lapsed: AtomicBool,
}

/// How many ids of each kind have been given out.
#[derive(Default)]
pub(super) struct Counts {
    tasks: usize,
    calls: usize,
    tools: usize,
    checks: usize,
    sources: usize,
    approvals: usize,
}

/// An id that the recorder gives out.
pub(super) trait Counted: Copy + From<usize> {
    fn count(counts: &mut Counts) -> &mut usize;
}

macro_rules! counted {
    ($($id:ty => $field:ident),*) => {
        $(impl Counted for $id {
            fn count(counts: &mut Counts) -> &mut usize {
                &mut counts.$field
            }
        })*
    };
}

counted! {
    TaskId => tasks,
    CallId => calls,
    ToolId => tools,
    CheckId => checks,
    SourceId => sources,
    ApprovalId => approvals
}

impl<'a> Recorder<'a> {
    pub fn new(journal: &'a dyn Journal, redactor: Arc<Redactor>) -> Self {
        Self {
            redactor,
            journal,
            started: Instant::now(),
            counts: Mutex::default(),
            sources: Mutex::default(),
            warnings: Mutex::default(),
            has_lapsed: AtomicBool::new(false),
        }
    }

    pub fn elapsed_us(&self) -> u64 {
        self.started
            .elapsed()
            .as_micros()
            .try_into()
            .unwrap_or(u64::MAX)
    }

    pub fn emit(&self, mut kind: EventKind) {
        kind.redact(&self.redactor);
        self.journal.record(Event {
            kind,
            at_us: self.elapsed_us(),
        });
    }

    /// Gives out the next id of its kind, and emits the event that introduces it.
    pub fn introduce<Id: Counted>(&self, event: impl FnOnce(Id) -> EventKind) -> Id {
        // The lock is held while the event goes out, so that ids appear in their order.
        let mut counts = self.counts.lock();
        let count = Id::count(&mut counts);
        let id = Id::from(*count);
        *count += 1;
        self.emit(event(id));
        id
    }

    /// The id of a source, which is recorded the first time that any task is given it.
    pub fn source(&self, name: &str, kind: SourceKind) -> SourceId {
        let mut sources = self.sources.lock();
        *sources
            .entry((name.to_owned(), kind))
            .or_insert_with_key(|(name, kind)| {
                self.introduce(|source| {
                    EventKind::SourceAdded(Source {
                        source,
                        name: name.clone(),
                        kind: kind.clone(),
                    })
                })
            })
    }

    /// Records a warning, unless it has been given already.
    pub fn warn(&self, message: String) {
        if self.warnings.lock().insert(message.clone()) {
            self.emit(EventKind::Warning { message });
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().iter().cloned().collect()
    }

    /// Makes the events so far durable. If that fails, the run goes on with a warning, and does not
    /// wait for the journal again.
    pub async fn persist(&self) {
        if self.has_lapsed.load(Ordering::Relaxed) {
            return;
        }
        if let Err(error) = self.journal.persist().await {
            self.has_lapsed.store(true, Ordering::Relaxed);
            self.warn(format!(
                "the history may lack this run's calls of tools that write: {error}"
            ));
        }
    }
}
