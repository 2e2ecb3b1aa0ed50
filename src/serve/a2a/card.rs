//! The agent card: each topology is a skill. One document serves clients of both versions.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::header::HOST;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::VERSIONS;
use crate::serve::Problem;
use crate::serve::guard::header;
use crate::serve::jobs::Jobs;
use crate::workspace::Topology;

const NOT_IN_A_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'@');

pub(super) async fn show(
    State(jobs): State<Arc<Jobs>>,
    topology: Option<Path<String>>,
    headers: HeaderMap,
    needs_token: bool,
) -> Result<Json<Value>, Problem> {
    let workspace = jobs.session.workspace();
    let is_secure = header(&headers, HeaderName::from_static("x-forwarded-proto")) == Some("https");
    let scheme = if is_secure { "https" } else { "http" };
    let mut url = format!(
        "{scheme}://{}/a2a",
        header(&headers, HOST).unwrap_or_default()
    );
    let (name, skills): (_, Vec<Value>) = match &topology {
        Some(Path(name)) => {
            // Anyone may ask for a card, so a refusal quotes no file.
            let entry = workspace.topology(name).ok();
            let Some(runnable) = entry.and_then(|entry| entry.resolved.as_deref().ok()) else {
                let detail = format!("no topology `{name}` can run");
                return Err(Problem::new(StatusCode::NOT_FOUND, detail));
            };
            url = format!("{url}/{}", utf8_percent_encode(name, NOT_IN_A_SEGMENT));
            (name, vec![skill(runnable)])
        }
        None => {
            let runnable = workspace
                .topologies
                .iter()
                .filter_map(|entry| entry.resolved.as_deref().ok());
            (&workspace.name, runnable.map(skill).collect())
        }
    };
    let interfaces = VERSIONS.map(
        |version| json!({"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}),
    );
    let mut card = json!({
        "name": name,
        "description": "Each skill is a topology. \
                        A task is completed only if its answer passed every check.",
        "version": env!("CARGO_PKG_VERSION"),
        "supportedInterfaces": interfaces,
        "url": url,
        "preferredTransport": "JSONRPC",
        "protocolVersion": "0.3.0",
        "capabilities": {"streaming": false, "pushNotifications": false},
        "defaultInputModes": ["text/plain", "application/json"],
        "defaultOutputModes": ["text/plain"],
        "skills": skills,
    });
    if needs_token {
        let scheme = json!({
            "type": "http",
            "scheme": "bearer",
            "httpAuthSecurityScheme": {"scheme": "bearer"},
        });
        card["securitySchemes"] = json!({"token": scheme});
        card["securityRequirements"] = json!([{"schemes": {"token": {"list": []}}}]);
        card["security"] = json!([{"token": []}]);
    }
    jobs.session.redactor().value(&mut card);
    Ok(Json(card))
}

fn skill(topology: &Topology) -> Value {
    let mut description = match topology.description.trim() {
        "" => format!("Runs the topology {}.", topology.name),
        own => own.to_owned(),
    };
    if let Some(schema) = &topology.input_schema {
        description += &format!(
            "\n\nThe input must meet this JSON Schema: {}",
            schema.document()
        );
    }
    json!({
        "id": topology.name,
        "name": topology.name,
        "description": description,
        "tags": ["topology"],
    })
}
