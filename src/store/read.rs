//! Finding one run, and reading back its events and its files.

use std::collections::BTreeMap;

use rusqlite::{OptionalExtension, params};

use super::codec::{Decoder, decompress};
use super::database::column;
use super::{DatabaseError, Error, History};
use crate::run::{Event, EventKind, Run};

/// A place in one run's events. The default is their start.
#[derive(Debug, Clone, Default)]
pub struct Cursor {
    chunk: i64,
    decoder: Decoder,
}

impl Cursor {
    /// The start, for a reader with no use for request bodies, which grow with the square of a
    /// conversation.
    pub fn without_bodies() -> Self {
        let mut cursor = Self::default();
        cursor.decoder.skips_bodies = true;
        cursor
    }
}

#[derive(Debug, Default)]
pub struct Tail {
    pub events: Vec<Event>,
    pub cursor: Cursor,
    /// More events may come. If none may, and the run has not ended, it was interrupted.
    pub live: bool,
}

impl History {
    /// The events of a run since `cursor`.
    pub fn tail(&self, run_id: &str, mut cursor: Cursor) -> Result<Tail, Error> {
        let mut events = Vec::new();
        let live = self.follow(run_id, &mut cursor, |event| events.push(event))?;
        Ok(Tail {
            events,
            cursor,
            live,
        })
    }

    /// The run that an id, the start of one, or `last` names. One that is live has no summary.
    pub fn load(&self, name: &str) -> Result<Run, Error> {
        self.fold(name, Cursor::default())
    }

    /// The same as [`Self::load`], but with every request's body left empty.
    pub fn load_without_bodies(&self, name: &str) -> Result<Run, Error> {
        self.fold(name, Cursor::without_bodies())
    }

    /// The whole id of the run that an id, the start of one, or `last` names.
    pub fn find(&self, name: &str) -> Result<String, Error> {
        let ids: Vec<String> = self.read(|database| match name {
            "last" => column(
                database,
                "SELECT run_id FROM runs WHERE listed ORDER BY id DESC LIMIT 1",
                [],
            ),
            "" => Ok(Vec::new()),
            _ => column(
                database,
                "SELECT run_id FROM runs
                 WHERE run_id >= lower(?1) AND run_id < lower(?1) || '~' LIMIT 4",
                [name],
            ),
        })?;
        let name = name.to_owned();
        match ids.as_slice() {
            [run_id] => Ok(run_id.clone()),
            [] if name == "last" => Err(Error::NoRunYet),
            [] => Err(Error::UnknownRun(name)),
            _ => Err(Error::AmbiguousRun { name, ids }),
        }
    }

    /// The text of each file that a run was resolved from, by path.
    pub fn files(&self, run_id: &str) -> Result<BTreeMap<String, String>, Error> {
        self.read(|database| {
            let mut query = database.prepare(
                "SELECT path, text FROM runs
                 JOIN manifests USING (manifest) JOIN files USING (hash) WHERE run_id = ?",
            )?;
            let files = query.query_and_then([run_id], |row| {
                let compressed: Vec<u8> = row.get(1)?;
                Ok((row.get(0)?, decompress(&compressed)?))
            })?;
            files.collect()
        })
    }

    fn fold(&self, name: &str, mut cursor: Cursor) -> Result<Run, Error> {
        let mut run = Run::default();
        let live = self.follow(&self.find(name)?, &mut cursor, |event| run.apply(event))?;
        if !live {
            run.interrupt();
        }
        Ok(run)
    }

    /// Hands over the events since `cursor`, and says whether more may come.
    fn follow(
        &self,
        run_id: &str,
        cursor: &mut Cursor,
        mut take: impl FnMut(Event),
    ) -> Result<bool, Error> {
        // The lock is looked at first, because a writer lets go of it only after its last write.
        let mut live = self.folder.is_claimed(run_id);
        let found = self.read(|database| {
            let row = database.query_row("SELECT id FROM runs WHERE run_id = ?", [run_id], |row| {
                row.get(0)
            });
            let Some::<i64>(row) = row.optional()? else {
                return Ok(false);
            };
            let mut query = database.prepare(
                "SELECT number, events FROM chunks WHERE run = ? AND number >= ? ORDER BY number",
            )?;
            let mut chunks = query.query(params![row, cursor.chunk])?;
            while let Some(chunk) = chunks.next()? {
                if chunk.get::<_, i64>(0)? != cursor.chunk {
                    return Err(DatabaseError::damaged(
                        "some of the run's events are missing",
                    ));
                }
                let events = chunk
                    .get_ref(1)?
                    .as_blob()
                    .map_err(DatabaseError::damaged)?;
                cursor.decoder.decode(events, |event| {
                    if matches!(event.kind, EventKind::RunEnded(_)) {
                        live = false;
                    }
                    take(event);
                })?;
                cursor.chunk += 1;
            }
            Ok(true)
        })?;
        if found {
            Ok(live)
        } else {
            Err(Error::UnknownRun(run_id.to_owned()))
        }
    }
}
