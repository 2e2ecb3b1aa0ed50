//! A stored run in forms that leave the machine. All of them hide today's secrets too.

mod cases;
mod collector;
mod jsonl;
mod markdown;
mod otlp;
mod scrub;

pub use cases::write_cases;
pub use collector::post_trace;
pub use jsonl::read_export;
pub use markdown::markdown;
pub use otlp::trace;

use super::Session;
use crate::run::{Event, Run};
use crate::store::{self, Cursor, Tail};

/// A whole run, as its events.
pub struct Export {
    events: Vec<Event>,
}

impl Export {
    /// The run that an id, the start of one, or `last` names.
    pub fn load(session: &Session, name: &str) -> Result<Self, store::Error> {
        Ok(Self { events: scrubbed(session, name, Cursor::default())?.events })
    }
}

/// The run that a name selects, for a report: redacted, and without its requests' bodies.
pub fn redacted_run(session: &Session, name: &str) -> Result<Run, store::Error> {
    let Tail { events, live, .. } = scrubbed(session, name, Cursor::without_bodies())?;
    let mut run: Run = events.into_iter().collect();
    if !live {
        run.interrupt();
    }
    Ok(run)
}

fn scrubbed(session: &Session, name: &str, start: Cursor) -> Result<Tail, store::Error> {
    redacted_tail(session, &session.history().find(name)?, start)
}

/// A stored run's events since `cursor`, without today's secrets either.
pub fn redacted_tail(session: &Session, run_id: &str, cursor: Cursor) -> Result<Tail, store::Error> {
    let tail = session.history().tail(run_id, cursor)?;
    Ok(Tail { events: scrub::scrub(tail.events, &session.redactor()), ..tail })
}
