//! Events to compressed chunks and back. Deltas are joined, and a request keeps only what is new in it.

use std::collections::HashMap;
use std::io;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Fault;
use super::patch::{self, Part};
use crate::run::{CallId, Event, EventKind, TaskId};

#[derive(Serialize, Deserialize)]
struct Record {
    event: Event,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    splice: Option<Splice>,
}

/// A request body in terms of the one before it in its conversation.
#[derive(Serialize, Deserialize)]
struct Splice {
    conversation: usize,
    parts: Vec<Part>,
}

#[derive(Default)]
pub(super) struct Encoder {
    lines: Vec<u8>,
    /// By call, and by whether it is reasoning.
    deltas: IndexMap<(CallId, bool), Event>,
    conversation_of: HashMap<CallId, usize>,
    /// The latest request body of each task and speaker.
    conversations: IndexMap<(TaskId, String), String>,
}

impl Encoder {
    pub fn push(&mut self, mut event: Event) {
        let splice = match &mut event.kind {
            EventKind::CallText { call, .. } => return self.join((*call, false), event),
            EventKind::CallReasoning { call, .. } => return self.join((*call, true), event),
            EventKind::CallStarted(start) => {
                let conversation = self
                    .conversations
                    .entry((start.owner.task, start.speaker.clone()));
                self.conversation_of
                    .insert(start.call, conversation.index());
                conversation.or_default();
                None
            }
            EventKind::CallSent { call, request } => self.splice(*call, &mut request.body),
            _ => None,
        };
        self.write_deltas();
        write(&mut self.lines, &Record { event, splice });
    }

    /// The events since the last chunk, if there are any.
    pub fn chunk(&mut self) -> io::Result<Option<Vec<u8>>> {
        self.write_deltas();
        let chunk = (!self.lines.is_empty())
            .then(|| compress(&self.lines))
            .transpose()?;
        self.lines = Vec::new();
        Ok(chunk)
    }

    fn join(&mut self, stream: (CallId, bool), mut event: Event) {
        let Some(joined) = self.deltas.get_mut(&stream) else {
            self.deltas.insert(stream, event);
            return;
        };
        joined.at_us = event.at_us;
        if let (Some(text), Some(more)) = (delta(joined), delta(&mut event)) {
            text.push_str(more);
        }
    }

    fn write_deltas(&mut self) {
        self.deltas
            .sort_by(|_, one, _, other| one.at_us.cmp(&other.at_us));
        for (_, event) in self.deltas.drain(..) {
            write(
                &mut self.lines,
                &Record {
                    event,
                    splice: None,
                },
            );
        }
    }

    /// Takes the body out of its event.
    fn splice(&mut self, call: CallId, body: &mut String) -> Option<Splice> {
        let conversation = *self.conversation_of.get(&call)?;
        let parts = patch::between(&self.conversations[conversation], body);
        self.conversations[conversation] = std::mem::take(body);
        Some(Splice {
            conversation,
            parts,
        })
    }
}

fn delta(event: &mut Event) -> Option<&mut String> {
    match &mut event.kind {
        EventKind::CallText { text, .. } | EventKind::CallReasoning { text, .. } => Some(text),
        _ => None,
    }
}

fn write(lines: &mut Vec<u8>, record: &Record) {
    serde_json::to_writer(&mut *lines, record).expect("events have only string keys");
    lines.push(b'\n');
}

#[derive(Debug, Clone, Default)]
pub(super) struct Decoder {
    bodies: HashMap<usize, String>,
    pub skips_bodies: bool,
}

impl Decoder {
    pub fn decode(&mut self, chunk: &[u8], mut take: impl FnMut(Event)) -> Result<(), Fault> {
        for line in decompress(chunk)?.lines() {
            let Record { mut event, splice } =
                serde_json::from_str(line).map_err(Fault::damaged)?;
            if let (EventKind::CallSent { request, .. }, Some(splice)) = (&mut event.kind, splice)
                && !self.skips_bodies
            {
                let before = self.bodies.entry(splice.conversation).or_default();
                request.body = patch::apply(before, &splice.parts)
                    .ok_or_else(|| Fault::damaged("a request has lost its start"))?;
                before.clone_from(&request.body);
            }
            take(event);
        }
        Ok(())
    }
}

/// With a checksum, because SQLite does not notice damage inside a value.
pub(super) fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(1)?;
    compressor.include_checksum(true)?;
    let mut compressed = compressor.compress(bytes)?;
    compressed.shrink_to_fit();
    Ok(compressed)
}

pub(super) fn decompress(bytes: &[u8]) -> Result<String, Fault> {
    String::from_utf8(zstd::decode_all(bytes).map_err(Fault::damaged)?).map_err(Fault::damaged)
}
