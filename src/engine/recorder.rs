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
    ApprovalId, CallId, CheckId, Event, EventKind, Holdings, Source, SourceClass, SourceId,
    SourceKind, SourceText, TaskId, ToolEnd, ToolId,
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
    /// The prompts, schemas and declarations so far, so that each is recorded once.
    prompts: Mutex<HashMap<(String, SourceKind), SourceId>>,
    /// The text of each source, if the run has a check that could be given it.
    texts: Option<Mutex<HashMap<SourceId, Arc<SourceText>>>>,
    holdings: Mutex<Holdings>,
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
    pub fn new(journal: &'a dyn Journal, redactor: Arc<Redactor>, has_checks: bool) -> Self {
        Self {
            redactor,
            journal,
            started: Instant::now(),
            counts: Mutex::default(),
            prompts: Mutex::default(),
            texts: has_checks.then(Mutex::default),
            holdings: Mutex::default(),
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
        match &kind {
            EventKind::TaskPlanned(start) => self.holdings.lock().plan_task(start.parent),
            EventKind::TaskStarted { task, builds_on } => {
                self.holdings.lock().start_task(*task, builds_on)
            }
            EventKind::CallStarted(start) => self.holdings.lock().start_call(start),
            _ => {}
        }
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

    pub fn input_source(&self, input: &str) -> SourceId {
        let source = self.add_source("input", SourceKind::Input);
        self.keep_text(source, || {
            SourceText::new(SourceClass::Input, "input", self.hidden(input))
        });
        source
    }

    /// The id of a prompt, schema or declaration, which is recorded the first time that it is
    /// given.
    pub fn prompt_source(
        &self,
        name: &str,
        text: String,
        kind: fn(String) -> SourceKind,
    ) -> SourceId {
        let mut prompts = self.prompts.lock();
        let entry = prompts.entry((name.to_owned(), kind(text.clone())));
        *entry.or_insert_with_key(|(name, kind)| {
            let source = self.add_source(name, kind.clone());
            self.keep_text(source, || {
                SourceText::new(SourceClass::Prompt, name, self.hidden(&text))
            });
            source
        })
    }

    /// Records what the program `name` returned to a task's agent as a source. `arguments` are
    /// those that it may have echoed.
    pub fn result_source(
        &self,
        task: TaskId,
        tool: ToolId,
        name: &str,
        arguments: Option<&str>,
        end: &ToolEnd,
    ) -> SourceId {
        let never_echoes = arguments.is_none();
        let source = self.add_source(name, SourceKind::Tool { tool, never_echoes });
        self.holdings.lock().add_result(task, tool, source);
        self.keep_text(source, || {
            SourceText::of_result(name, end, arguments.map(|it| self.hidden(it)))
        });
        source
    }

    /// The sources in `given`, and those that any of `tasks` has.
    pub fn sources_of(
        &self,
        given: &[SourceId],
        tasks: impl Iterator<Item = TaskId>,
    ) -> Vec<Arc<SourceText>> {
        let Some(texts) = &self.texts else {
            return Vec::new();
        };
        let mut ids: IndexSet<SourceId> = given.iter().copied().collect();
        for task in tasks {
            ids.extend(self.holdings.lock().of(task));
        }
        let texts = texts.lock();
        let mut sources: Vec<_> = ids.iter().map(|id| texts[id].clone()).collect();
        sources.sort_by_key(|source| source.class);
        sources
    }

    fn add_source(&self, name: &str, kind: SourceKind) -> SourceId {
        let name = name.to_owned();
        self.introduce(|source| EventKind::SourceAdded(Source { source, name, kind }))
    }

    fn keep_text(&self, source: SourceId, text: impl FnOnce() -> SourceText) {
        if let Some(texts) = &self.texts {
            texts.lock().insert(source, Arc::new(text()));
        }
    }

    fn hidden(&self, text: &str) -> String {
        self.redactor.text(text).into_owned()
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
