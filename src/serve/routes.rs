//! The job routes.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;

use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::jobs::Jobs;
use super::stream::follow;
use super::{Job, Problem};

/// How many jobs a list holds unless the client gives a `limit`.
const LISTED: usize = 100;

/// Why the body of a request to start a run was refused.
#[derive(Debug, thiserror::Error)]
enum BodyError {
    #[error("the body must be JSON like {{\"input\": \"…\"}}: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("`attachments` are not supported; put their text in `input`")]
    Attachments,
    #[error("the body has no `input`")]
    NoInput,
}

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
) -> Result<Response, Problem> {
    let input = input_of(&body?)
        .map_err(|error| Problem::new(StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))?;
    Ok(details(
        &jobs.start(topology, input, None)?.started().await?,
    ))
}

/// The body's `input`: a string as it is, and any other value as it is written.
fn input_of(body: &[u8]) -> Result<String, BodyError> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Submission<'a> {
        #[serde(borrow)]
        input: Option<&'a RawValue>,
        attachments: Option<Vec<IgnoredAny>>,
    }
    let submission: Submission<'_> = serde_json::from_slice(without_bom(body))?;
    if submission
        .attachments
        .is_some_and(|attachments| !attachments.is_empty())
    {
        return Err(BodyError::Attachments);
    }
    match submission.input.ok_or(BodyError::NoInput)?.get() {
        text if text.starts_with('"') => Ok(serde_json::from_str(text)?),
        value => Ok(value.to_owned()),
    }
}

/// Drops a byte order mark, since a body may be a file that an editor saved.
pub(super) fn without_bom(body: &[u8]) -> &[u8] {
    body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)
}

#[derive(Deserialize)]
struct Page {
    limit: Option<usize>,
}

async fn list(
    State(jobs): State<Arc<Jobs>>,
    page: Result<Query<Page>, QueryRejection>,
) -> Result<Response, Problem> {
    let page = page.map_err(|rejection| Problem::new(rejection.status(), rejection.body_text()))?;
    Ok(Json(jobs.list(page.limit.unwrap_or(LISTED)).await?).into_response())
}

async fn show(State(jobs): State<Arc<Jobs>>, Path(id): Path<String>) -> Result<Response, Problem> {
    Ok(details(&jobs.get(&id).await?))
}

async fn stop(State(jobs): State<Arc<Jobs>>, Path(id): Path<String>) -> Result<Response, Problem> {
    Ok(details(&jobs.stop(&id).await?))
}

fn details(job: &Job) -> Response {
    Json(job.details()).into_response()
}
