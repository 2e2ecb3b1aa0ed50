//! Why a request was refused. Each protocol words it in its own form.

use axum::Json;
use axum::extract::rejection::BytesRejection;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::BODY_LIMIT;
use crate::run::EventKind;
use crate::session::Refusal;

#[derive(Debug)]
pub(super) struct Problem {
    pub status: StatusCode,
    pub detail: String,
    /// Each offending field of the input, or each error of the workspace.
    pub errors: Vec<Value>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self {
            status,
            detail: detail.into(),
            errors: Vec::new(),
        }
    }

    pub fn internal(cause: impl ToString) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string())
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let detail = refusal.to_string();
        let (status, errors) = match refusal {
            Refusal::UnknownTopology(_) => (StatusCode::NOT_FOUND, Vec::new()),
            Refusal::ProviderInDoubt { .. } => (StatusCode::CONFLICT, Vec::new()),
            Refusal::Untrusted => (StatusCode::FORBIDDEN, Vec::new()),
            Refusal::Broken(problems) => {
                let errors = problems.into_iter().map(|problem| {
                    json!({
                        "code": problem.code,
                        "message": problem.full_message(),
                        "location": problem.location.to_string(),
                        "suggestion": problem.suggestion,
                    })
                });
                (StatusCode::SERVICE_UNAVAILABLE, errors.collect())
            }
            Refusal::Input { event, .. } => {
                let errors = if let EventKind::InputRejected { errors, .. } = event.kind {
                    errors
                } else {
                    Vec::new()
                };
                let errors = errors.into_iter().map(|error| {
                    json!({"field": error.pointer, "kind": error.kind, "message": error.message})
                });
                (StatusCode::UNPROCESSABLE_ENTITY, errors.collect())
            }
        };
        Self {
            status,
            detail,
            errors,
        }
    }
}

impl From<BytesRejection> for Problem {
    fn from(rejection: BytesRejection) -> Self {
        match rejection.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => Self::new(
                status,
                format!("the body is over the limit of {} MiB", BODY_LIMIT >> 20),
            ),
            status => Self::new(status, rejection.body_text()),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        refusal(
            self.status,
            json!({"detail": self.detail, "errors": self.errors}),
        )
    }
}

/// `body` with the header that tells a client what to do about `status`.
pub(super) fn refusal(status: StatusCode, body: Value) -> Response {
    let mut response = (status, Json(body)).into_response();
    let headers = response.headers_mut();
    if status == StatusCode::UNAUTHORIZED {
        headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    } else if status == StatusCode::TOO_MANY_REQUESTS {
        headers.insert(RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response
}
