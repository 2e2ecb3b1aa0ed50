//! Listing runs, and reading their events back.

use std::collections::{BTreeMap, HashSet};

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::{Decoder, decompress};
use super::{Error, Fault, History};
use crate::gate::ShapeError;
use crate::run::{Event, EventKind, Origin, Run, RunUsage, Status};

const RECENT_INPUTS: usize = 50;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    pub topology: Option<String>,
    pub status: Option<Status>,
    /// Each of these words must be in the topology, status, id or input, in any case.
    pub words: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunRow {
    pub run_id: String,
    pub topology: String,
    /// None while it is live.
    pub status: Option<Status>,
    /// False for a pass in which nothing was checked.
    #[serde(skip)]
    pub checked: bool,
    pub scripted: bool,
    pub started_ms: i64,
    pub origin: Origin,
    /// The start of the input, on one line.
    pub input: String,
    pub duration_ms: u64,
    pub usage: RunUsage,
}

/// An input that `input_schema` refused.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Rejection {
    pub at_ms: i64,
    pub topology: String,
    pub input: String,
    pub errors: Vec<ShapeError>,
}

/// A place in one run's events. The default is their start.
#[derive(Debug, Clone, Default)]
pub struct Cursor {
    chunk: i64,
    decoder: Decoder,
}

impl Cursor {
    /// The start, for a reader with no use for request bodies, which grow with the square of a conversation.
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
    /// More events may come. If not, and the run has not ended, it was interrupted.
    pub live: bool,
}

impl History {
    /// Newest first.
    pub fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<RunRow>, Error> {
        let words = filter.words.to_lowercase();
        self.read(|database| {
            let interrupted = self.interrupted(database)?;
            let mut input_of = database.prepare("SELECT text FROM inputs WHERE run = ?")?;
            let mut query = database.prepare(
                "SELECT run_id, topology, status, started_ms, origin, preview, duration_ms, usage, id, checked, scripted FROM runs
                 WHERE listed AND (?1 IS NULL OR topology = ?1) ORDER BY id DESC",
            )?;
            let (mut rows, mut found) = (query.query([&filter.topology])?, Vec::new());
            while let Some(row) = rows.next()?.filter(|_| found.len() < limit) {
                let run = run_row(row, &interrupted)?;
                if filter.status.is_some_and(|wanted| run.status != Some(wanted)) {
                    continue;
                }
                let facts = [&*run.topology, run.status.map_or("running", |status| status.label(run.checked).1), &run.run_id].join(" ").to_lowercase();
                let mut elsewhere = words.split_whitespace().filter(|word| !facts.contains(word)).peekable();
                if elsewhere.peek().is_some() {
                    let input: String = input_of.query_row([row.get::<_, i64>(8)?], |row| row.get(0))?;
                    let input = input.to_lowercase();
                    if !elsewhere.all(|word| input.contains(word)) {
                        continue;
                    }
                }
                found.push(run);
            }
            Ok(found)
        })
    }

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

    /// As [`Self::load`], with every request's body empty.
    pub fn load_without_bodies(&self, name: &str) -> Result<Run, Error> {
        self.fold(name, Cursor::without_bodies())
    }

    fn fold(&self, name: &str, mut cursor: Cursor) -> Result<Run, Error> {
        let mut run = Run::default();
        if !self.follow(&self.find(name)?, &mut cursor, |event| run.apply(event))? {
            run.interrupt();
        }
        Ok(run)
    }

    /// The whole id of the run that an id, the start of one, or `last` names.
    pub fn find(&self, name: &str) -> Result<String, Error> {
        let found: Vec<String> = self.read(|database| match name {
            "last" => column(database, "SELECT run_id FROM runs WHERE listed ORDER BY id DESC LIMIT 1", []),
            "" => Ok(Vec::new()),
            _ => column(
                database,
                "SELECT run_id FROM runs WHERE run_id >= lower(?1) AND run_id < lower(?1) || '~' LIMIT 4",
                [name],
            ),
        })?;
        match found.as_slice() {
            [run_id] => Ok(run_id.clone()),
            [] if name == "last" => Err(Error("no run has been stored yet".to_owned())),
            [] => Err(Error(no_such_run(name))),
            several => Err(Error(format!(
                "`{name}` starts several runs' ids, such as {}",
                several.join(", ")
            ))),
        }
    }

    /// The different inputs that a topology was last given, newest first.
    pub fn recent_inputs(&self, topology: &str) -> Result<Vec<String>, Error> {
        self.read(|database| {
            let mut query = database.prepare(
                "SELECT text FROM runs JOIN inputs ON run = id
                 WHERE topology = ? AND listed AND origin ->> 'kind' IN ('direct', 'server') ORDER BY id DESC",
            )?;
            let (mut rows, mut inputs) = (query.query([topology])?, indexmap::IndexSet::new());
            while let Some(row) = rows.next()?.filter(|_| inputs.len() < RECENT_INPUTS) {
                inputs.insert(row.get(0)?);
            }
            Ok(inputs.into_iter().collect())
        })
    }

    /// The text of each file that a run was resolved from, by path.
    pub fn files(&self, run_id: &str) -> Result<BTreeMap<String, String>, Error> {
        self.read(|database| {
            let mut query = database.prepare(
                "SELECT path, text FROM runs JOIN manifests USING (manifest) JOIN files USING (hash)
                 WHERE run_id = ?",
            )?;
            query
                .query_and_then([run_id], |row| {
                    Ok((row.get(0)?, decompress(&row.get::<_, Vec<u8>>(1)?)?))
                })?
                .collect()
        })
    }

    /// The inputs that never became runs, newest first. The filter's status does not apply.
    pub fn rejections(&self, filter: &Filter, limit: usize) -> Result<Vec<Rejection>, Error> {
        let words = filter.words.to_lowercase();
        self.read(|database| {
            let mut query =
                database.prepare("SELECT at_ms, event FROM rejections ORDER BY id DESC")?;
            let (mut rows, mut found) = (query.query([])?, Vec::new());
            while let Some(row) = rows.next()?.filter(|_| found.len() < limit) {
                let EventKind::InputRejected {
                    topology,
                    input,
                    errors,
                } = parsed::<Event>(row, 1)?.kind
                else {
                    continue;
                };
                let facts = format!("{topology} {input}").to_lowercase();
                if filter
                    .topology
                    .as_ref()
                    .is_none_or(|wanted| *wanted == topology)
                    && words.split_whitespace().all(|word| facts.contains(word))
                {
                    found.push(Rejection {
                        at_ms: row.get(0)?,
                        topology,
                        input,
                        errors,
                    });
                }
            }
            Ok(found)
        })
    }

    /// Hands over the events since `cursor`, and says whether more may come.
    fn follow(
        &self,
        run_id: &str,
        cursor: &mut Cursor,
        mut take: impl FnMut(Event),
    ) -> Result<bool, Error> {
        // Asked first: a writer lets go only after its last write.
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
                    return Err(Fault::damaged("some of the run's events are missing"));
                }
                cursor.decoder.decode(
                    chunk.get_ref(1)?.as_blob().map_err(Fault::damaged)?,
                    |event| {
                        live &= !matches!(event.kind, EventKind::RunEnded(_));
                        take(event);
                    },
                )?;
                cursor.chunk += 1;
            }
            Ok(true)
        })?;
        if found {
            Ok(live)
        } else {
            Err(Error(no_such_run(run_id)))
        }
    }

    /// Runs that no process is writing. Of these, one that still has no status afterwards never will.
    pub(super) fn interrupted(&self, database: &Connection) -> Result<HashSet<String>, Fault> {
        let unfinished: Vec<String> =
            column(database, "SELECT run_id FROM runs WHERE status IS NULL", [])?;
        Ok(unfinished
            .into_iter()
            .filter(|run_id| !self.folder.is_claimed(run_id))
            .collect())
    }
}

fn no_such_run(name: &str) -> String {
    format!("there is no stored run `{name}`; `gatewatch runs` lists them")
}

fn run_row(row: &Row<'_>, interrupted: &HashSet<String>) -> Result<RunRow, Fault> {
    let run_id: String = row.get(0)?;
    let status = match row.get::<_, Option<String>>(2)? {
        Some(name) => Some(serde_json::from_value(name.into()).map_err(Fault::damaged)?),
        None => interrupted.contains(&run_id).then_some(Status::Interrupted),
    };
    Ok(RunRow {
        run_id,
        topology: row.get(1)?,
        status,
        started_ms: row.get(3)?,
        origin: parsed(row, 4)?,
        input: row.get(5)?,
        duration_ms: row.get::<_, i64>(6)?.unsigned_abs(),
        usage: parsed(row, 7)?,
        checked: row.get(9)?,
        scripted: row.get(10)?,
    })
}

fn parsed<T: DeserializeOwned>(row: &Row<'_>, index: usize) -> Result<T, Fault> {
    serde_json::from_str(row.get_ref(index)?.as_str().map_err(Fault::damaged)?)
        .map_err(Fault::damaged)
}

/// The first column of a query.
pub(super) fn column<C: FromIterator<String>>(
    database: &Connection,
    sql: &str,
    values: impl rusqlite::Params,
) -> Result<C, Fault> {
    Ok(database
        .prepare(sql)?
        .query_map(values, |row| row.get(0))?
        .collect::<Result<_, _>>()?)
}
