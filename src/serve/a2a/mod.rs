//! The Agent2Agent protocol over JSON-RPC, in its versions 1.0 and 0.3. A task is a job.
//!
//! This file reads a request and performs its method. `message` turns what a client sends into a
//! run's input, `task` describes a job in the client's version, and `error` gives a refusal its
//! code. `list` pages through the tasks, and the `card` lists the topologies as skills.

mod card;
mod error;
mod list;
mod message;
mod task;

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, HeaderName};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use error::{Code, RpcError};
use message::Sending;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Problem;
use super::guard::header;
use super::jobs::Jobs;
use super::routes::without_bom;

/// Each version has method names of its own, so a request's method says which it speaks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    V1,
    V0_3,
}

const VERSIONS: [&str; 2] = ["1.0", "0.3"];

/// Where an agent's card is, below the agent's own path.
pub(super) const CARD_PATH: &str = "/.well-known/agent-card.json";

pub(super) fn router(needs_token: bool) -> Router<Arc<Jobs>> {
    let card = get(move |jobs, topology, headers| card::show(jobs, topology, headers, needs_token));
    Router::new()
        .route(CARD_PATH, card.clone())
        .route(&format!("/a2a/{{topology}}{CARD_PATH}"), card)
        .route("/a2a", post(answer))
        .route("/a2a/{topology}", post(answer))
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON-RPC request object")]
struct RpcRequest<'a> {
    jsonrpc: String,
    id: Value,
    method: String,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct TaskQuery {
    id: String,
}

async fn answer(
    State(jobs): State<Arc<Jobs>>,
    topology: Option<Path<String>>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let body = match body {
        Ok(body) => body,
        Err(rejection) => return RpcError::from(Problem::from(rejection)).reply(&Value::Null),
    };
    let request: RpcRequest<'_> = match serde_json::from_slice(without_bom(&body)) {
        Ok(request) => request,
        Err(error) if error.is_data() => {
            return RpcError::new(Code::InvalidRequest, error).reply(&Value::Null);
        }
        Err(error) => return RpcError::new(Code::Parse, error).reply(&Value::Null),
    };
    match perform(&jobs, topology.map(|Path(name)| name), &headers, &request).await {
        Ok(result) => {
            Json(json!({"jsonrpc": "2.0", "id": request.id, "result": result})).into_response()
        }
        Err(error) => error.reply(&request.id),
    }
}

async fn perform(
    jobs: &Arc<Jobs>,
    topology: Option<String>,
    headers: &HeaderMap,
    request: &RpcRequest<'_>,
) -> Result<Value, RpcError> {
    if request.jsonrpc != "2.0" {
        return Err(RpcError::new(
            Code::InvalidRequest,
            "`jsonrpc` must be \"2.0\"",
        ));
    }
    let asked =
        header(headers, HeaderName::from_static("a2a-version")).filter(|asked| !asked.is_empty());
    let is_spoken = |asked: &str| {
        VERSIONS
            .iter()
            .any(|known| asked.split('.').take(2).eq(known.split('.')))
    };
    if !asked.is_none_or(is_spoken) {
        return Err(RpcError::new(
            Code::VersionNotSupported,
            "this server speaks A2A 1.0 and 0.3",
        ));
    }
    let method = request.method.as_str();
    let version = if method.contains('/') {
        Version::V0_3
    } else {
        Version::V1
    };
    match method {
        "SendMessage" | "message/send" => {
            let task = send(jobs, topology, request.params()?, version).await?;
            Ok(if version == Version::V1 {
                json!({"task": task})
            } else {
                task
            })
        }
        "GetTask" | "tasks/get" | "CancelTask" | "tasks/cancel" => {
            let TaskQuery { id } = request.params()?;
            let id = task::job_id(&id);
            let job = match method {
                "GetTask" | "tasks/get" => jobs.get(id).await,
                _ => jobs.stop(id).await,
            };
            Ok(task::describe(&job.map_err(RpcError::of_lookup)?, version))
        }
        "ListTasks" => list::page(jobs, topology.as_deref(), request.params()?).await,
        "SendStreamingMessage"
        | "message/stream"
        | "SubscribeToTask"
        | "tasks/resubscribe"
        | "GetExtendedAgentCard"
        | "agent/getAuthenticatedExtendedCard" => Err(RpcError::new(
            Code::UnsupportedOperation,
            format!("`{method}` is not supported"),
        )),
        _ if method.to_lowercase().contains("pushnotificationconfig") => Err(RpcError::no_push()),
        _ => Err(RpcError::new(
            Code::MethodNotFound,
            format!("there is no method `{method}`"),
        )),
    }
}

async fn send(
    jobs: &Arc<Jobs>,
    topology: Option<String>,
    sending: Sending<'_>,
    version: Version,
) -> Result<Value, RpcError> {
    sending.has_an_id()?;
    if let Some(id) = sending.task() {
        jobs.get(task::job_id(id))
            .await
            .map_err(RpcError::of_lookup)?;
        return Err(RpcError::new(
            Code::UnsupportedOperation,
            "a task takes one message; send this one without `taskId`",
        ));
    }
    let input = sending.input()?;
    let topology = match topology.or_else(|| sending.skill()) {
        Some(topology) => topology,
        None => only_topology(jobs)?,
    };
    let handle = jobs.start(topology, input, sending.context().map(str::to_owned))?;
    let job = if sending.waits() {
        handle.ended().await?
    } else {
        handle.started().await?
    };
    Ok(task::describe(&job, version))
}

fn only_topology(jobs: &Jobs) -> Result<String, RpcError> {
    match jobs.session.workspace().topologies.as_slice() {
        [only] => Ok(only.name.clone()),
        all => {
            let names = all
                .iter()
                .map(|entry| entry.name.as_str())
                .collect::<Vec<_>>()
                .join(", ");
            let message = format!(
                "name a topology, as /a2a/<topology> or in the message's `metadata.skill`: {names}"
            );
            Err(RpcError::new(Code::InvalidParams, message))
        }
    }
}

impl<'a> RpcRequest<'a> {
    fn params<T: Deserialize<'a>>(&self) -> Result<T, RpcError> {
        let mut reader =
            serde_json::Deserializer::from_str(self.params.map_or("{}", RawValue::get));
        serde_path_to_error::deserialize(&mut reader)
            .map_err(|error| RpcError::new(Code::InvalidParams, error))
    }
}
