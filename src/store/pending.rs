//! One run on its way into the database.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use rusqlite::{Connection, params};

use super::codec::{Decoder, Encoder, compress};
use super::database::json;
use super::folder::LiveLock;
use super::waiting::{Head, WaitingFile};
use super::{DatabaseError, Folder};
use crate::model::Finish;
use crate::redact::Redactor;
use crate::run::{Event, EventKind, Header, Run, TaskId};
use crate::text::{fingerprint, glimpse, shorten};
use crate::workspace::SourceFile;

/// What is stored of a run besides its events.
pub struct RunExtras {
    /// The files that the run was resolved from.
    pub files: Vec<Arc<SourceFile>>,
    pub redactor: Arc<Redactor>,
    /// The run appears in the list of runs, and may be `last`.
    pub listed: bool,
    /// Its agents' final replies are kept for a recheck.
    pub has_outputs: bool,
}

/// It keeps every chunk until the run ends, so that a failed write can be made up for, and a
/// database that was replaced meanwhile gets the whole run.
pub(super) struct PendingRun {
    extras: RunExtras,
    /// The run so far, without its requests and responses.
    run: Run,
    encoder: Encoder,
    chunks: Vec<Vec<u8>>,
    ended_tasks: Vec<TaskId>,
    saved: Option<Saved>,
    /// Where the run is kept while the database is locked.
    waiting: Option<WaitingFile>,
    lock: Option<LiveLock>,
}

/// How much of a run the database has.
#[derive(Clone, Copy)]
pub(super) struct Saved {
    row: i64,
    chunks: usize,
    tasks: usize,
}

impl PendingRun {
    pub fn new(extras: RunExtras) -> Self {
        Self {
            extras,
            run: Run::default(),
            encoder: Encoder::default(),
            chunks: Vec::new(),
            ended_tasks: Vec::new(),
            saved: None,
            waiting: None,
            lock: None,
        }
    }

    /// A run as it was set aside, up to its first damaged chunk. There is none without its start.
    pub fn restore<'a>(
        listed: bool,
        has_outputs: bool,
        files: Vec<(Cow<'_, str>, Cow<'_, str>)>,
        chunks: impl Iterator<Item = &'a [u8]>,
    ) -> Option<Self> {
        let files = files.into_iter().map(|(path, text)| {
            Arc::new(SourceFile {
                path: path.into(),
                text: text.into_owned(),
            })
        });
        let mut run = Self::new(RunExtras {
            files: files.collect(),
            redactor: Arc::default(),
            listed,
            has_outputs,
        });
        let mut decoder = Decoder::default();
        decoder.skips_bodies = true;
        for chunk in chunks {
            if decoder.decode(chunk, |event| run.fold(&event)).is_err() {
                break;
            }
            run.chunks.push(chunk.to_vec());
        }
        (!run.chunks.is_empty()).then_some(run)
    }

    pub fn header(&self) -> &Header {
        &self.run.header
    }

    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    pub fn push(&mut self, event: Event) {
        self.fold(&event);
        self.encoder.push(event);
    }

    fn fold(&mut self, event: &Event) {
        if event.kind.is_traffic() {
            self.run.elapsed_us = event.at_us;
        } else {
            self.run.apply(event.clone());
        }
        if let EventKind::TaskEnded { task, .. } = event.kind
            && self.extras.has_outputs
        {
            self.ended_tasks.push(task);
        }
    }

    pub fn has_unsealed_events(&self) -> bool {
        !self.encoder.is_empty()
    }

    /// Closes the current chunk.
    pub fn seal(&mut self) -> Result<(), DatabaseError> {
        self.chunks.push(self.encoder.chunk()?);
        Ok(())
    }

    pub fn has_unsaved_chunks(&self) -> bool {
        self.chunks.len() > self.saved.map_or(0, |saved| saved.chunks)
    }

    /// Starts afresh, for another database.
    pub fn forget_database(&mut self) {
        self.saved = None;
        self.waiting = None;
        self.lock = None;
    }

    /// Marks the run as live, before anything of it can be read.
    pub fn claim(&mut self, folder: &Folder) -> io::Result<()> {
        if self.lock.is_none() {
            self.lock = Some(folder.claim(&self.run.header.run_id)?);
        }
        Ok(())
    }

    /// Keeps the whole run outside the database, until it can be saved.
    pub fn set_aside(&mut self, folder: &Folder, is_durable: bool) -> io::Result<()> {
        self.claim(folder)?;
        let file = match &mut self.waiting {
            Some(file) => file,
            absent => {
                let files = self.extras.files.iter();
                let head = Head::Run {
                    listed: self.extras.listed,
                    has_outputs: self.extras.has_outputs,
                    files: files
                        .map(|file| {
                            (
                                Cow::from(&*file.path),
                                self.extras.redactor.text(&file.text),
                            )
                        })
                        .collect(),
                };
                absent.insert(WaitingFile::create(folder, &self.run.header.run_id, &head)?)
            }
        };
        file.catch_up(&self.chunks)?;
        if is_durable { file.sync() } else { Ok(()) }
    }

    pub fn is_set_aside(&self) -> bool {
        self.waiting.is_some()
    }

    /// Takes note that what [`Self::save`] wrote has been committed.
    pub fn committed(&mut self, saved: Saved) {
        self.saved = Some(saved);
        if let Some(file) = self.waiting.take() {
            file.remove();
        }
    }

    /// Writes what is new. A run that is not saved yet gets `row`, or else the next row.
    pub fn save(&self, database: &Connection, row: Option<i64>) -> Result<Saved, DatabaseError> {
        let Saved { row, chunks, tasks } = match self.saved {
            Some(saved) => saved,
            None => Saved {
                row: self.save_header(database, row)?,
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
        self.save_standing(database, row)?;
        Ok(Saved {
            row,
            chunks: self.chunks.len(),
            tasks: self.ended_tasks.len(),
        })
    }

    fn save_header(&self, database: &Connection, row: Option<i64>) -> Result<i64, DatabaseError> {
        let header = &self.run.header;
        // A restored copy of the database may hold the start of this run.
        database
            .prepare_cached("DELETE FROM runs WHERE run_id = ?")?
            .execute([&header.run_id])?;
        let manifest = self.save_files(database)?;
        let mut add_run = database.prepare_cached(
            "INSERT INTO runs (id, run_id, listed, topology, started_ms, origin, manifest, preview)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        let next_row = add_run.insert(params![
            row,
            header.run_id,
            self.extras.listed,
            header.topology,
            header.started_ms,
            json(&header.origin),
            manifest,
            shorten(&glimpse(&header.input, 1000), 120),
        ])?;
        let row = row.unwrap_or(next_row);
        database
            .prepare_cached("INSERT INTO inputs VALUES (?, ?)")?
            .execute(params![row, header.input])?;
        Ok(row)
    }

    /// Updates the columns that the list of runs shows.
    fn save_standing(&self, database: &Connection, row: i64) -> Result<(), DatabaseError> {
        let run = &self.run;
        let (duration_ms, usage) = match &run.summary {
            Some(end) => (end.duration_ms, end.usage),
            None => (run.elapsed_us / 1000, run.usage),
        };
        let mut update = database.prepare_cached(
            "UPDATE runs SET status = ?, scripted = ?, checked = ?, duration_ms = ?, usage = ?
             WHERE id = ?",
        )?;
        update.execute(params![
            run.status().map(|status| status.name()),
            run.summary.as_ref().is_some_and(|end| end.scripted),
            run.summary.as_ref().is_some_and(|end| end.checked),
            duration_ms as i64,
            json(&usage),
            row
        ])?;
        Ok(())
    }

    /// Stores each file, and each list of files, once however many runs use it.
    fn save_files(&self, database: &Connection) -> Result<String, DatabaseError> {
        let RunExtras {
            files, redactor, ..
        } = &self.extras;
        let texts: Vec<_> = files.iter().map(|file| redactor.text(&file.text)).collect();
        let entries: Vec<(&str, String)> = files
            .iter()
            .zip(&texts)
            .map(|(file, text)| (&*file.path, fingerprint(&**text)))
            .collect();
        let manifest = fingerprint(json(&entries));
        let mut find_manifest =
            database.prepare_cached("SELECT 1 FROM manifests WHERE manifest = ?")?;
        if !find_manifest.exists([&manifest])? {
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

    /// Stores the reply that a task delivered, or else the last that its schema judged. A
    /// coordinator's own step is left out, since no schema applies to it.
    fn save_output(
        &self,
        database: &Connection,
        row: i64,
        task: TaskId,
    ) -> Result<(), DatabaseError> {
        let Some(ended) = self.run.tasks.get(task.index()) else {
            return Ok(());
        };
        if ended.start.own_step {
            return Ok(());
        }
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
        let mut add_output =
            database.prepare_cached("INSERT INTO outputs VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
        add_output.execute(params![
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
