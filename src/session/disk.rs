//! Whether the loaded workspace is still the one on disk, for a run that cannot await the watcher.
//!
//! Only a moved link and the work of git are looked for. Anything else may be half of a save, which
//! the watcher waits out.

use std::path::PathBuf;

use crate::workspace::{Checkouts, IndexStamps, Loader, Workspace};

pub(super) struct Disk {
    /// The workspace's path as it was given, which may lead through links.
    root: PathBuf,
    checkouts: Checkouts,
    /// The index as it was when the workspace was last known to match the files.
    matched: IndexStamps,
}

impl Disk {
    pub fn loaded_by(loader: &Loader) -> Self {
        let (checkouts, matched) = loader.checkouts();
        Self {
            root: loader.given_root().to_owned(),
            checkouts,
            matched,
        }
    }

    /// The workspace on disk, if it is no longer `loaded`. It blocks during a checkout.
    pub fn newer_than(&mut self, loaded: &Workspace) -> Option<Workspace> {
        let is_relinked = self.root != loaded.root
            && self
                .root
                .canonicalize()
                .is_ok_and(|real| real != loaded.root);
        if !is_relinked && !self.has_git_moved() {
            return None;
        }
        let stamps = self.checkouts.wait_until_idle();
        let is_outdated = is_relinked || has_changed(loaded);
        let newer = is_outdated.then(|| Loader::new(&self.root).load());
        self.matched = stamps;
        newer
    }

    pub fn has_git_moved(&self) -> bool {
        self.checkouts.has_moved_since(&self.matched)
    }
}

fn has_changed(workspace: &Workspace) -> bool {
    workspace.topologies.iter().any(|entry| {
        let Ok(topology) = &entry.resolved else {
            return true;
        };
        topology.files.iter().any(|file| {
            let text = std::fs::read_to_string(workspace.root.join(&file.path));
            !text.is_ok_and(|text| text == file.text)
        })
    })
}
