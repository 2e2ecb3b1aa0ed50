//! Agents' final replies, kept apart from the events so that a recheck reads nothing else.

use std::ops::ControlFlow;

use rusqlite::params;

use super::{Error, History};
use crate::run::TaskId;

/// The replies of one agent that one schema judged.
#[derive(Debug)]
pub struct OutputGroup {
    pub topology: String,
    pub agent: String,
    /// Empty if the agent had no schema.
    pub schema_hash: String,
    pub count: usize,
}

#[derive(Debug)]
pub struct Output {
    /// Greater for a later run.
    pub order: i64,
    pub run_id: String,
    pub task: TaskId,
    pub attempt: usize,
    /// What the run made of it at the time.
    pub valid: bool,
    pub reply: String,
}

impl History {
    pub fn output_groups(&self) -> Result<Vec<OutputGroup>, Error> {
        self.read(|database| {
            let mut query = database.prepare(
                "SELECT topology, agent, schema_hash, count(*) FROM outputs GROUP BY 1, 2, 3",
            )?;
            let groups = query.query_and_then([], |row| {
                let (topology, agent, schema_hash, count): (_, _, _, u32) = row.try_into()?;
                Ok(OutputGroup {
                    topology,
                    agent,
                    schema_hash,
                    count: count as usize,
                })
            })?;
            groups.collect()
        })
    }

    /// Hands over a group's replies one at a time, until `take` has had enough.
    pub fn outputs(
        &self,
        group: &OutputGroup,
        mut take: impl FnMut(Output) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        self.read(|database| {
            let mut query = database.prepare(
                "SELECT run, run_id, task, attempt, valid, reply FROM outputs JOIN runs ON id = run
                 WHERE outputs.topology = ? AND agent = ? AND schema_hash = ?",
            )?;
            let mut rows = query.query(params![group.topology, group.agent, group.schema_hash])?;
            while let Some(row) = rows.next()? {
                let (order, run_id, task, attempt, valid, reply): (_, _, u32, u32, _, _) =
                    row.try_into()?;
                let (task, attempt) = (TaskId::new(task as usize), attempt as usize);
                if take(Output {
                    order,
                    run_id,
                    task,
                    attempt,
                    valid,
                    reply,
                })
                .is_break()
                {
                    break;
                }
            }
            Ok(())
        })
    }
}
