//! Opening the database, bringing it up to today's format, and refusing one that is not ours.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use super::waiting::Waiting;
use super::{DatabaseError, Error, Folder, History};
use crate::run::Format;

/// This spells "gate" in ASCII.
const APPLICATION_ID: i64 = 0x6761_7465;

/// How long to wait for other processes, where no run waits meanwhile.
pub(super) const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq, Eq)]
enum OpenMode {
    /// Beside other processes, through an index of the log that is kept on the disk.
    Shared,
    /// Under an exclusive lock, with that index in memory.
    Sole,
    /// The database file alone, read with no lock.
    Frozen,
}

/// What a database that may be used holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    Empty,
    /// A history in an earlier format, which can be read as it is.
    Earlier,
    Current,
}

impl History {
    /// Reads through a connection of its own, so that a replaced database is never read by mistake.
    /// With no database yet, the answer is the default.
    pub(super) fn read<T: Default>(
        &self,
        read: impl FnOnce(&Connection) -> Result<T, DatabaseError>,
    ) -> Result<T, Error> {
        let outcome = match open_to_read(&self.folder) {
            Ok(Some(database)) => read(&database),
            Ok(None) => Ok(T::default()),
            Err(error) => Err(error),
        };
        outcome.map_err(|cause| self.fail(cause))
    }
}

fn open_to_read(folder: &Folder) -> Result<Option<Connection>, DatabaseError> {
    folder.shut_out_links()?;
    if !folder.database().exists() {
        return Ok(None);
    }
    // These are read first, because each is removed only once the database has it.
    let waiting = Waiting::all(folder);
    let (mut database, contents) = match open(&folder.database(), OpenMode::Shared, PATIENCE) {
        Err(error) if error.lacks_side_files() => {
            // Where there is no room for the log's index, there is no writer either.
            let has_log = folder.log().metadata().is_ok_and(|log| log.len() > 0);
            let access = if has_log {
                OpenMode::Sole
            } else {
                OpenMode::Frozen
            };
            open(&folder.database(), access, PATIENCE)?
        }
        opened => opened?,
    };
    if contents == Contents::Empty {
        if waiting.is_empty() {
            return Ok(None);
        }
        database = Connection::open_in_memory()?;
        migrate(&mut database)?;
    }
    waiting.show_in(&database)?;
    Ok(Some(database))
}

/// Opens the database with no file beside it growing, and keeps every other process out.
pub(super) fn open_alone(folder: &Folder) -> Result<Connection, DatabaseError> {
    Ok(open(&folder.database(), OpenMode::Sole, PATIENCE)?.0)
}

/// `patience` is how long it waits for other processes.
pub(super) fn open_to_write(
    folder: &Folder,
    patience: Duration,
) -> Result<Connection, DatabaseError> {
    folder.shut_out_links()?;
    folder.create()?;
    let (mut database, contents) = open(&folder.database(), OpenMode::Shared, patience)?;
    database.execute_batch("PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 4194304")?;
    set_durable(&database, false)?;
    if contents == Contents::Empty {
        start_log(&database, patience)?;
    }
    if contents != Contents::Current {
        migrate(&mut database)?;
    }
    Ok(database)
}

/// Adds whatever tables the database lacks, and marks it with today's format, so that an earlier
/// gatewatch refuses it and does not misread it. That is one transaction, which a kill undoes.
/// Stored events are not rewritten: [`crate::run::Migration`] upgrades them as they are read.
fn migrate(database: &mut Connection) -> Result<(), DatabaseError> {
    let migration = begin(database)?;
    // Another process may have done it while this one waited for the lock.
    if contents(&migration)? != Contents::Current {
        migration.execute_batch(include_str!("schema.sql"))?;
        migration.pragma_update(None, "application_id", APPLICATION_ID)?;
        migration.pragma_update(None, "user_version", Format::CURRENT.0)?;
    }
    Ok(migration.commit()?)
}

/// Every commit survives the death of the process. A durable one waits for the disk, and so also
/// survives a loss of power.
pub(super) fn set_durable(database: &Connection, is_durable: bool) -> rusqlite::Result<()> {
    database.pragma_update(
        None,
        "synchronous",
        if is_durable { "FULL" } else { "NORMAL" },
    )
}

/// Takes the write lock at once, because SQLite does not wait to upgrade a read.
pub(super) fn begin(database: &mut Connection) -> rusqlite::Result<Transaction<'_>> {
    database.transaction_with_behavior(TransactionBehavior::Immediate)
}

fn open(
    path: &Path,
    access: OpenMode,
    patience: Duration,
) -> Result<(Connection, Contents), DatabaseError> {
    let flags = OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = if access == OpenMode::Frozen {
        let url = url::Url::from_file_path(std::path::absolute(path)?)
            .map_err(|()| rusqlite::Error::InvalidPath(path.to_owned()))?;
        let flags = flags | OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Connection::open_with_flags(format!("{url}?immutable=1"), flags)?
    } else {
        Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_READ_WRITE)?
    };
    database.busy_timeout(patience)?;
    if access == OpenMode::Sole {
        database.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    // Closing folds the log into the file, which must not happen to one that is refused.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let contents = contents(&database)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    // A negative size is in KiB. Pages are seldom read twice, and a larger cache only makes memory
    // grow with the history.
    database.pragma_update(None, "cache_size", -256)?;
    Ok((database, contents))
}

/// Anything but a history that this gatewatch can read, or an empty database, is refused.
fn contents(database: &Connection) -> Result<Contents, DatabaseError> {
    let marks = database.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| <(i64, i64, i64)>::try_from(row),
    )?;
    let current = i64::from(Format::CURRENT.0);
    match marks {
        (APPLICATION_ID, format, _) if format == current => Ok(Contents::Current),
        (APPLICATION_ID, format, _) if format > current => Err(DatabaseError::Newer(format)),
        (APPLICATION_ID, 1.., _) => Ok(Contents::Earlier),
        (0, 0, 0) => Ok(Contents::Empty),
        _ => Err(DatabaseError::damaged("it is not a gatewatch history")),
    }
}

/// SQLite does not wait for other processes when it changes the journal mode, so this does.
fn start_log(database: &Connection, patience: Duration) -> rusqlite::Result<()> {
    let deadline = Instant::now() + patience;
    loop {
        match database.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && Instant::now() < deadline =>
            {
                std::thread::sleep(Duration::from_millis(fastrand::u64(1..10)));
            }
            outcome => return outcome,
        }
    }
}

/// The first column of a query.
pub(super) fn column<C: FromIterator<String>>(
    database: &Connection,
    sql: &str,
    values: impl rusqlite::Params,
) -> Result<C, DatabaseError> {
    let mut query = database.prepare(sql)?;
    let rows = query.query_map(values, |row| row.get(0))?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// A value as the JSON text that a column holds.
pub(super) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored values have only string keys")
}
