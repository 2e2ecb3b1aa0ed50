//! Hearing that some process has written to the history, or has died while writing.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::History;

/// This wait joins a burst of signals into one, and outlasts the moment between a file's closing
/// and its unlocking.
const SETTLE: Duration = Duration::from_millis(10);
/// How often the history is looked at where the system has no watches to spare.
const POLL: Duration = Duration::from_secs(1);

enum Signal {
    Written,
    /// A folder on the way to the history came or went.
    Moved,
    Stop,
}

/// Watches until it is dropped.
pub struct HistoryWatch(Sender<Signal>);

impl Drop for HistoryWatch {
    fn drop(&mut self) {
        _ = self.0.send(Signal::Stop);
    }
}

impl History {
    /// Calls `on_change`, on another thread, after each write from now on.
    pub fn watch(&self, on_change: impl FnMut() + Send + 'static) -> HistoryWatch {
        let (signals, inbox) = mpsc::channel();
        let mut watch = FolderWatch {
            live: self.folder.live(),
            signals: signals.clone(),
            watcher: None,
        };
        watch.arm();
        std::thread::spawn(move || watch.serve(&inbox, on_change));
        HistoryWatch(signals)
    }
}

struct FolderWatch {
    live: PathBuf,
    signals: Sender<Signal>,
    watcher: Option<RecommendedWatcher>,
}

impl FolderWatch {
    fn serve(mut self, inbox: &Receiver<Signal>, mut on_change: impl FnMut()) {
        loop {
            let first = if self.watcher.is_some() {
                inbox.recv().ok()
            } else {
                inbox.recv_timeout(POLL).ok()
            };
            std::thread::sleep(SETTLE);
            let mut moved = self.watcher.is_none();
            for signal in first.into_iter().chain(inbox.try_iter()) {
                match signal {
                    Signal::Written => {}
                    Signal::Moved => moved = true,
                    Signal::Stop => return,
                }
            }
            if moved {
                self.arm();
            }
            on_change();
        }
    }

    /// Watches the `live` folder and the two above it, or else the nearest that exists.
    fn arm(&mut self) {
        let (live, signals) = (self.live.clone(), self.signals.clone());
        let relay = move |event: notify::Result<notify::Event>| {
            let signal = event.map_or(Some(Signal::Moved), |event| signal_for(&event, &live));
            if let Some(signal) = signal {
                _ = signals.send(signal);
            }
        };
        let top = self
            .live
            .ancestors()
            .skip(2)
            .position(Path::is_dir)
            .unwrap_or(0)
            + 2;
        let folders: Vec<&Path> = self.live.ancestors().take(top + 1).collect();
        self.watcher = notify::recommended_watcher(relay)
            .ok()
            .and_then(|mut watcher| {
                // From the top down, so that a folder made meanwhile is either found or announced.
                let mut present = folders.into_iter().rev().filter(|folder| folder.is_dir());
                present
                    .try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))
                    .ok()?;
                Some(watcher)
            });
    }
}

fn signal_for(event: &notify::Event, live: &Path) -> Option<Signal> {
    // A killed run's lock file is closed for it.
    let is_a_read = match event.kind {
        EventKind::Access(access) => access != AccessKind::Close(AccessMode::Write),
        _ => false,
    };
    if is_a_read {
        None
    } else if event.need_rescan() || event.paths.iter().any(|path| live.starts_with(path)) {
        Some(Signal::Moved)
    } else {
        event
            .paths
            .iter()
            .any(|path| path.starts_with(live))
            .then_some(Signal::Written)
    }
}
