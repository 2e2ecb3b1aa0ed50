//! MCP servers behind streamable HTTP.

use axum::extract::Json;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::post;
use gatewatch::tools::{MAX_MESSAGE_BYTES, ServerSpec, Servers, ToolOutput, Transport};
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;

use super::AMPLE;

async fn answer(headers: HeaderMap, Json(message): Json<Value>) -> Response {
    if headers
        .get(header::AUTHORIZATION)
        .is_none_or(|value| value != "Bearer letmein")
    {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    let reply = |result| json!({"jsonrpc": "2.0", "id": message["id"], "result": result});
    let says = |text: &str| reply(json!({"content": [{"type": "text", "text": text}]}));
    let events =
        |body: String| ([(header::CONTENT_TYPE, "text/event-stream")], body).into_response();
    match (
        message["method"].as_str().unwrap(),
        message["params"]["name"].as_str(),
    ) {
        ("initialize", _) => Json(reply(json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "fake", "version": "1"},
        })))
        .into_response(),
        ("tools/list", _) => Json(reply(json!({"tools": []}))).into_response(),
        (_, Some("json")) => Json(says("fine")).into_response(),
        (_, Some("stream")) => events(format!("data: {}\n\n", says("fine"))),
        (_, Some("cut")) => events("data: {\"jsonrpc\":".to_owned()),
        (_, Some("huge")) => Json(says(&"x".repeat(MAX_MESSAGE_BYTES))).into_response(),
        (_, Some(_)) => StatusCode::BAD_GATEWAY.into_response(),
        _ => StatusCode::ACCEPTED.into_response(),
    }
}

/// Serves MCP at `/mcp` and a redirect to it at `/moved`, and returns the base URL.
pub async fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base = format!("http://{}", listener.local_addr().unwrap());
    let routes = axum::Router::new()
        .route("/mcp", post(answer))
        .route("/moved", post(async || Redirect::temporary("/mcp")));
    tokio::spawn(axum::serve(listener, routes).into_future());
    base
}

async fn call(servers: &Servers, endpoint: String, token: &str, tool: &str) -> ToolOutput {
    let headers = [("Authorization".to_owned(), format!("Bearer {token}"))].into();
    let spec = ServerSpec {
        id: "remote".into(),
        transport: Transport::Http { endpoint, headers },
    };
    servers.call(&spec, tool, Map::new(), AMPLE).await
}

#[tokio::test]
async fn a_reply_may_be_a_json_body_or_an_event_stream() {
    let (base, servers) = (serve().await, Servers::default());
    for tool in ["json", "stream"] {
        let output = call(&servers, format!("{base}/mcp"), "letmein", tool).await;
        assert_eq!((output.text.as_str(), output.error), ("fine", None));
    }
    servers.shutdown().await;
}

#[tokio::test]
async fn a_broken_reply_gives_no_text_and_the_next_call_works() {
    let (base, servers) = (serve().await, Servers::default());
    for tool in ["cut", "huge", "gateway"] {
        let output = call(&servers, format!("{base}/mcp"), "letmein", tool).await;
        let error = output.error.unwrap();
        assert!(
            output.text.is_empty() && !error.contains("timed out"),
            "{tool}: {error}"
        );
        assert_eq!(
            call(&servers, format!("{base}/mcp"), "letmein", "json")
                .await
                .text,
            "fine"
        );
    }
}

#[tokio::test]
async fn a_refused_start_names_the_cause_and_never_the_credential() {
    let base = serve().await;
    for (endpoint, token, cause) in [
        (format!("{base}/moved"), "letmein", "307"),
        (format!("{base}/mcp"), "outdated", "401"),
        (format!("{base}/mcp"), "letmein\n", "header `Authorization`"),
        (
            base.replace("http://", ""),
            "letmein",
            "not an http or https URL",
        ),
    ] {
        let error = call(&Servers::default(), endpoint, token, "json")
            .await
            .error
            .unwrap();
        assert!(error.contains(cause) && !error.contains(token), "{error}");
    }
}
