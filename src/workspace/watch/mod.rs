//! Reloads a workspace when a save has settled.

mod batch;
mod folders;
mod others;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::{Config, Event, EventKindMask, RecommendedWatcher};

use self::batch::Batch;
use self::folders::Folders;
use self::others::Others;
use super::{Loader, Workspace};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// What the watcher saw after a save had settled.
pub enum Change {
    /// A file that the workspace is resolved from says something else now.
    Reloaded(Arc<Workspace>),
    /// Only another file changed, such as a validator's source, so MCP servers are out of date.
    OtherFile,
    /// Something that the user should know, such as why it fell back to polling.
    Notice(String),
}

enum Message {
    Event(notify::Result<Event>),
    Stop,
}

/// Watches a workspace on a thread of its own until it is dropped.
pub struct Watcher(Sender<Message>);

impl Watcher {
    /// Takes over a loader that has loaded once. No save since that load is missed.
    pub fn start(loader: Loader, on_change: impl FnMut(Change) + Send + 'static) -> Self {
        Self::start_with::<RecommendedWatcher>(loader, on_change)
    }

    /// As `start`, with `W` as the source of file events.
    pub fn start_with<W: notify::Watcher + 'static>(
        loader: Loader,
        on_change: impl FnMut(Change) + Send + 'static,
    ) -> Self {
        let (sender, messages) = mpsc::channel();
        let events = sender.clone();
        std::thread::spawn(move || {
            // Reading a file is an event too, and each load reads.
            let config = Config::default()
                .with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
            let source = W::new(move |event| _ = events.send(Message::Event(event)), config);
            let folders =
                Folders::new(source.map(|source| Box::new(source) as Box<dyn notify::Watcher>));
            let others = Others::since(loader.loaded_at);
            Follower {
                loader,
                folders,
                others,
                messages,
                on_change: Box::new(on_change),
            }
            .run();
        });
        Self(sender)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // The thread is gone only if the callback panicked.
        let _ = self.0.send(Message::Stop);
    }
}

struct Follower {
    loader: Loader,
    folders: Folders,
    others: Others,
    messages: Receiver<Message>,
    on_change: Box<dyn FnMut(Change)>,
}

impl Follower {
    /// Ends with `None` when the watcher is dropped.
    fn run(mut self) -> Option<()> {
        self.folders.aim_at(&self.loader.files);
        let mut batch = self.everything();
        loop {
            batch = self.absorb(batch)?;
            if let Some(reason) = self.folders.take_failure() {
                let interval = POLL_INTERVAL.as_millis();
                (self.on_change)(Change::Notice(format!(
                    "checking files every {interval} ms, because {reason}"
                )));
            }
            if batch.is_empty() && self.folders.is_polling() {
                self.receive(&mut batch, Some(POLL_INTERVAL))?;
                batch = self.everything();
            }
            self.settle(&mut batch)?;
        }
    }

    fn everything(&self) -> Batch {
        Batch::of(self.loader.files.root().to_owned())
    }

    /// Adds the next event to `batch`, and says whether one came in time.
    fn receive(&mut self, batch: &mut Batch, wait: Option<Duration>) -> Option<bool> {
        match self.messages.recv_timeout(wait.unwrap_or(Duration::MAX)) {
            Ok(Message::Event(Ok(event))) if !event.need_rescan() => {
                batch.add(&event, &self.folders)
            }
            // Events were lost.
            Ok(Message::Event(_)) => *batch = self.everything(),
            Err(RecvTimeoutError::Timeout) => return Some(false),
            Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return None,
        }
        Some(true)
    }

    fn settle(&mut self, batch: &mut Batch) -> Option<()> {
        loop {
            while self.receive(batch, batch.remaining_quiet())? && !batch.is_overdue() {}
            let Some(grace) = batch.remaining_grace(&self.folders) else {
                return Some(());
            };
            self.receive(batch, Some(grace))?;
        }
    }

    /// Reports what a batch changed. Returns what is left to look at.
    fn absorb(&mut self, mut batch: Batch) -> Option<Batch> {
        let began = Instant::now();
        let (mut reloaded, mut others_changed, mut has_loaded) = (None, false, false);
        loop {
            for path in batch.paths() {
                others_changed |= self.others.update(path, &mut self.folders);
            }
            let mut is_in_flux = false;
            if batch.may_reload() {
                let (workspace, changed) = self.loader.load_and_compare();
                has_loaded = true;
                is_in_flux = changed && self.folders.is_polling();
                reloaded = changed.then_some(workspace).or(reloaded);
            }
            // What was loaded while files were still being written is not their final state.
            batch = if is_in_flux {
                self.everything()
            } else {
                Batch::default()
            };
            while began.elapsed() < batch::LONGEST_WAIT
                && self.receive(&mut batch, Some(Duration::ZERO))?
            {}
            if !batch.may_reload() || began.elapsed() > batch::LONGEST_WAIT {
                break;
            }
            self.settle(&mut batch)?;
        }
        match reloaded {
            Some(workspace) => (self.on_change)(Change::Reloaded(Arc::new(workspace))),
            None if others_changed => (self.on_change)(Change::OtherFile),
            None => {}
        }
        // A folder that was not watched until now may have changed since it was read.
        if has_loaded && self.folders.aim_at(&self.loader.files) {
            batch.recheck();
        }
        Some(batch)
    }
}
