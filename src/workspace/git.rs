//! Tells whether git is changing the files of a workspace.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::source::FileStamp;

/// A lock that is older than this was left behind, or is held by something other than a checkout.
pub(super) const LONGEST_CHECKOUT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The git folders of the checkouts that a workspace lies in: a submodule's, then its parent's.
#[derive(Clone, Default)]
pub struct Checkouts(Vec<PathBuf>);

/// Differs from an earlier one if git has finished a change since.
#[derive(Clone, Default, PartialEq)]
pub struct IndexStamps(Vec<Option<FileStamp>>);

impl Checkouts {
    pub fn around(root: &Path) -> Self {
        // Git sets this for a hook, and holds its lock until the hook has ended.
        if std::env::var_os("GIT_INDEX_FILE").is_some() {
            return Self::default();
        }
        Self(root.ancestors().filter_map(git_folder).collect())
    }

    /// Blocks while git holds an index lock, but not for long.
    pub fn wait_until_idle(&self) -> IndexStamps {
        let began = Instant::now();
        while self.is_busy() && began.elapsed() < LONGEST_CHECKOUT {
            std::thread::sleep(POLL_INTERVAL);
        }
        self.stamps()
    }

    /// Whether git has been at work since `then` was taken.
    pub fn has_moved_since(&self, then: &IndexStamps) -> bool {
        // The lock is looked at first, because it is renamed to become the index.
        self.is_busy() || self.stamps() != *then
    }

    fn is_busy(&self) -> bool {
        self.0.iter().any(|folder| {
            let lock = folder.join("index.lock").metadata();
            lock.and_then(|lock| lock.modified()).is_ok_and(|time| {
                let age = time.elapsed().unwrap_or_else(|ahead| ahead.duration());
                age < LONGEST_CHECKOUT
            })
        })
    }

    fn stamps(&self) -> IndexStamps {
        let stamp = |folder: &PathBuf| FileStamp::at(&folder.join("index"));
        IndexStamps(self.0.iter().map(stamp).collect())
    }
}

/// In a worktree or a submodule, `.git` is a file that names the real folder.
fn git_folder(checkout: &Path) -> Option<PathBuf> {
    let entry = checkout.join(".git");
    let kind = entry.metadata().ok()?;
    if !kind.is_file() {
        return Some(entry);
    }
    let text = std::fs::read_to_string(entry).ok()?;
    Some(checkout.join(text.strip_prefix("gitdir:")?.trim()))
}
