//! The job routes.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{BoxError, Json, Router};
use futures::stream::{self, Stream, StreamExt};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::job::status_word;
use super::jobs::{Held, Jobs};
use super::{Job, Problem};
use crate::run::{Event, EventKind, Status};
use crate::session::redacted_tail;
use crate::store::Cursor;

const LISTED: usize = 100;

/// How often the history is read for a job that another server runs.
const POLL: Duration = Duration::from_millis(200);

type Reply = Result<Response, Problem>;
type Frame = Result<sse::Event, BoxError>;

pub(super) fn router() -> Router<Arc<Jobs>> {
    Router::new()
        .route("/run/{topology}", post(start))
        .route("/jobs", get(list))
        .route("/jobs/{id}", get(show))
        .route("/jobs/{id}/stream", get(follow))
        .route("/jobs/{id}/stop", post(stop))
}

async fn start(
    State(jobs): State<Arc<Jobs>>,
    Path(topology): Path<String>,
    body: Result<Bytes, BytesRejection>,
) -> Reply {
    let input = input_of(&body?)
        .map_err(|detail| Problem::new(StatusCode::UNPROCESSABLE_ENTITY, detail))?;
    Ok(details(&jobs.start(topology, input)?.started().await?))
}

/// The body's `input`: a string as it is, and any other value as it is written.
fn input_of(body: &[u8]) -> Result<String, String> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Submission<'a> {
        #[serde(borrow)]
        input: Option<&'a RawValue>,
        attachments: Option<Vec<IgnoredAny>>,
    }
    let malformed = |error: serde_json::Error| {
        format!("the body must be JSON like {{\"input\": \"…\"}}: {error}")
    };
    let submission: Submission<'_> =
        serde_json::from_slice(without_bom(body)).map_err(malformed)?;
    if submission
        .attachments
        .is_some_and(|attachments| !attachments.is_empty())
    {
        return Err("`attachments` are not supported; put their text in `input`".to_owned());
    }
    match submission.input.ok_or("the body has no `input`")?.get() {
        text if text.starts_with('"') => serde_json::from_str(text).map_err(malformed),
        value => Ok(value.to_owned()),
    }
}

/// A body may be a file that an editor saved.
pub(super) fn without_bom(body: &[u8]) -> &[u8] {
    body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)
}

#[derive(Deserialize)]
struct Page {
    limit: Option<usize>,
}

async fn list(State(jobs): State<Arc<Jobs>>, page: Result<Query<Page>, QueryRejection>) -> Reply {
    let page = page.map_err(|rejection| Problem::new(rejection.status(), rejection.body_text()))?;
    Ok(Json(jobs.list(page.limit.unwrap_or(LISTED)).await?).into_response())
}

async fn show(State(jobs): State<Arc<Jobs>>, Path(id): Path<String>) -> Reply {
    Ok(details(&jobs.get(&id).await?))
}

async fn stop(State(jobs): State<Arc<Jobs>>, Path(id): Path<String>) -> Reply {
    Ok(details(&jobs.stop(&id).await?))
}

fn details(job: &Job) -> Response {
    Json(job.details()).into_response()
}

/// Every event from the run's first, and then its status.
async fn follow(State(jobs): State<Arc<Jobs>>, Path(id): Path<String>) -> Reply {
    let batches = match jobs.held(&id) {
        Some(held) => from_memory(held).boxed(),
        None => {
            jobs.get(&id).await?;
            from_history(jobs, id).boxed()
        }
    };
    Ok(Sse::new(batches.flat_map(stream::iter))
        .keep_alive(KeepAlive::default())
        .into_response())
}

fn from_memory(held: Held) -> impl Stream<Item = Vec<Frame>> {
    stream::unfold(Some((held.progress, 0)), async |place| {
        let (mut progress, sent) = place?;
        let (batch, sent, end) = {
            let now = progress
                .wait_for(|now| now.events.len() > sent || now.status().is_some())
                .await
                .ok()?;
            (
                frames(&now.events[sent..], now.status()),
                now.events.len(),
                now.status(),
            )
        };
        Some((batch, end.is_none().then_some((progress, sent))))
    })
}

fn from_history(jobs: Arc<Jobs>, id: String) -> impl Stream<Item = Vec<Frame>> {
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
            return Some((frames(&tail.events, None), Some((jobs, id, tail.cursor))));
        }
        let status = tail
            .events
            .iter()
            .rev()
            .find_map(|event| match &event.kind {
                EventKind::RunEnded(summary) => Some(summary.status),
                _ => None,
            });
        Some((
            frames(&tail.events, status.or(Some(Status::Interrupted))),
            None,
        ))
    })
}

fn frames(events: &[Event], end: Option<Status>) -> Vec<Frame> {
    let last =
        end.map(|_| Ok(sse::Event::default().data(format!("[done] status={}", status_word(end)))));
    events
        .iter()
        .map(|event| Ok(sse::Event::default().json_data(event)?))
        .chain(last)
        .collect()
}
