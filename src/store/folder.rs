//! The files around the database: its folder, the locks of live runs, and the change signal.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// The `.gitignore` names only our own files, because `GATEWATCH_STATE_DIR` may hold others.
const IGNORED: &str = "/.gitignore\n/runs.db*\n/live/\n";

/// A file's device and inode.
pub(super) type FileIdentity = (u64, u64);

#[derive(Debug)]
pub(super) struct Folder {
    path: PathBuf,
    /// A workspace that has been deleted must not be brought back as an empty folder.
    creates_parents: bool,
}

impl Folder {
    pub fn of(root: &Path) -> Self {
        match crate::workspace::moved_state_folder() {
            Some(path) => Self {
                path,
                creates_parents: true,
            },
            None => Self {
                path: root.join(".gatewatch"),
                creates_parents: false,
            },
        }
    }

    pub fn database(&self) -> PathBuf {
        self.path.join("runs.db")
    }

    /// The folder that holds a locked file for each run under way, and the file that signals a write.
    pub fn live(&self) -> PathBuf {
        self.path.join("live")
    }

    /// Makes whatever is missing. SQLite gives its side files the database's own permissions.
    pub fn create(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        unless_present(builder.recursive(self.creates_parents).create(&self.path))?;
        unless_present(builder.create(self.live()))?;
        let ignore = self.path.join(".gitignore");
        if !fs::metadata(&ignore).is_ok_and(|file| file.len() > 0) {
            private().open(ignore)?.write_all(IGNORED.as_bytes())?;
        }
        // Closing any other handle on an existing database would drop this process's locks on it.
        unless_present(private().create_new(true).open(self.database()).map(drop))
    }

    /// Tells the database apart from another that has taken its place.
    pub fn identity(&self) -> Option<FileIdentity> {
        let file = fs::metadata(self.database()).ok()?;
        #[cfg(unix)]
        let identity = (
            std::os::unix::fs::MetadataExt::dev(&file),
            std::os::unix::fs::MetadataExt::ino(&file),
        );
        // Elsewhere, an open file cannot be replaced.
        #[cfg(not(unix))]
        let identity = (0, u64::from(file.is_file()));
        Some(identity)
    }

    /// Marks a run as live until the lock is dropped or its process dies.
    pub fn claim(&self, run_id: &str) -> io::Result<LiveLock> {
        let path = self.live().join(run_id);
        let file = private()
            .open(&path)
            .or_else(|_| self.create().and_then(|()| private().open(&path)))?;
        file.lock()?;
        Ok(LiveLock {
            path,
            _locked: file,
        })
    }

    pub fn is_claimed(&self, run_id: &str) -> bool {
        let file = self
            .claim_file(run_id)
            .and_then(|path| File::open(path).ok());
        file.is_some_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Removes what a killed run left behind.
    pub fn clear_claim(&self, run_id: &str) {
        if let Some(path) = self.claim_file(run_id) {
            _ = fs::remove_file(path);
        }
    }

    /// Wakes the watchers. Writes to the database cannot, because they come before their commit.
    pub fn signal(&self) {
        _ = private()
            .open(self.live().join("changed"))
            .and_then(|mut file| file.write_all(b"\n"));
    }

    /// An id that was read from a database must not lead out of the folder.
    fn claim_file(&self, run_id: &str) -> Option<PathBuf> {
        run_id
            .chars()
            .all(char::is_alphanumeric)
            .then(|| self.live().join(run_id))
    }
}

/// The locked file that marks a run as live.
pub(super) struct LiveLock {
    path: PathBuf,
    _locked: File,
}

impl Drop for LiveLock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn unless_present(created: io::Result<()>) -> io::Result<()> {
    created.or_else(|error| {
        if error.kind() == ErrorKind::AlreadyExists {
            Ok(())
        } else {
            Err(error)
        }
    })
}
