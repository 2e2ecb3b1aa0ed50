//! The files around the database: its folder, the locks of live runs, and the change signal.
//!
//! A cloned workspace may bring this folder along, so no link in it is ever followed.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::DatabaseError;

/// The `.gitignore` names only our own files, because `GATEWATCH_STATE_DIR` may hold others.
const IGNORED: &str = "/.gitignore\n/runs.db*\n/live/\n";

/// A file's device and inode.
pub(super) type FileIdentity = (u64, u64);

#[derive(Debug)]
pub(super) struct Folder {
    path: PathBuf,
    /// The user named this folder, so it may be a link, and its parents are made. A workspace that
    /// has been deleted must not be brought back as an empty folder.
    is_chosen: bool,
}

impl Folder {
    pub fn of(root: &Path) -> Self {
        match crate::workspace::moved_state_folder() {
            Some(path) => Self {
                path,
                is_chosen: true,
            },
            None => Self {
                path: root.join(".gatewatch"),
                is_chosen: false,
            },
        }
    }

    pub fn database(&self) -> PathBuf {
        self.path.join("runs.db")
    }

    /// The folder that holds a locked file for each run under way, and the file that signals a
    /// write.
    pub fn live(&self) -> PathBuf {
        self.path.join("live")
    }

    /// The database's write-ahead log.
    pub fn log(&self) -> PathBuf {
        self.path.join("runs.db-wal")
    }

    /// The folder for what could not be written while another process kept the write lock.
    pub fn waiting(&self) -> PathBuf {
        self.path.join("runs.db-waiting")
    }

    /// Comes before each use of the folder. A link in place of the folder or the database may be
    /// someone's history, and is refused. Any other is removed, which leaves its target alone.
    pub fn shut_out_links(&self) -> Result<(), DatabaseError> {
        if !self.is_chosen && is_foreign(&self.path) {
            return Err(DatabaseError::Link(self.path.clone()));
        }
        if is_foreign(&self.database()) {
            return Err(DatabaseError::Link(self.database()));
        }
        // A file here would leave a run that is locked out with nowhere to wait.
        if self.waiting().is_file() {
            _ = fs::remove_file(self.waiting());
        }
        let others = [
            self.log(),
            self.path.join("runs.db-shm"),
            self.path.join("runs.db-journal"),
            self.waiting(),
            self.ignore_file(),
            self.live(),
            self.signal_file(),
        ];
        for path in others {
            if is_foreign(&path) {
                _ = fs::remove_file(&path);
                if is_foreign(&path) {
                    return Err(DatabaseError::Link(path));
                }
            }
        }
        Ok(())
    }

    /// Makes whatever is missing. SQLite gives its side files the database's own permissions.
    pub fn create(&self) -> io::Result<()> {
        create_private(&self.path, self.is_chosen)?;
        create_private(&self.live(), false)?;
        let ignore = self.ignore_file();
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
            .open(self.signal_file())
            .and_then(|mut file| file.write_all(b"\n"));
    }

    fn signal_file(&self) -> PathBuf {
        self.live().join("changed")
    }

    fn ignore_file(&self) -> PathBuf {
        self.path.join(".gitignore")
    }

    /// An id that was read from a database must not lead out of the folder.
    fn claim_file(&self, run_id: &str) -> Option<PathBuf> {
        let path = self.live().join(run_id);
        let is_inside = run_id.chars().all(char::is_alphanumeric)
            && !is_foreign(&self.live())
            && !is_foreign(&path);
        is_inside.then_some(path)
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

/// Whether something other than a plain file or folder is at `path`.
fn is_foreign(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Makes a folder that only its owner can read, unless it is there.
pub(super) fn create_private(path: &Path, with_parents: bool) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    unless_present(builder.recursive(with_parents).create(path))
}

/// How to write a file that only its owner can read.
pub(super) fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true);
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.mode(0o600).custom_flags(nix::libc::O_NOFOLLOW);
    }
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
