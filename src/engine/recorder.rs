//! The one way out for events: stamped, numbered and redacted.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::Sink;
use crate::redact::Redactor;
use crate::run::{Event, EventKind};

#[derive(Clone, Copy)]
pub(super) enum Series {
    Task,
    Call,
    Tool,
    Check,
}

pub(super) struct Recorder {
    pub redactor: Arc<Redactor>,
    started: Instant,
    sink: Sink,
    next_ids: Mutex<[usize; 4]>,
}

impl Recorder {
    pub fn new(sink: Sink, redactor: Arc<Redactor>) -> Self {
        Self {
            redactor,
            started: Instant::now(),
            sink,
            next_ids: Mutex::default(),
        }
    }

    pub fn elapsed_us(&self) -> u64 {
        self.started
            .elapsed()
            .as_micros()
            .try_into()
            .unwrap_or(u64::MAX)
    }

    pub fn emit(&self, mut kind: EventKind) {
        kind.redact(&self.redactor);
        (self.sink)(Event {
            kind,
            at_us: self.elapsed_us(),
        });
    }

    /// Emits the event that introduces the next id of `series`.
    pub fn introduce<Id: Copy + From<usize>>(
        &self,
        series: Series,
        event: impl FnOnce(Id) -> EventKind,
    ) -> Id {
        let mut next_ids = self.next_ids.lock();
        let id = Id::from(next_ids[series as usize]);
        next_ids[series as usize] += 1;
        self.emit(event(id));
        id
    }
}
