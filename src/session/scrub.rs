//! Hides, in stored events, values that have become secrets since they were written.

use std::collections::HashMap;

use crate::redact::{Redactor, WITHHELD};
use crate::run::{CallId, Event, EventKind};

/// Streams spell a secret in pieces, so their deltas are joined first, and the raw response to a
/// call that said one is withheld.
pub(crate) fn scrub(events: Vec<Event>, redactor: &Redactor) -> Vec<Event> {
    let mut events = join_deltas(events);
    let mut tainted: HashMap<CallId, String> = HashMap::new();
    for event in &mut events {
        match &mut event.kind {
            EventKind::CallText { call, text } | EventKind::CallReasoning { call, text }
                if redactor.finds(text) =>
            {
                tainted.entry(*call).or_default();
            }
            EventKind::CallEnded { call, end } => {
                let text = end
                    .reply
                    .as_ref()
                    .filter(|_| !redactor.is_idle())
                    .map(|reply| reply.text.clone());
                let was_redacted = std::mem::take(&mut end.redacted);
                end.redact(redactor);
                if end.redacted {
                    tainted.insert(*call, text.unwrap_or_default());
                }
                end.redacted |= was_redacted;
            }
            EventKind::AttemptAnswered {
                call,
                shape: Some(shape),
                ..
            } if tainted.contains_key(call) => {
                let moved = |offset| {
                    tainted[call]
                        .get(..offset)
                        .map_or(offset, |before| redactor.text(before).len())
                };
                for span in shape
                    .errors
                    .iter_mut()
                    .map(|error| &mut error.span)
                    .chain([&mut shape.answer])
                {
                    *span = moved(span.start)..moved(span.end);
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

/// One delta for each channel of each try, where its last piece was.
fn join_deltas(events: Vec<Event>) -> Vec<Event> {
    let mut joined: Vec<Option<Event>> = Vec::with_capacity(events.len());
    let mut latest: HashMap<(CallId, bool), usize> = HashMap::new();
    for mut event in events {
        let is_reasoning = matches!(event.kind, EventKind::CallReasoning { .. });
        match &mut event.kind {
            EventKind::CallText { call, text } | EventKind::CallReasoning { call, text } => {
                let earlier = latest
                    .insert((*call, is_reasoning), joined.len())
                    .and_then(|index| joined[index].take());
                if let Some(
                    EventKind::CallText { text: start, .. }
                    | EventKind::CallReasoning { text: start, .. },
                ) = earlier.map(|event| event.kind)
                {
                    *text = start + text;
                }
            }
            EventKind::CallSent { call, .. } => [false, true]
                .into_iter()
                .for_each(|channel| _ = latest.remove(&(*call, channel))),
            _ => {}
        }
        joined.push(Some(event));
    }
    joined.into_iter().flatten().collect()
}
