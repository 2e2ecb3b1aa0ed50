//! Reads the body of a response, streamed or not. It needs neither the request nor a connection.

use serde_json::Value;

use super::draft::{Draft, Reading, Unfinished};
use super::frames::{Frame, Frames};
use super::{Family, Fault, Wire};
use crate::model::backend::Listener;

pub struct Reader<'a> {
    wire: &'static dyn Wire,
    frames: Frames,
    draft: Draft<'a>,
}

/// What a body can hold that keeps it from being a reply.
pub enum Interruption {
    Fault(Fault),
    /// Text that is not JSON.
    Unreadable(String),
}

impl<'a> Reader<'a> {
    pub fn new(family: Family, progress: Listener<'a>) -> Self {
        Self {
            wire: family.wire(),
            frames: Frames::default(),
            draft: Draft::new(progress),
        }
    }

    /// Reads the next bytes of the body, or its end if there are none.
    pub fn read(&mut self, bytes: Option<&[u8]>) -> Result<(), Interruption> {
        match bytes {
            Some(bytes) => self.frames.push(bytes),
            None => self.frames.close(),
        }
        while !self.draft.ended
            && let Some(frame) = self.frames.next()
        {
            match frame {
                Frame::End => self.draft.ended = self.wire.ends_at_marker(),
                Frame::Unreadable(text) => return Err(Interruption::Unreadable(text)),
                Frame::Event(event) => self.read_event(&event)?,
            }
        }
        Ok(())
    }

    /// The reply as far as it has come.
    pub fn draft(&self) -> &Draft<'a> {
        &self.draft
    }

    pub fn finish(self) -> Result<Reading, Unfinished> {
        self.draft.into_reading()
    }

    fn read_event(&mut self, event: &Value) -> Result<(), Interruption> {
        if let Value::Array(events) = event {
            return events.iter().try_for_each(|event| self.read_event(event));
        }
        if let Some(fault) = Fault::in_event(event) {
            return Err(Interruption::Fault(fault));
        }
        self.wire.read(event, &mut self.draft);
        Ok(())
    }
}
