//! Lists of runs, of their inputs, and of the inputs that were refused.

use std::collections::HashSet;

use indexmap::IndexSet;
use rusqlite::{Connection, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::column;
use super::{DatabaseError, Error, History};
use crate::gate::ShapeError;
use crate::run::{Event, EventKind, Origin, RunUsage, Status};

const RECENT_INPUTS: usize = 50;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    pub topology: Option<String>,
    pub status: Option<Status>,
    /// Each of these words must be in the topology, status, id or input, in upper or lower case.
    pub words: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunRow {
    pub run_id: String,
    pub topology: String,
    /// A live run has no status.
    pub status: Option<Status>,
    /// The run has ended, and a schema or a required check judged something in it.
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

impl History {
    /// The listed runs that pass `filter`, newest first.
    pub fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<RunRow>, Error> {
        let words = filter.words.to_lowercase();
        self.read(|database| {
            let interrupted = self.interrupted(database)?;
            let mut input_of = database.prepare("SELECT text FROM inputs WHERE run = ?")?;
            let mut query = database.prepare(
                "SELECT run_id, topology, status, started_ms, origin, preview, duration_ms, usage,
                        checked, scripted, id
                 FROM runs WHERE listed AND (?1 IS NULL OR topology = ?1) ORDER BY id DESC",
            )?;
            let mut rows = query.query([&filter.topology])?;
            let mut found = Vec::new();
            while found.len() < limit
                && let Some(row) = rows.next()?
            {
                let run = run_row(row, &interrupted)?;
                if filter
                    .status
                    .is_some_and(|wanted| run.status != Some(wanted))
                {
                    continue;
                }
                // An input can be long, so it is read only for words that the row itself lacks.
                let mut missing = words_missing_from(&run, &words);
                if !missing.is_empty() {
                    let id: i64 = row.get(10)?;
                    let input: String = input_of.query_row([id], |row| row.get(0))?;
                    let input = input.to_lowercase();
                    missing.retain(|word| !input.contains(word));
                }
                if missing.is_empty() {
                    found.push(run);
                }
            }
            Ok(found)
        })
    }

    /// The different inputs that a topology was last given, newest first.
    pub fn recent_inputs(&self, topology: &str) -> Result<Vec<String>, Error> {
        self.read(|database| {
            let mut query = database.prepare(
                "SELECT text FROM runs JOIN inputs ON run = id
                 WHERE topology = ? AND listed AND origin ->> 'kind' IN ('direct', 'server')
                 ORDER BY id DESC",
            )?;
            let mut rows = query.query([topology])?;
            let mut inputs = IndexSet::new();
            while inputs.len() < RECENT_INPUTS
                && let Some(row) = rows.next()?
            {
                inputs.insert(row.get(0)?);
            }
            Ok(inputs.into_iter().collect())
        })
    }

    /// The inputs that never became runs, newest first. The filter's status does not apply.
    pub fn rejections(&self, filter: &Filter, limit: usize) -> Result<Vec<Rejection>, Error> {
        let words = filter.words.to_lowercase();
        self.read(|database| {
            let mut query =
                database.prepare("SELECT at_ms, event FROM rejections ORDER BY id DESC")?;
            let mut rows = query.query([])?;
            let mut found = Vec::new();
            while found.len() < limit
                && let Some(row) = rows.next()?
            {
                let event: Event = parsed(row, 1)?;
                let EventKind::InputRejected {
                    topology,
                    input,
                    errors,
                } = event.kind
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

    /// The unfinished runs that no process is writing. One of them may have ended since it was
    /// looked up, but one that still has no status afterwards never will.
    pub(super) fn interrupted(
        &self,
        database: &Connection,
    ) -> Result<HashSet<String>, DatabaseError> {
        let mut unfinished: HashSet<String> =
            column(database, "SELECT run_id FROM runs WHERE status IS NULL", [])?;
        unfinished.retain(|run_id| !self.folder.is_claimed(run_id));
        Ok(unfinished)
    }
}

fn words_missing_from<'a>(run: &RunRow, words: &'a str) -> Vec<&'a str> {
    let status = run
        .status
        .map_or("running", |status| status.label(run.checked).1);
    let facts = format!("{} {status} {}", run.topology, run.run_id).to_lowercase();
    words
        .split_whitespace()
        .filter(|word| !facts.contains(word))
        .collect()
}

fn run_row(row: &Row<'_>, interrupted: &HashSet<String>) -> Result<RunRow, DatabaseError> {
    let run_id: String = row.get(0)?;
    let status = match row.get::<_, Option<String>>(2)? {
        Some(name) => Some(serde_json::from_value(name.into()).map_err(DatabaseError::damaged)?),
        None if interrupted.contains(&run_id) => Some(Status::Interrupted),
        None => None,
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
        checked: row.get(8)?,
        scripted: row.get(9)?,
    })
}

fn parsed<T: DeserializeOwned>(row: &Row<'_>, index: usize) -> Result<T, DatabaseError> {
    let text = row
        .get_ref(index)?
        .as_str()
        .map_err(DatabaseError::damaged)?;
    serde_json::from_str(text).map_err(DatabaseError::damaged)
}
