//! Why history could not be read or written, worded for a person.

use std::path::PathBuf;
use std::sync::Arc;

use rusqlite::{ErrorCode, ffi};

use crate::run::Format;

/// It can be cloned, because every run in a batch that failed is told why.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", .path.display())]
    Database {
        path: PathBuf,
        cause: Arc<DatabaseError>,
    },
    #[error("no run has been stored yet")]
    NoRunYet,
    #[error("there is no stored run `{0}`; `gatewatch runs` lists them")]
    UnknownRun(String),
    #[error("`{name}` starts several runs' ids, such as {}", .ids.join(", "))]
    AmbiguousRun { name: String, ids: Vec<String> },
    #[error("the thread that writes history has stopped")]
    WriterStopped,
}

#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    #[error(
        "it has format {0}, from a newer gatewatch, and this one reads format {known}; \
         upgrade gatewatch",
        known = Format::CURRENT
    )]
    Newer(i64),
    #[error("it is damaged ({0}); move it aside to start a new history")]
    Damaged(String),
    #[error(
        "{} is a link or a special file, which history does not follow; remove it, \
         or name a folder in GATEWATCH_STATE_DIR",
        .0.display()
    )]
    Link(PathBuf),
    #[error(transparent)]
    Sqlite(rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl DatabaseError {
    pub(super) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    /// Whether another process holds a lock that was needed.
    pub(super) fn is_busy(&self) -> bool {
        matches!(
            self.code(),
            Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed)
        )
    }

    /// Whether the disk had no room for the write-ahead log, or for the index of that log.
    pub(super) fn is_full(&self) -> bool {
        let Self::Sqlite(rusqlite::Error::SqliteFailure(failure, _)) = self else {
            return false;
        };
        matches!(
            failure.extended_code.get(),
            ffi::SQLITE_FULL | ffi::SQLITE_IOERR_SHMOPEN | ffi::SQLITE_IOERR_SHMSIZE
        )
    }

    /// Whether SQLite could not make its files beside the database, for whatever reason.
    pub(super) fn lacks_side_files(&self) -> bool {
        self.is_full()
            || matches!(
                self.code(),
                Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)
            )
    }

    fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Sqlite(error) => error.sqlite_error_code(),
            _ => None,
        }
    }
}

impl From<rusqlite::Error> for DatabaseError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::damaged(error),
            _ => Self::Sqlite(error),
        }
    }
}
