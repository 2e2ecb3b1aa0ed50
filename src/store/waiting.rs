//! Runs and rejections that wait outside the database while another process keeps its write lock,
//! as one does that was stopped in mid-write.
//!
//! Each has a file that only grows, so no lock is needed to read or to write it. The file is a row
//! of records, each after its length: a [`Head`], and then a run's chunks. The next writer that has
//! the lock takes them in, and until then a reader lays them over the database's own tables.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::codec::{compress, decompress};
use super::database::json;
use super::folder::{create_private, private};
use super::pending::PendingRun;
use super::{DatabaseError, Folder};

/// Readers number what waits from here, so that it is newer than any stored row.
const FIRST_SHOWN_ROW: i64 = 1 << 48;

/// Each table that may have waiting rows, with the stored rows that those do not replace.
const TABLES: [(&str, &str); 7] = [
    ("runs", "run_id NOT IN (SELECT run_id FROM waiting_runs)"),
    ("inputs", "run NOT IN (SELECT id FROM waiting_runs)"),
    ("chunks", "run NOT IN (SELECT id FROM waiting_runs)"),
    ("outputs", "run NOT IN (SELECT id FROM waiting_runs)"),
    ("manifests", "true"),
    ("files", "true"),
    ("rejections", "true"),
];

/// What a file stands for.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Head<'a> {
    Run {
        listed: bool,
        has_outputs: bool,
        /// The path and the redacted text of each file that the run was resolved from.
        files: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    },
    Rejection(Refused),
}

/// An input that never became a run.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Refused {
    pub at_ms: i64,
    /// The `input.rejected` event, as JSON.
    pub event: String,
}

impl Refused {
    /// Stores it as `row`, or else as the next row.
    pub fn save(&self, database: &Connection, row: Option<i64>) -> rusqlite::Result<()> {
        let values = params![row, self.at_ms, self.event];
        database.execute("INSERT INTO rejections VALUES (?, ?, ?)", values)?;
        Ok(())
    }

    pub fn set_aside(&self, folder: &Folder) -> io::Result<()> {
        let name = format!("{:016x}", fastrand::u64(..));
        WaitingFile::create(folder, &name, &Head::Rejection(self.clone())).map(drop)
    }

    fn is_stored(&self, database: &Connection) -> rusqlite::Result<bool> {
        database
            .prepare_cached("SELECT 1 FROM main.rejections WHERE at_ms = ? AND event = ?")?
            .exists(params![self.at_ms, self.event])
    }
}

/// The writer's end of one file.
pub(super) struct WaitingFile {
    path: PathBuf,
    file: File,
    /// Where the last whole record ends.
    end: u64,
    chunks: usize,
}

impl WaitingFile {
    pub fn create(folder: &Folder, name: &str, head: &Head<'_>) -> io::Result<Self> {
        create_private(&folder.waiting(), false)?;
        let path = folder.waiting().join(name);
        let mut created = Self {
            file: private().open(&path)?,
            path,
            end: 0,
            chunks: 0,
        };
        created.append(&compress(json(head).as_bytes())?)?;
        Ok(created)
    }

    /// Adds those of `chunks` that it lacks.
    pub fn catch_up(&mut self, chunks: &[Vec<u8>]) -> io::Result<()> {
        for chunk in &chunks[self.chunks..] {
            self.append(chunk)?;
            self.chunks += 1;
        }
        Ok(())
    }

    /// Waits until the file, and its name, are on the disk itself.
    pub fn sync(&self) -> io::Result<()> {
        #[cfg(unix)]
        for folder in self.path.ancestors().skip(1).take(2) {
            File::open(folder)?.sync_all()?;
        }
        self.file.sync_all()
    }

    pub fn remove(self) {
        _ = fs::remove_file(self.path);
    }

    fn append(&mut self, record: &[u8]) -> io::Result<()> {
        // A write that failed may have left the start of this record.
        self.file.seek(SeekFrom::Start(self.end))?;
        let length = (record.len() as u64).to_le_bytes();
        self.file.write_all(&[&length, record].concat())?;
        self.end = self.file.stream_position()?;
        Ok(())
    }
}

enum Item {
    Run(Box<PendingRun>),
    Rejection(Refused),
}

impl Item {
    /// There is none in a file that is damaged, or whose first records are still on their way.
    fn read(mut bytes: &[u8]) -> Option<Self> {
        let mut records = std::iter::from_fn(|| {
            let (length, rest) = bytes.split_first_chunk()?;
            let length = usize::try_from(u64::from_le_bytes(*length)).ok()?;
            let (record, rest) = rest.split_at_checked(length)?;
            bytes = rest;
            Some(record)
        });
        match serde_json::from_str(&decompress(records.next()?).ok()?).ok()? {
            Head::Rejection(refused) => Some(Self::Rejection(refused)),
            Head::Run {
                listed,
                has_outputs,
                files,
            } => {
                let run = PendingRun::restore(listed, has_outputs, files, records)?;
                Some(Self::Run(Box::new(run)))
            }
        }
    }

    fn started_ms(&self) -> i64 {
        match self {
            Self::Run(run) => run.header().started_ms,
            Self::Rejection(refused) => refused.at_ms,
        }
    }

    /// Writes it unless the database has as much. A new one gets `row`, or else the next row.
    fn save(&self, database: &Connection, row: Option<i64>) -> Result<(), DatabaseError> {
        match self {
            Self::Rejection(refused) if refused.is_stored(database)? => {}
            Self::Rejection(refused) => refused.save(database, row)?,
            Self::Run(run) => {
                let stored = database.query_row(
                    "SELECT id, (SELECT count(*) FROM main.chunks WHERE run = id)
                     FROM main.runs WHERE run_id = ?",
                    [&run.header().run_id],
                    |row| <(i64, u32)>::try_from(row),
                );
                match stored.optional()? {
                    Some((_, chunks)) if chunks as usize >= run.chunk_count() => {}
                    Some((own_row, _)) => _ = run.save(database, Some(own_row))?,
                    None => _ = run.save(database, row)?,
                }
            }
        }
        Ok(())
    }
}

/// What waits, oldest first.
#[derive(Default)]
pub(super) struct Waiting(Vec<(PathBuf, Item)>);

impl Waiting {
    pub fn all(folder: &Folder) -> Self {
        Self::read(folder, |_| true)
    }

    /// All but the runs under way, which their own processes will write.
    pub fn left_behind(folder: &Folder) -> Self {
        Self::read(folder, |name| !folder.is_claimed(name))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes it all into the database. Once that is committed, [`Self::remove`] is due.
    pub fn take_in(&self, database: &Connection) -> Result<(), DatabaseError> {
        self.0
            .iter()
            .try_for_each(|(_, item)| item.save(database, None))
    }

    pub fn remove(self) {
        for (path, _) in self.0 {
            _ = fs::remove_file(path);
        }
    }

    /// Makes this one connection read as if it had all been taken in. A temporary table or view
    /// hides the stored one of the same name, and needs no lock.
    pub fn show_in(&self, database: &Connection) -> Result<(), DatabaseError> {
        if self.is_empty() {
            return Ok(());
        }
        database.pragma_update(None, "temp_store", "MEMORY")?;
        for (table, _) in TABLES {
            database.execute_batch(&format!(
                "CREATE TEMP TABLE {table} AS SELECT * FROM main.{table} WHERE false"
            ))?;
        }
        for (row, (_, item)) in (FIRST_SHOWN_ROW..).zip(&self.0) {
            item.save(database, Some(row))?;
        }
        for (table, kept) in TABLES {
            database.execute_batch(&format!(
                "ALTER TABLE temp.{table} RENAME TO waiting_{table};
                 CREATE TEMP VIEW {table} AS
                 SELECT * FROM main.{table} WHERE {kept} UNION ALL SELECT * FROM waiting_{table}"
            ))?;
        }
        Ok(())
    }

    fn read(folder: &Folder, is_wanted: impl Fn(&str) -> bool) -> Self {
        let mut items = Vec::new();
        for entry in fs::read_dir(folder.waiting())
            .into_iter()
            .flatten()
            .flatten()
        {
            if entry.file_type().is_ok_and(|kind| kind.is_file())
                && entry.file_name().to_str().is_some_and(&is_wanted)
                && let Ok(bytes) = fs::read(entry.path())
                && let Some(item) = Item::read(&bytes)
            {
                items.push((entry.path(), item));
            }
        }
        items.sort_by_key(|(_, item)| item.started_ms());
        Self(items)
    }
}
