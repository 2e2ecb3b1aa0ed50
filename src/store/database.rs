//! Opening the database, and refusing one that is not ours to change.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use super::{Error, Fault, Folder, History};

pub(super) const FORMAT: i64 = 1;
/// "gate" in ASCII.
const APPLICATION_ID: i64 = 0x6761_7465;
/// How long to wait for other processes.
const PATIENCE: Duration = Duration::from_secs(15);

impl History {
    /// Reads through a connection of its own, so a replaced database is never read by mistake.
    /// With no database yet, the answer is the default.
    pub(super) fn read<T: Default>(
        &self,
        read: impl FnOnce(&Connection) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        let opened = open_to_read(&self.path());
        opened
            .and_then(|database| {
                database.map_or_else(|| Ok(T::default()), |database| read(&database))
            })
            .map_err(|fault| self.fail(fault))
    }
}

fn open_to_read(path: &Path) -> Result<Option<Connection>, Fault> {
    if !path.exists() {
        return Ok(None);
    }
    let (database, has_tables) = match open(path, OpenFlags::SQLITE_OPEN_READ_WRITE) {
        // A read-only folder has no room for a write-ahead log, and so has no writer either.
        Err(Fault::Sqlite(error))
            if matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)
            ) && !path.with_extension("db-wal").exists() =>
        {
            let url = url::Url::from_file_path(path).map_err(|()| error)?;
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
            open(Path::new(&format!("{url}?immutable=1")), flags)?
        }
        opened => opened?,
    };
    Ok(has_tables.then_some(database))
}

pub(super) fn open_to_write(folder: &Folder) -> Result<Connection, Fault> {
    folder.create()?;
    let (mut database, has_tables) = open(&folder.database(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    database.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 4194304",
    )?;
    if !has_tables {
        start_log(&database)?;
        let setup = begin(&mut database)?;
        if !check_format(&setup)? {
            setup.execute_batch(include_str!("schema.sql"))?;
            setup.pragma_update(None, "application_id", APPLICATION_ID)?;
            setup.pragma_update(None, "user_version", FORMAT)?;
        }
        setup.commit()?;
    }
    Ok(database)
}

/// Takes the write lock at once, because SQLite does not wait to upgrade a read.
pub(super) fn begin(database: &mut Connection) -> rusqlite::Result<Transaction<'_>> {
    database.transaction_with_behavior(TransactionBehavior::Immediate)
}

/// The connection, and whether the database has been set up.
fn open(path: &Path, flags: OpenFlags) -> Result<(Connection, bool), Fault> {
    let database = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    database.busy_timeout(PATIENCE)?;
    // Closing folds the log into the file, which must not happen to one that is refused.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let has_tables = check_format(&database)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    // In KiB. Pages are seldom read twice, and a larger cache only makes memory grow with the history.
    database.pragma_update(None, "cache_size", -256)?;
    Ok((database, has_tables))
}

/// Whether it holds a history. Anything but that and an empty database is refused.
fn check_format(database: &Connection) -> Result<bool, Fault> {
    let marks = database.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| <(i64, i64, i64)>::try_from(row),
    )?;
    match marks {
        (APPLICATION_ID, FORMAT, _) => Ok(true),
        (APPLICATION_ID, format, _) if format > FORMAT => Err(Fault::Newer(format)),
        (0, 0, 0) => Ok(false),
        _ => Err(Fault::damaged("it is not a gatewatch history")),
    }
}

/// SQLite does not wait for other processes when it changes the journal mode.
fn start_log(database: &Connection) -> rusqlite::Result<()> {
    let deadline = Instant::now() + PATIENCE;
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
