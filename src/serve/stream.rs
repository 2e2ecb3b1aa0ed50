//! A job's events as server-sent events.

use std::sync::Arc;
use std::time::Duration;

use axum::BoxError;
use axum::extract::{Path, State};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::stream::{self, Stream, StreamExt};

use super::Problem;
use super::job::status_word;
use super::jobs::{JobHandle, Jobs};
use crate::run::{Event, EventKind, Status};
use crate::session::redacted_tail;
use crate::store::Cursor;

/// How often the history is read for a job that another server runs.
const POLL: Duration = Duration::from_millis(200);

/// The events that are ready to be sent together. An error breaks the stream off.
type SseBatch = Vec<Result<sse::Event, BoxError>>;

/// Streams every event from the run's first, and then its status.
pub(super) async fn follow(
    State(jobs): State<Arc<Jobs>>,
    Path(id): Path<String>,
) -> Result<Response, Problem> {
    let batches = match jobs.handle(&id) {
        Some(handle) => from_memory(handle).boxed(),
        None => {
            jobs.get(&id).await?;
            from_history(jobs, id).boxed()
        }
    };
    Ok(Sse::new(batches.flat_map(stream::iter))
        .keep_alive(KeepAlive::default())
        .into_response())
}

fn from_memory(handle: JobHandle) -> impl Stream<Item = SseBatch> {
    stream::unfold(Some((handle.state, 0)), async |place| {
        let (mut receiver, sent) = place?;
        let state = receiver
            .wait_for(|state| state.events.len() > sent || state.status().is_some())
            .await
            .ok()?;
        let end = state.status();
        let batch = batch_of(&state.events[sent..], end);
        let sent = state.events.len();
        drop(state);
        match end {
            Some(_) => Some((batch, None)),
            None => Some((batch, Some((receiver, sent)))),
        }
    })
}

fn from_history(jobs: Arc<Jobs>, id: String) -> impl Stream<Item = SseBatch> {
    stream::unfold(Some((jobs, id, Cursor::default())), async |place| {
        let (jobs, id, cursor) = place?;
        let wanted = id.clone();
        let tail = match jobs
            .read(move |session| redacted_tail(session, &wanted, cursor))
            .await
        {
            Ok(tail) => tail,
            Err(problem) => return Some((vec![Err(problem.detail.into())], None)),
        };
        if tail.live {
            tokio::time::sleep(POLL).await;
            return Some((batch_of(&tail.events, None), Some((jobs, id, tail.cursor))));
        }
        let status = tail
            .events
            .iter()
            .rev()
            .find_map(|event| match &event.kind {
                EventKind::RunEnded(summary) => Some(summary.status),
                _ => None,
            });
        let end = status.unwrap_or(Status::Interrupted);
        Some((batch_of(&tail.events, Some(end)), None))
    })
}

/// `events`, and the closing line if the run has come to an `end`.
fn batch_of(events: &[Event], end: Option<Status>) -> SseBatch {
    let mut batch: SseBatch = events
        .iter()
        .map(|event| Ok(sse::Event::default().json_data(event)?))
        .collect();
    if end.is_some() {
        let line = format!("[done] status={}", status_word(end));
        batch.push(Ok(sse::Event::default().data(line)));
    }
    batch
}
