//! Reloads a workspace when a save has settled.
//!
//! `folders` decides what is watched and which events matter. Events arrive through an
//! `EventInbox`, which is also the only clock here, so that a test can stage the passing of time.
//! `batch` gathers the events of one save and says how long to wait for more. `follow` then loads
//! the workspace, asks `other_files` about the files that are not loaded, and reports at most one
//! `Change`. What `run_writes` takes for the work of a run is no change.

mod batch;
mod folders;
mod follow;
mod inbox;
mod other_files;
mod run_writes;

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use notify::{Config, EventHandler, EventKindMask, RecommendedWatcher};

pub use self::follow::follow;
pub use self::inbox::{Arrival, EventInbox};
pub use self::run_writes::{RunWrites, is_log};
use super::{Loader, Workspace};

/// What the watcher saw after a save had settled.
pub enum Change {
    /// A file that the workspace is resolved from has changed.
    Reloaded(Arc<Workspace>),
    /// Only another file changed, such as a validator's source, so MCP servers are out of date.
    OtherFile,
    /// Something that the user should know, such as why the watcher fell back to polling.
    Notice(String),
}

/// Watches a workspace on a thread of its own until it is dropped.
pub struct Watcher(Sender<Arrival>);

impl Watcher {
    /// Takes over a loader that has loaded once. No save since that load is missed.
    pub fn start(loader: Loader, on_change: impl FnMut(Change) + Send + 'static) -> Self {
        let (sender, inbox) = mpsc::channel();
        let events = sender.clone();
        std::thread::spawn(move || {
            let source = system_events(move |event| {
                // Nobody receives once the watcher has stopped.
                let _ = events.send(Arrival::Event(event));
            });
            follow(loader, source, inbox, on_change);
        });
        Self(sender)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // The thread is gone only if the callback panicked.
        let _ = self.0.send(Arrival::Stop);
    }
}

/// The operating system's source of file events, with nothing watched yet.
pub fn system_events(handler: impl EventHandler) -> notify::Result<Box<dyn notify::Watcher>> {
    // Opening a file is an event too, and each load opens files.
    let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
    let config = Config::default().with_event_kinds(kinds);
    let source = <RecommendedWatcher as notify::Watcher>::new(handler, config)?;
    Ok(Box::new(source))
}
