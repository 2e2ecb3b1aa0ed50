//! Tells what runs write, such as a server's log, from what people edit.
//!
//! The system does not say who wrote a file. Mistaking an edit for a run's work would leave a
//! server on old files, so every doubt counts as an edit.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use crate::tools::{has_ending, is_source};

/// The files in which programs keep records. People seldom edit them.
const RECORD_ENDINGS: &str = "jsonl ndjson out err pid db db-wal db-shm db-journal sqlite \
    sqlite-wal sqlite-shm sqlite-journal sqlite3 sqlite3-wal sqlite3-shm sqlite3-journal";
/// File times lag behind the clock, and a program may write just after it has answered.
const RECORD_SLACK: Duration = Duration::from_millis(50);
/// Nobody saves a file twice in this time.
const IN_A_ROW: Duration = Duration::from_millis(500);
const MOST_PERIODS: usize = 1024;

#[derive(Default)]
pub struct RunWrites(Mutex<Ledger>);

#[derive(Default)]
struct Ledger {
    under_way: usize,
    /// How many runs have begun.
    runs: u64,
    /// When at least one run was under way, oldest first. The last may have no end yet.
    periods: VecDeque<(SystemTime, Option<SystemTime>)>,
    last_writes: HashMap<PathBuf, Write>,
}

/// A change that was made to a file while a run was under way.
#[derive(Clone, Copy)]
struct Write {
    time: SystemTime,
    run: u64,
    is_by_run: bool,
    /// Whether a run created the file, and only runs have changed it since.
    is_made_by_run: bool,
}

/// Counts as a run under way until it is dropped.
pub struct UnderWay(Arc<RunWrites>);

impl Drop for UnderWay {
    fn drop(&mut self) {
        let mut ledger = self.0.0.lock();
        ledger.under_way -= 1;
        if ledger.under_way == 0
            && let Some((_, end)) = ledger.periods.back_mut()
        {
            *end = Some(SystemTime::now());
        }
    }
}

impl RunWrites {
    pub fn begin_run(self: &Arc<Self>) -> UnderWay {
        let mut ledger = self.0.lock();
        if ledger.under_way == 0 {
            if ledger.periods.len() == MOST_PERIODS {
                ledger.periods.pop_front();
            }
            ledger.periods.push_back((SystemTime::now(), None));
        }
        ledger.under_way += 1;
        ledger.runs += 1;
        UnderWay(self.clone())
    }

    /// Whether a run made the change that gave a file its `time`. It did if it was under way then,
    /// and the file holds records, was made in a run, or was changed during the run before too.
    pub fn wrote(&self, path: &Path, time: SystemTime, is_new: bool) -> bool {
        if is_source(path) || is_log(path) {
            return is_log(path);
        }
        let mut ledger = self.0.lock();
        let is_record = holds_records(path);
        let slack = if is_record {
            RECORD_SLACK
        } else {
            Duration::ZERO
        };
        let is_in_run = ledger.periods.iter().any(|(start, end)| {
            *start - slack <= time && end.is_none_or(|end| time <= end + slack)
        });
        let before = ledger.last_writes.remove(path);
        if !is_in_run {
            return false;
        }
        let run = ledger.runs;
        let write = match before {
            Some(before) if before.time == time => before,
            _ => {
                let is_repeated = before
                    .is_some_and(|before| run - before.run <= 1 || time < before.time + IN_A_ROW);
                let is_made_by_run = is_new || before.is_some_and(|before| before.is_made_by_run);
                let is_by_run = is_made_by_run || is_record || is_repeated;
                Write {
                    time,
                    run,
                    is_by_run,
                    is_made_by_run,
                }
            }
        };
        ledger.last_writes.insert(path.to_owned(), write);
        write.is_by_run
    }

    /// Whether a file that is gone was a run's own.
    pub fn owned(&self, path: &Path) -> bool {
        let last = self.0.lock().last_writes.remove(path);
        is_log(path) || last.is_some_and(|write| write.is_by_run)
    }
}

fn holds_records(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_named_so = name.split(['.', '_', '-']).any(|word| word == "log")
        || path.parent().is_some_and(|folder| folder.ends_with("logs"));
    has_ending(path, RECORD_ENDINGS) || is_named_so && !has_ending(path, "json yaml yml toml")
}

/// Whether this names a log, or a rotated one such as `server.log.1`.
pub fn is_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-'))
        .ends_with(".log")
}
