//! The history of a workspace's runs, in SQLite. `docs/history.md` describes the stored format.
//!
//! One `writer` thread for each process gathers the events of its `pending` runs and commits them
//! in batches, as chunks that `codec` compresses. Readers open the `database` afresh for each
//! question, and so never block a writer. The `folder` around it holds a lock for each live run,
//! which is how a reader tells a run that is under way from one whose process died. A database that
//! is damaged or too new is reported, and never changed. While another process keeps the write
//! lock, runs are `waiting` in files of their own, where readers find them too.

mod codec;
mod database;
mod error;
mod folder;
mod listing;
mod outputs;
mod patch;
mod pending;
mod read;
mod upkeep;
mod waiting;
mod watch;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use error::{DatabaseError, Error};
use folder::Folder;
pub use listing::{Filter, Rejection, RunRow};
pub use outputs::{Output, OutputGroup};
pub use pending::RunExtras;
pub use read::{Cursor, Tail};
pub use watch::HistoryWatch;
pub use writer::{RunWriter, Writer};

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

    fn fail(&self, cause: DatabaseError) -> Error {
        Error::Database {
            path: self.path(),
            cause: Arc::new(cause),
        }
    }
}
