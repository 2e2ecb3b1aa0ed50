//! The watcher's loop: wait for a save to settle, load, report, and wait again.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use super::batch::{EventBatch, LONGEST_WAIT};
use super::folders::WatchedFolders;
use super::other_files::OtherFiles;
use super::{Arrival, Change, EventInbox};
use crate::workspace::Loader;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Reports changes until `inbox` says to stop. The events of `source` must arrive in `inbox`. If
/// `source` fails, now or later, the files are polled.
pub fn follow(
    loader: Loader,
    source: notify::Result<Box<dyn notify::Watcher>>,
    mut inbox: impl EventInbox,
    mut on_change: impl FnMut(Change),
) {
    let watch_loop = WatchLoop {
        folders: WatchedFolders::new(source),
        other_files: OtherFiles::after(&loader),
        loader,
        inbox: &mut inbox,
        on_change: &mut on_change,
    };
    let Err(Stopped) = watch_loop.run();
}

/// The inbox said to stop.
struct Stopped;

struct WatchLoop<'a> {
    loader: Loader,
    folders: WatchedFolders,
    other_files: OtherFiles,
    inbox: &'a mut dyn EventInbox,
    on_change: &'a mut dyn FnMut(Change),
}

impl WatchLoop<'_> {
    fn run(mut self) -> Result<Infallible, Stopped> {
        self.folders.aim_at(&self.loader);
        let mut batch = self.everything();
        loop {
            batch = self.absorb(batch)?;
            if let Some(reason) = self.folders.take_failure() {
                let interval = POLL_INTERVAL.as_millis();
                let notice = format!("checking files every {interval} ms, because {reason}");
                (self.on_change)(Change::Notice(notice));
            }
            if batch.is_empty() && self.folders.is_polling() {
                self.receive(&mut batch, Some(POLL_INTERVAL))?;
                batch = self.everything();
            }
            self.settle(&mut batch)?;
        }
    }

    /// A batch that has the whole workspace looked at again.
    fn everything(&self) -> EventBatch {
        EventBatch::of(self.loader.files.root().to_owned(), self.inbox.now())
    }

    /// Adds the next event to `batch`, and says whether one came within `limit`.
    fn receive(
        &mut self,
        batch: &mut EventBatch,
        limit: Option<Duration>,
    ) -> Result<bool, Stopped> {
        match self.inbox.receive(limit) {
            Some(Arrival::Event(Ok(event))) if !event.need_rescan() => {
                batch.add(&event, &self.folders, self.inbox.now());
            }
            // Events were lost.
            Some(Arrival::Event(_)) => *batch = self.everything(),
            Some(Arrival::Stop) => return Err(Stopped),
            None => return Ok(false),
        }
        Ok(true)
    }

    /// Gathers events until they pause and no file looks half saved.
    fn settle(&mut self, batch: &mut EventBatch) -> Result<(), Stopped> {
        loop {
            let quiet = batch.remaining_quiet(self.inbox.now());
            if self.receive(batch, quiet)? && !batch.is_overdue(self.inbox.now()) {
                continue;
            }
            let Some(grace) = batch.remaining_grace(&self.folders, self.inbox.now()) else {
                return Ok(());
            };
            self.receive(batch, Some(grace))?;
        }
    }

    /// Reports what a batch changed. Returns what is left to look at.
    fn absorb(&mut self, mut batch: EventBatch) -> Result<EventBatch, Stopped> {
        let deadline = self.inbox.now() + LONGEST_WAIT;
        let mut reloaded = None;
        let mut has_other_changed = false;
        let mut has_loaded = false;
        loop {
            for path in batch.paths() {
                has_other_changed |= self.other_files.update(path, &mut self.folders);
            }
            let mut is_in_flux = false;
            if batch.may_reload() {
                let (workspace, changed) = self.loader.load_and_compare();
                has_loaded = true;
                if changed {
                    reloaded = Some(workspace);
                    // Without events, only a load that finds nothing new shows that a save is over.
                    is_in_flux = self.folders.is_polling();
                }
                is_in_flux |= self.loader.has_git_moved();
            }
            // What was loaded while files were still being written is not their final state.
            batch = if is_in_flux {
                self.everything()
            } else {
                EventBatch::default()
            };
            while self.inbox.now() < deadline && self.receive(&mut batch, Some(Duration::ZERO))? {}
            if !batch.may_reload() || self.inbox.now() > deadline {
                break;
            }
            self.settle(&mut batch)?;
        }
        match reloaded {
            Some(workspace) => (self.on_change)(Change::Reloaded(Arc::new(workspace))),
            None if has_other_changed => (self.on_change)(Change::OtherFile),
            None => {}
        }
        let has_moved = self.folders.root() != self.loader.files.root();
        // A folder that has only just come to be watched may have changed since it was read.
        if has_loaded && self.folders.aim_at(&self.loader) {
            batch.ask_for_load(self.inbox.now());
        }
        if has_moved {
            self.other_files = OtherFiles::after(&self.loader);
            batch = self.everything();
        }
        Ok(batch)
    }
}
