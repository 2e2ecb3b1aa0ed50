//! The writes that belong to no run: proofs, and pruning.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, MAIN_DB, params};

use super::database::{PATIENCE, begin, column, open_alone, open_to_write};
use super::folder::private;
use super::waiting::Waiting;
use super::{DatabaseError, Error, History};

/// The bytes of a database's header that say whether it has a write-ahead log. One in memory
/// cannot have one.
const LOG_MARK: Range<usize> = 18..20;
const WITHOUT_LOG: u8 = 1;
const WITH_LOG: u8 = 2;

impl History {
    /// The fingerprints of the canaries that were caught when they were last tried.
    pub fn proofs(&self) -> Result<HashSet<String>, Error> {
        self.read(|database| column(database, "SELECT fingerprint FROM proofs", []))
    }

    /// Records, for each fingerprint, whether its canary was caught.
    pub fn record_proofs(&self, outcomes: &[(String, bool)]) -> Result<(), Error> {
        self.change(|database| {
            let batch = begin(database)?;
            for (fingerprint, caught) in outcomes {
                let sql = if *caught {
                    "INSERT OR IGNORE INTO proofs VALUES (?)"
                } else {
                    "DELETE FROM proofs WHERE fingerprint = ?"
                };
                batch.execute(sql, [fingerprint])?;
            }
            Ok(batch.commit()?)
        })
    }

    /// Deletes what is older than the newest `keep` listed runs, except live runs, and gives the
    /// space back. Returns how many listed runs went.
    pub fn prune(&self, keep: u32) -> Result<usize, Error> {
        if !self.path().exists() {
            return Ok(0);
        }
        let mut deleted = 0;
        let pruned = self.change(|database| {
            deleted = self.delete_old(database, keep, Waiting::left_behind(&self.folder))?;
            Ok(database.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
        });
        match pruned {
            Err(Error::Database { cause, .. }) if cause.is_full() => {
                deleted += self
                    .prune_in_memory(keep)
                    .map_err(|cause| self.fail(cause))?;
                self.folder.signal();
            }
            pruned => pruned?,
        }
        Ok(deleted)
    }

    /// Deleting takes room for a log, which a full disk lacks. So a copy is pruned in memory, and
    /// written over the database while every other process is locked out.
    fn prune_in_memory(&self, keep: u32) -> Result<usize, DatabaseError> {
        let mut database = open_alone(&self.folder)?;
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let mut copy = Connection::open_in_memory()?;
        let image = image_of(&mut database, WITHOUT_LOG)?;
        copy.deserialize_read_exact(MAIN_DB, &image[..], image.len(), false)?;
        drop(image);
        copy.execute_batch("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")?;
        let deleted = self.delete_old(&mut copy, keep, Waiting::default())?;
        copy.execute_batch("VACUUM")?;
        let image = image_of(&mut copy, WITH_LOG)?;

        // Closing this handle drops the lock, so it stays open to the end.
        let mut file = private().read(true).open(self.path())?;
        // Some disks need room even to overwrite. Writing the same bytes finds that out harmlessly.
        let mut present = Vec::new();
        (&file).take(image.len() as u64).read_to_end(&mut present)?;
        overwrite(&mut file, &present)?;
        private().open(self.folder.log())?.set_len(0)?;
        overwrite(&mut file, &image)?;
        file.set_len(image.len() as u64)?;
        Ok(deleted)
    }

    /// Takes in what is `waiting`, and then deletes. Returns how many listed runs went.
    fn delete_old(
        &self,
        database: &mut Connection,
        keep: u32,
        waiting: Waiting,
    ) -> Result<usize, DatabaseError> {
        let batch = begin(database)?;
        waiting.take_in(&batch)?;
        let interrupted = self.interrupted(&batch)?;
        for run_id in &interrupted {
            batch.execute(
                "UPDATE runs SET status = 'interrupted' WHERE run_id = ? AND status IS NULL",
                [run_id],
            )?;
        }
        let oldest_kept: i64 = batch.query_row(
            "SELECT coalesce(min(id), ?)
             FROM (SELECT id FROM runs WHERE listed ORDER BY id DESC LIMIT ?)",
            params![if keep == 0 { i64::MAX } else { 0 }, keep],
            |row| row.get(0),
        )?;
        let delete = "DELETE FROM runs WHERE id < ? AND status IS NOT NULL AND listed = ?";
        batch.execute(delete, params![oldest_kept, false])?;
        let deleted = batch.execute(delete, params![oldest_kept, true])?;
        batch.execute(
            "DELETE FROM rejections
             WHERE id NOT IN (SELECT id FROM rejections ORDER BY id DESC LIMIT ?)",
            [keep],
        )?;
        batch.execute_batch(
            "DELETE FROM manifests WHERE manifest NOT IN (SELECT manifest FROM runs);
             DELETE FROM files WHERE hash NOT IN (SELECT hash FROM manifests)",
        )?;
        batch.commit()?;
        waiting.remove();
        for run_id in &interrupted {
            self.folder.clear_claim(run_id);
        }
        Ok(deleted)
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&mut Connection) -> Result<T, DatabaseError>,
    ) -> Result<T, Error> {
        let outcome =
            open_to_write(&self.folder, PATIENCE).and_then(|mut database| change(&mut database));
        outcome
            .inspect(|_| self.folder.signal())
            .map_err(|cause| self.fail(cause))
    }
}

/// The bytes of a file that would hold all of `database`, with `mark` for its kind of log.
fn image_of(database: &mut Connection, mark: u8) -> Result<Vec<u8>, DatabaseError> {
    let mut image = database.serialize(MAIN_DB)?.to_vec();
    image
        .get_mut(LOG_MARK)
        .ok_or_else(|| DatabaseError::damaged("it has no header"))?
        .fill(mark);
    Ok(image)
}

fn overwrite(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.sync_all()
}
