//! Run history in SQLite. `docs/history.md` describes the stored format.

mod codec;
mod database;
mod folder;
mod journal;
mod outputs;
mod patch;
mod read;
mod upkeep;
mod watch;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use folder::Folder;
pub use journal::{Opening, is_traffic};
pub use outputs::{Output, OutputGroup};
pub use read::{Cursor, Filter, Rejection, RunRow, Tail};
pub use watch::HistoryWatch;
pub use writer::{Entry, Writer};

/// A workspace's stored runs. Its methods block, and reading creates nothing.
#[derive(Debug, Clone)]
pub struct History {
    folder: Arc<Folder>,
}

impl History {
    /// The history in `.gatewatch` under `root`, or in `GATEWATCH_STATE_DIR`.
    pub fn of(root: &Path) -> Self {
        Self {
            folder: Arc::new(Folder::of(root)),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.database()
    }

    fn fail(&self, fault: Fault) -> Error {
        Error(format!("{}: {fault}", self.path().display()))
    }
}

/// Why history could not be read or written, worded for a person.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("it has format {0}, from a newer gatewatch, and this one reads format {known}; upgrade gatewatch", known = database::FORMAT)]
    Newer(i64),
    #[error("it is damaged ({0}); move it aside to start a new history")]
    Damaged(String),
    #[error(transparent)]
    Sqlite(rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Fault {
    fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => Self::damaged(error),
            _ => Self::Sqlite(error),
        }
    }
}
