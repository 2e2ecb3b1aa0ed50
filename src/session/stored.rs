//! Stored runs read back without today's secrets, for whatever shows or exports them.

use super::{Session, scrub};
use crate::run::{Event, Run};
use crate::store::{self, Cursor, Tail};

/// Every event of the run that an id, the start of one, or `last` names.
pub fn redacted_events(session: &Session, name: &str) -> Result<Vec<Event>, store::Error> {
    Ok(scrubbed(session, name, Cursor::default())?.events)
}

/// The run that a name selects, for a report: redacted, and without its requests' bodies.
pub fn redacted_run(session: &Session, name: &str) -> Result<Run, store::Error> {
    let tail = scrubbed(session, name, Cursor::without_bodies())?;
    let mut run = Run::from_iter(tail.events);
    if !tail.live {
        run.interrupt();
    }
    Ok(run)
}

fn scrubbed(session: &Session, name: &str, start: Cursor) -> Result<Tail, store::Error> {
    redacted_tail(session, &session.history().find(name)?, start)
}

/// A stored run's events since `cursor`, without today's secrets either.
pub fn redacted_tail(
    session: &Session,
    run_id: &str,
    cursor: Cursor,
) -> Result<Tail, store::Error> {
    let tail = session.history().tail(run_id, cursor)?;
    Ok(Tail {
        events: scrub::scrub(tail.events, &session.redactor()),
        ..tail
    })
}
