//! Hides, in stored events, values that have become secrets since they were written.

use std::collections::HashMap;

use crate::gate::Shape;
use crate::redact::{Redactor, WITHHELD};
use crate::run::{CallEnd, CallId, Channel, Event, EventKind};

/// Streams spell a secret in pieces, so their deltas are joined first, and the raw response to a
/// call that said one is withheld.
pub(super) fn scrub(events: Vec<Event>, redactor: &Redactor) -> Vec<Event> {
    let mut events = join_deltas(events);
    if redactor.is_idle() {
        return events;
    }
    // Each call that said a secret, with its reply as it was stored.
    let mut tainted: HashMap<CallId, String> = HashMap::new();
    for event in &mut events {
        match &mut event.kind {
            EventKind::CallText { call, text } | EventKind::CallReasoning { call, text }
                if redactor.finds(text) =>
            {
                tainted.entry(*call).or_default();
            }
            EventKind::CallEnded { call, end } => {
                if let Some(stored_reply) = redact_end(end, redactor) {
                    tainted.insert(*call, stored_reply);
                }
            }
            EventKind::AttemptAnswered {
                call,
                shape: Some(shape),
                ..
            } => {
                if let Some(stored_reply) = tainted.get(call) {
                    move_spans(shape, stored_reply, redactor);
                }
            }
            _ => {}
        }
        event.kind.redact(redactor);
    }
    for event in &mut events {
        if let EventKind::CallReceived { call, body, .. } = &mut event.kind
            && tainted.contains_key(call)
        {
            WITHHELD.clone_into(body);
        }
    }
    events
}

/// Redacts the end of a call. If that hid anything new, it gives the reply's text as it was before.
fn redact_end(end: &mut CallEnd, redactor: &Redactor) -> Option<String> {
    let before = end.reply.as_ref().map(|reply| reply.text.clone());
    let was_redacted = std::mem::take(&mut end.redacted);
    end.redact(redactor);
    let has_changed = end.redacted;
    end.redacted |= was_redacted;
    has_changed.then(|| before.unwrap_or_default())
}

/// Makes spans in `stored_reply` point to the same words once that has been redacted.
fn move_spans(shape: &mut Shape, stored_reply: &str, redactor: &Redactor) {
    let moved = |offset| {
        stored_reply
            .get(..offset)
            .map_or(offset, |before| redactor.text(before).len())
    };
    let of_errors = shape.errors.iter_mut().map(|error| &mut error.span);
    for span in of_errors.chain([&mut shape.answer]) {
        *span = moved(span.start)..moved(span.end);
    }
}

/// Leaves one delta for each channel of each try, where its last piece was.
fn join_deltas(events: Vec<Event>) -> Vec<Event> {
    let mut joined: Vec<Option<Event>> = Vec::with_capacity(events.len());
    let mut latest = HashMap::new();
    for mut event in events {
        if let EventKind::CallSent { call, .. } = event.kind {
            latest.remove(&(call, Channel::Text));
            latest.remove(&(call, Channel::Reasoning));
        }
        if let Some((stream, text)) = event.kind.delta_mut()
            && let Some(index) = latest.insert(stream, joined.len())
            && let Some(mut earlier) = joined[index].take()
            && let Some((_, start)) = earlier.kind.delta_mut()
        {
            *text = std::mem::take(start) + text;
        }
        joined.push(Some(event));
    }
    joined.into_iter().flatten().collect()
}
