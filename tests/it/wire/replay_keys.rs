//! The bytes that a stored reply is found by. A change to them would keep every stored run from
//! being replayed.

use std::sync::Arc;

use gatewatch::model::{Connections, Pace, Reply, Request, ToolCall};
use serde_json::json;

use super::rig::{backend, continued, model, providers, request, tool};

#[test]
fn a_providers_identity_never_changes() {
    let local = json!({
        "extends": "ollama",
        "base_url": "http://127.0.0.1:1/api?key=hidden",
        "headers": {"x-port": "Oban", "x-auth": "hidden"},
        "extra_body": {"seed": 7},
        "options": {"lift_to_root": ["think"]},
    });
    let (providers, _) = providers(json!({"local": local}), &[]);
    assert_eq!(
        backend(providers).identity(&request()),
        "http://127.0.0.1:1/api?key=[hidden] 031cbdf970a30dc2c1e6f3c5dc90358e"
    );
}

#[test]
fn a_scripted_replys_identity_never_changes() {
    let script = json!({"pilot": {"call": "gauge", "reasoning": "Ask.", "when": "tide"}});
    let script = Arc::new(serde_json::from_value(script).unwrap());
    let backend = Connections::default().backend(Arc::default(), Some(script), Pace::Instant);
    let request = Request {
        model: model("scripted"),
        ..request()
    };
    assert_eq!(
        backend.identity(&request),
        "scripted f21276d0e1726b3b3f5c4f8badc5c254"
    );
}

#[test]
fn a_serialised_request_never_changes() {
    let call = ToolCall {
        id: "a".to_owned(),
        name: "gauge".to_owned(),
        arguments: "{}".to_owned(),
    };
    let reply = Reply {
        tool_calls: vec![call],
        ..Reply::default()
    };
    let mut request = continued(&request(), &reply);
    request.tools.push(tool("gauge"));
    let expected = concat!(
        r#"{"model":{"provider":"local","name":"m","temperature":null,"max_tokens":null,"#,
        r#""options":{}},"system":"You watch the harbour.","#,
        r#""messages":[{"User":"How is the tide?"},{"Assistant":{"text":"","#,
        r#""tool_calls":[{"id":"a","name":"gauge","arguments":"{}"}],"provider_state":null}},"#,
        r#"{"ToolResult":{"call_id":"a","name":"gauge","text":"2.4 m","is_error":false}}],"#,
        r#""tools":[{"name":"gauge","description":"Reads a gauge.","#,
        r#""parameters":{"type":"object","properties":{"port":{"type":"string"}}}}],"#,
        r#""schema":null,"speaker":"pilot"}"#,
    );
    assert_eq!(serde_json::to_string(&request).unwrap(), expected);
}
