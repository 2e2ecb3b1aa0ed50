//! The Agent2Agent protocol over JSON-RPC, in its versions 1.0 and 0.3. A task is a job.

mod card;
mod fault;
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
use fault::{Code, Fault};
use message::Sending;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use task::TaskName;

use super::Problem;
use super::guard::header;
use super::jobs::Jobs;
use super::routes::without_bom;

/// Each has method names of its own, so a request's method says which it speaks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    V1,
    V0_3,
}

const VERSIONS: [&str; 2] = ["1.0", "0.3"];

pub(super) fn router(needs_token: bool) -> Router<Arc<Jobs>> {
    let card = get(move |jobs, topology, headers| card::show(jobs, topology, headers, needs_token));
    Router::new()
        .route("/.well-known/agent-card.json", card.clone())
        .route("/a2a/{topology}/.well-known/agent-card.json", card)
        .route("/a2a", post(answer))
        .route("/a2a/{topology}", post(answer))
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON-RPC request object")]
struct Call<'a> {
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
        Err(rejection) => return Fault::from(Problem::from(rejection)).reply(&Value::Null),
    };
    let call: Call<'_> = match serde_json::from_slice(without_bom(&body)) {
        Ok(call) => call,
        Err(error) if error.is_data() => {
            return Fault::new(Code::InvalidRequest, error).reply(&Value::Null);
        }
        Err(error) => return Fault::new(Code::Parse, error).reply(&Value::Null),
    };
    match perform(&jobs, topology.map(|Path(name)| name), &headers, &call).await {
        Ok(result) => {
            Json(json!({"jsonrpc": "2.0", "id": call.id, "result": result})).into_response()
        }
        Err(fault) => fault.reply(&call.id),
    }
}

async fn perform(
    jobs: &Arc<Jobs>,
    topology: Option<String>,
    headers: &HeaderMap,
    call: &Call<'_>,
) -> Result<Value, Fault> {
    if call.jsonrpc != "2.0" {
        return Err(Fault::new(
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
        return Err(Fault::new(
            Code::VersionNotSupported,
            "this server speaks A2A 1.0 and 0.3",
        ));
    }
    let method = call.method.as_str();
    let version = if method.contains('/') {
        Version::V0_3
    } else {
        Version::V1
    };
    match method {
        "SendMessage" | "message/send" => {
            let task = send(jobs, topology, call.params()?, version).await?;
            Ok(if version == Version::V1 {
                json!({"task": task})
            } else {
                task
            })
        }
        "GetTask" | "tasks/get" | "CancelTask" | "tasks/cancel" => {
            let TaskQuery { id } = call.params()?;
            let name = TaskName::parse(&id);
            let job = match method {
                "GetTask" | "tasks/get" => jobs.get(name.job).await,
                _ => jobs.stop(name.job).await,
            };
            Ok(task::describe(
                &job.map_err(Fault::of_lookup)?,
                name.context,
                version,
            ))
        }
        "SendStreamingMessage"
        | "message/stream"
        | "SubscribeToTask"
        | "tasks/resubscribe"
        | "ListTasks"
        | "GetExtendedAgentCard"
        | "agent/getAuthenticatedExtendedCard" => Err(Fault::new(
            Code::UnsupportedOperation,
            format!("`{method}` is not supported"),
        )),
        _ if method.to_lowercase().contains("pushnotificationconfig") => Err(Fault::no_push()),
        _ => Err(Fault::new(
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
) -> Result<Value, Fault> {
    if let Some(id) = sending.task() {
        jobs.get(TaskName::parse(id).job)
            .await
            .map_err(Fault::of_lookup)?;
        return Err(Fault::new(
            Code::UnsupportedOperation,
            "a task takes one message; send this one without `taskId`",
        ));
    }
    let input = sending.input()?;
    let topology = match topology.or_else(|| sending.skill()) {
        Some(topology) => topology,
        None => only_topology(jobs)?,
    };
    let held = jobs.start(topology, input)?;
    let job = if sending.waits() {
        held.ended().await?
    } else {
        held.started().await?
    };
    Ok(task::describe(&job, sending.context(), version))
}

fn only_topology(jobs: &Jobs) -> Result<String, Fault> {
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
            Err(Fault::new(Code::InvalidParams, message))
        }
    }
}

impl<'a> Call<'a> {
    fn params<T: Deserialize<'a>>(&self) -> Result<T, Fault> {
        let mut reader =
            serde_json::Deserializer::from_str(self.params.map_or("{}", RawValue::get));
        serde_path_to_error::deserialize(&mut reader)
            .map_err(|error| Fault::new(Code::InvalidParams, error))
    }
}
