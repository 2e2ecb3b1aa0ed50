//! A stored run in forms that leave the machine. All of them start from [`Export::load`], which redacts.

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
use crate::store::{self, Cursor};

pub struct Export {
    events: Vec<Event>,
    live: bool,
}

impl Export {
    /// The run that an id, the start of one, or `last` names, with today's secrets hidden too.
    pub fn load(session: &Session, name: &str) -> Result<Self, store::Error> {
        let history = session.history();
        let tail = history.tail(&history.find(name)?, Cursor::default())?;
        Ok(Self { events: scrub::scrub(tail.events, &session.redactor()), live: tail.live })
    }

    pub fn into_run(self) -> Run {
        let mut run: Run = self.events.into_iter().collect();
        if !self.live {
            run.interrupt();
        }
        run
    }
}
