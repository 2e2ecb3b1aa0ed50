//! The writes that belong to no run: proofs, and pruning.

use std::collections::HashSet;

use rusqlite::{Connection, params};

use super::database::{begin, column, open_to_write};

use super::{DatabaseError, Error, History};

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
        self.change(|database| {
            let interrupted = self.interrupted(database)?;
            let batch = begin(database)?;
            for run_id in &interrupted {
                batch.execute(
                    "UPDATE runs SET status = 'interrupted'
                     WHERE run_id = ? AND status IS NULL",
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
            for run_id in &interrupted {
                self.folder.clear_claim(run_id);
            }
            database.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
            Ok(deleted)
        })
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&mut Connection) -> Result<T, DatabaseError>,
    ) -> Result<T, Error> {
        let outcome = open_to_write(&self.folder).and_then(|mut database| change(&mut database));
        outcome
            .inspect(|_| self.folder.signal())
            .map_err(|cause| self.fail(cause))
    }
}
