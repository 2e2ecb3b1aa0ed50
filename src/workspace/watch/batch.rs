//! The file events of one save, and how long to wait for more of them.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use notify::Event;
use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind};

use super::folders::{Folders, Relevance};

/// The steps of one save follow each other within this.
const QUIET: Duration = Duration::from_millis(10);
/// A checkout pauses between its files for longer.
const BURST_QUIET: Duration = Duration::from_millis(150);
const BURST_FILES: usize = 4;
/// How long a file may stay missing, empty or open for writing before it is believed.
const GRACE: Duration = Duration::from_millis(500);
/// Files that never stop changing are loaded after this.
pub const LONGEST_WAIT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Batch {
    paths: BTreeSet<PathBuf>,
    /// Written to and not yet closed. Only Linux says when a file is closed.
    open: HashSet<PathBuf>,
    began: Option<Instant>,
    /// Of the last event that may change the workspace. Others, such as a growing log, delay nothing.
    last_source_event: Option<Instant>,
}

impl Batch {
    pub fn of(path: PathBuf) -> Self {
        let mut batch = Self {
            paths: BTreeSet::from([path]),
            ..Self::default()
        };
        batch.recheck();
        batch
    }

    /// Asks for a load.
    pub fn recheck(&mut self) {
        self.began.get_or_insert_with(Instant::now);
        self.last_source_event = Some(Instant::now());
    }

    pub fn add(&mut self, event: &Event, folders: &Folders) {
        let is_close = event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
        for path in event
            .paths
            .iter()
            .filter(|_| is_close || !event.kind.is_access())
        {
            match folders.relevance(path) {
                Relevance::None => continue,
                Relevance::Other => _ = self.began.get_or_insert_with(Instant::now),
                Relevance::Source => {
                    self.recheck();
                    if cfg!(target_os = "linux")
                        && matches!(event.kind, EventKind::Modify(ModifyKind::Data(_)))
                    {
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

    pub fn is_overdue(&self) -> bool {
        self.began
            .is_some_and(|began| began.elapsed() > LONGEST_WAIT)
    }

    /// `None` while there is nothing to wait after.
    pub fn remaining_quiet(&self) -> Option<Duration> {
        let (since, quiet) = match self.last_source_event {
            Some(last) if self.paths.len() <= BURST_FILES => (last, QUIET),
            last => (last.or(self.began)?, BURST_QUIET),
        };
        Some(quiet.saturating_sub(since.elapsed()))
    }

    /// `None` unless a file looks half saved, and may yet be finished.
    pub fn remaining_grace(&self, folders: &Folders) -> Option<Duration> {
        let remaining = GRACE
            .checked_sub(self.last_source_event?.elapsed())
            .filter(|_| !self.is_overdue())?;
        let is_unfinished = |path: &Path| match std::fs::metadata(path) {
            Ok(file) if file.is_dir() => path
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_none()),
            Ok(file) => file.len() == 0 || self.open.contains(path),
            Err(_) => folders.was_loaded(path),
        };
        self.paths()
            .any(|path| folders.relevance(path) == Relevance::Source && is_unfinished(path))
            .then_some(remaining)
    }
}
