//! The file events of one save, and how long to wait for more of them.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use notify::Event;
use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind};

use super::folders::{Relevance, WatchedFolders};

/// The steps of one save follow each other within this time.
const QUIET: Duration = Duration::from_millis(10);
/// A change to many files, such as a checkout, may pause for this long between two of them.
const BURST_QUIET: Duration = Duration::from_millis(150);
/// A batch of more paths than this is a burst.
const BURST_FILES: usize = 4;
/// How long a file may stay missing, empty or open for writing before it is believed.
const GRACE: Duration = Duration::from_millis(500);
/// Files that never stop changing are loaded after this time.
pub const LONGEST_WAIT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct EventBatch {
    paths: BTreeSet<PathBuf>,
    /// The files that were written to and not yet closed. Only Linux reports a close.
    open: HashSet<PathBuf>,
    began: Option<Instant>,
    /// When the last event came that may change the workspace. Other events, such as those of a
    /// growing log, delay nothing.
    last_source_event: Option<Instant>,
}

impl EventBatch {
    pub fn of(path: PathBuf, now: Instant) -> Self {
        let mut batch = Self {
            paths: BTreeSet::from([path]),
            ..Self::default()
        };
        batch.ask_for_load(now);
        batch
    }

    pub fn ask_for_load(&mut self, now: Instant) {
        self.began.get_or_insert(now);
        self.last_source_event = Some(now);
    }

    pub fn add(&mut self, event: &Event, folders: &WatchedFolders, now: Instant) {
        let is_close = event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
        let is_write = matches!(event.kind, EventKind::Modify(ModifyKind::Data(_)));
        if event.kind.is_access() && !is_close {
            return;
        }
        for path in &event.paths {
            match folders.relevance(path) {
                Relevance::None => continue,
                Relevance::Other => {
                    self.began.get_or_insert(now);
                }
                Relevance::Source => {
                    self.ask_for_load(now);
                    if cfg!(target_os = "linux") && is_write {
                        self.open.insert(path.clone());
                    } else if is_close || event.kind.is_remove() {
                        self.open.remove(path);
                    }
                }
            }
            self.paths.insert(path.clone());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.began.is_none()
    }

    pub fn may_reload(&self) -> bool {
        self.last_source_event.is_some()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }

    pub fn is_overdue(&self, now: Instant) -> bool {
        self.began.is_some_and(|began| now - began > LONGEST_WAIT)
    }

    /// How much longer to wait for another event, or `None` if the batch is still empty.
    pub fn remaining_quiet(&self, now: Instant) -> Option<Duration> {
        let (since, quiet) = match self.last_source_event {
            Some(last) if self.paths.len() <= BURST_FILES => (last, QUIET),
            last => (last.or(self.began)?, BURST_QUIET),
        };
        Some(quiet.saturating_sub(now - since))
    }

    /// How much longer to wait for a file that looks half saved, if there is one.
    pub fn remaining_grace(&self, folders: &WatchedFolders, now: Instant) -> Option<Duration> {
        let waited = now - self.last_source_event?;
        if waited >= GRACE || self.is_overdue(now) {
            return None;
        }
        let is_unfinished = |path: &Path| match std::fs::metadata(path) {
            Ok(file) if file.is_dir() => path
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_none()),
            Ok(file) => file.len() == 0 || self.open.contains(path),
            Err(_) => folders.existed_at_load(path),
        };
        self.paths()
            .any(|path| folders.relevance(path) == Relevance::Source && is_unfinished(path))
            .then_some(GRACE - waited)
    }
}
