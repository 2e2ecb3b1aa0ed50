//! Events to compressed chunks and back.
//!
//! A chunk is JSON Lines. Neighbouring deltas are joined, and a request keeps only what is new in
//! it.

use std::collections::HashMap;
use std::io;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::DatabaseError;
use super::patch::{self, Patch};
use crate::run::{CallId, Channel, Event, EventKind, Migration, TaskId};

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
    parts: Vec<Patch>,
}

#[derive(Default)]
pub(super) struct Encoder {
    lines: Vec<u8>,
    /// The deltas that have come since the last event of another kind, joined.
    deltas: IndexMap<(CallId, Channel), Event>,
    conversation_of: HashMap<CallId, usize>,
    /// The latest request body of each task and speaker.
    conversations: IndexMap<(TaskId, String), String>,
}

impl Encoder {
    pub fn push(&mut self, mut event: Event) {
        if let Some((stream, text)) = event.kind.delta_mut() {
            if let Some(joined) = self.deltas.get_mut(&stream)
                && let Some((_, so_far)) = joined.kind.delta_mut()
            {
                so_far.push_str(text);
                joined.at_us = event.at_us;
            } else {
                self.deltas.insert(stream, event);
            }
            return;
        }
        let mut splice = None;
        match &mut event.kind {
            EventKind::CallStarted(start) => {
                let conversation = self
                    .conversations
                    .entry((start.owner.task, start.speaker.clone()));
                self.conversation_of
                    .insert(start.call, conversation.index());
                conversation.or_default();
            }
            EventKind::CallSent { call, request } => splice = self.splice(*call, &mut request.body),
            _ => {}
        }
        self.write_deltas();
        write(&mut self.lines, &Record { event, splice });
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.deltas.is_empty()
    }

    /// The events since the last chunk.
    pub fn chunk(&mut self) -> io::Result<Vec<u8>> {
        self.write_deltas();
        let chunk = compress(&self.lines)?;
        self.lines = Vec::new();
        Ok(chunk)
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

fn write(lines: &mut Vec<u8>, record: &Record) {
    serde_json::to_writer(&mut *lines, record).expect("events have only string keys");
    lines.push(b'\n');
}

/// Reads one run's chunks in their order, and gives its events in today's format.
#[derive(Debug, Clone, Default)]
pub(super) struct Decoder {
    /// The latest request body of each conversation.
    bodies: HashMap<usize, String>,
    migration: Migration,
    pub skips_bodies: bool,
}

impl Decoder {
    pub fn decode(
        &mut self,
        chunk: &[u8],
        mut take: impl FnMut(Event),
    ) -> Result<(), DatabaseError> {
        for line in decompress(chunk)?.lines() {
            let Record { mut event, splice } =
                serde_json::from_str(line).map_err(DatabaseError::damaged)?;
            if let (EventKind::CallSent { request, .. }, Some(splice)) = (&mut event.kind, splice)
                && !self.skips_bodies
            {
                let before = self.bodies.entry(splice.conversation).or_default();
                request.body = patch::apply(before, &splice.parts)
                    .ok_or_else(|| DatabaseError::damaged("a request has lost its start"))?;
                before.clone_from(&request.body);
            }
            self.migration.upgrade(&mut event);
            take(event);
        }
        Ok(())
    }
}

/// The frame gets a checksum, because SQLite does not notice damage inside a value.
pub(super) fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(1)?;
    compressor.include_checksum(true)?;
    let mut compressed = compressor.compress(bytes)?;
    compressed.shrink_to_fit();
    Ok(compressed)
}

pub(super) fn decompress(bytes: &[u8]) -> Result<String, DatabaseError> {
    let bytes = zstd::decode_all(bytes).map_err(DatabaseError::damaged)?;
    String::from_utf8(bytes).map_err(DatabaseError::damaged)
}
