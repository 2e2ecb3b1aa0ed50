//! One run on its way into the database.

use std::sync::Arc;

use rusqlite::{Connection, params};

use super::codec::{Encoder, compress};
use super::folder::Claim;
use super::{Fault, Folder};
use crate::model::Finish;
use crate::redact::Redactor;
use crate::run::{Event, EventKind, Run, TaskId};
use crate::text::{fingerprint, glimpse, shorten};
use crate::workspace::SourceFile;

/// What is stored of a run besides its events.
pub struct Opening {
    pub files: Vec<Arc<SourceFile>>,
    pub redactor: Arc<Redactor>,
    /// It appears in the list of runs, and may be `last`.
    pub listed: bool,
    /// Its agents' final replies are kept for a recheck.
    pub has_outputs: bool,
}

/// It keeps every chunk until the run ends, so that a failed write can be made up for, and a
/// database that was replaced meanwhile gets the whole run.
pub(super) struct Journal {
    opening: Opening,
    /// Without its requests and responses.
    run: Run,
    encoder: Encoder,
    chunks: Vec<Vec<u8>>,
    ended_tasks: Vec<TaskId>,
    pub saved: Option<Saved>,
    claim: Option<Claim>,
}

/// How much of a run the database has.
#[derive(Clone, Copy)]
pub(super) struct Saved {
    row: i64,
    chunks: usize,
    tasks: usize,
}

impl Journal {
    pub fn new(opening: Opening) -> Self {
        let (run, encoder) = Default::default();
        Self {
            opening,
            run,
            encoder,
            chunks: Vec::new(),
            ended_tasks: Vec::new(),
            saved: None,
            claim: None,
        }
    }

    pub fn push(&mut self, event: Event) {
        match is_traffic(&event.kind) {
            true => self.run.elapsed_us = event.at_us,
            false => self.run.apply(event.clone()),
        }
        if let EventKind::TaskEnded { task, .. } = event.kind {
            self.ended_tasks
                .extend(self.opening.has_outputs.then_some(task));
        }
        self.encoder.push(event);
    }

    /// Closes the current chunk, and says whether the database lacks anything.
    pub fn seal(&mut self) -> Result<bool, Fault> {
        self.chunks.extend(self.encoder.chunk()?);
        Ok(self.chunks.len() > self.saved.map_or(0, |saved| saved.chunks))
    }

    /// Starts afresh, for another database.
    pub fn forget_database(&mut self) {
        (self.saved, self.claim) = (None, None);
    }

    /// Writes what is new. The result becomes `saved` once it has been committed.
    pub fn save(&mut self, database: &Connection, folder: &Folder) -> Result<Saved, Fault> {
        if self.claim.is_none() {
            self.claim = Some(folder.claim(&self.run.header.run_id)?);
        }
        let Saved { row, chunks, tasks } = match self.saved {
            Some(saved) => saved,
            None => Saved {
                row: self.save_header(database)?,
                chunks: 0,
                tasks: 0,
            },
        };
        let mut add_chunk = database.prepare_cached("INSERT INTO chunks VALUES (?, ?, ?)")?;
        for (number, chunk) in self.chunks.iter().enumerate().skip(chunks) {
            add_chunk.execute(params![row, number as i64, chunk])?;
        }
        for task in &self.ended_tasks[tasks..] {
            self.save_output(database, row, *task)?;
        }
        let run = &self.run;
        let (duration_ms, usage) = run
            .summary
            .as_ref()
            .map_or((run.elapsed_us / 1000, run.usage), |end| {
                (end.duration_ms, end.usage)
            });
        database
            .prepare_cached(
                "UPDATE runs SET status = ?, scripted = ?, checked = ?, duration_ms = ?, usage = ? WHERE id = ?",
            )?
            .execute(params![
                run.status().map(|status| status.name()),
                run.summary.as_ref().is_some_and(|end| end.scripted),
                !run.is_unchecked(),
                duration_ms as i64,
                json(&usage),
                row
            ])?;
        Ok(Saved {
            row,
            chunks: self.chunks.len(),
            tasks: self.ended_tasks.len(),
        })
    }

    fn save_header(&self, database: &Connection) -> Result<i64, Fault> {
        let header = &self.run.header;
        // A restored copy of the database may hold the start of this run.
        database
            .prepare_cached("DELETE FROM runs WHERE run_id = ?")?
            .execute([&header.run_id])?;
        let manifest = self.save_files(database)?;
        let row = database
            .prepare_cached(
                "INSERT INTO runs (run_id, listed, topology, started_ms, origin, manifest, preview)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
            )?
            .insert(params![
                header.run_id,
                self.opening.listed,
                header.topology,
                header.started_ms,
                json(&header.origin),
                manifest,
                shorten(&glimpse(&header.input, 1000), 120),
            ])?;
        database
            .prepare_cached("INSERT INTO inputs VALUES (?, ?)")?
            .execute(params![row, header.input])?;
        Ok(row)
    }

    /// Stores each file, and each list of files, once however many runs use it.
    fn save_files(&self, database: &Connection) -> Result<String, Fault> {
        let Opening {
            files, redactor, ..
        } = &self.opening;
        let texts: Vec<_> = files.iter().map(|file| redactor.text(&file.text)).collect();
        let entries: Vec<(&str, String)> = files
            .iter()
            .zip(&texts)
            .map(|(file, text)| (&*file.path, fingerprint(&**text)))
            .collect();
        let manifest = fingerprint(json(&entries));
        if !database
            .prepare_cached("SELECT 1 FROM manifests WHERE manifest = ?")?
            .exists([&manifest])?
        {
            let mut add_entry =
                database.prepare("INSERT OR IGNORE INTO manifests VALUES (?, ?, ?)")?;
            let mut add_file = database.prepare("INSERT OR IGNORE INTO files VALUES (?, ?)")?;
            for ((path, hash), text) in entries.iter().zip(texts) {
                add_entry.execute(params![manifest, path, hash])?;
                add_file.execute(params![hash, compress(text.as_bytes())?])?;
            }
        }
        Ok(manifest)
    }

    fn save_output(&self, database: &Connection, row: i64, task: TaskId) -> Result<(), Fault> {
        let Some(ended) = self.run.tasks.get(task.index()) else {
            return Ok(());
        };
        let last_judged = || {
            ended
                .attempts
                .iter()
                .rposition(|attempt| attempt.shape.is_some())
        };
        let Some(index) = ended.delivered.or_else(last_judged) else {
            return Ok(());
        };
        let attempt = &ended.attempts[index];
        let reply = attempt.answer.map(|call| &self.run.calls[call].reply);
        // No schema can make an answer of a reply that was cut off or refused.
        let Some(reply) = reply.filter(|reply| reply.finish == Finish::Complete) else {
            return Ok(());
        };
        database
            .prepare_cached("INSERT INTO outputs VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![
                row,
                task.index() as i64,
                index as i64,
                self.run.header.topology,
                ended.start.agent,
                attempt
                    .shape
                    .as_ref()
                    .map_or("", |shape| &shape.schema_hash),
                attempt.shape.as_ref().is_none_or(|shape| shape.is_valid()),
                reply.text,
            ])?;
        Ok(())
    }
}

pub(super) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored values have only string keys")
}

/// Requests, responses and deltas: most of a run's bytes, and none of its outcome.
pub fn is_traffic(kind: &EventKind) -> bool {
    matches!(
        kind,
        EventKind::CallSent { .. }
            | EventKind::CallReceived { .. }
            | EventKind::CallText { .. }
            | EventKind::CallReasoning { .. }
    )
}
