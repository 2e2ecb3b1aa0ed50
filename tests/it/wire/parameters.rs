//! How a tool's parameters are shown to a model, and how its arguments are read.

use gatewatch::model::Request;
use serde_json::{Value, json};

use super::rig::{Rig, request, tool};
use super::shapes::{Family, openai};
use crate::support::model_server::Reply;

fn taking(parameters: Value) -> Request {
    let mut request = request();
    request.tools.push(tool("gauge"));
    request.tools[0].parameters = parameters;
    request
}

async fn declared(parameters: Value) -> Value {
    let rig = Rig::new(Family::Ollama);
    rig.agrees().call(&taking(parameters)).await.reply();
    rig.last_body()["tools"][0]["function"].take()
}

#[tokio::test]
async fn references_are_written_out_and_other_keywords_stay() {
    let berth = json!({"type": "string", "pattern": "^B", "description": "Any berth."});
    let function = declared(json!({
        "$ref": "#/$defs/move",
        "$defs": {
            "berth": berth,
            "move": {"properties": {
                "from": {"$ref": "#/$defs/berth", "description": "Where it lies."},
                "to": {"oneOf": [{"allOf": [{"$ref": "#/$defs/berth"}]}, {"const": "sea"}]},
            }},
        },
    }))
    .await;
    let properties = json!({
        "from": {"type": "string", "pattern": "^B", "description": "Where it lies."},
        "to": {"anyOf": [berth, {"enum": ["sea"]}]},
    });
    assert_eq!(
        function["parameters"],
        json!({"type": "object", "properties": properties})
    );
}

#[tokio::test]
async fn a_reference_into_itself_keeps_its_definition() {
    let tow = json!({"type": "object", "properties": {"next": {"$ref": "#/$defs/tow"}}});
    let parameters = json!({"properties": {"tow": {"$ref": "#/$defs/tow"}}, "$defs": {"tow": tow}});
    let shown = &declared(parameters).await["parameters"];
    assert_eq!(
        shown["properties"]["tow"]["properties"]["next"],
        json!({"$ref": "#/$defs/tow", "type": "object"})
    );
    assert_eq!(shown["$defs"]["tow"], tow);
}

#[tokio::test]
async fn every_branch_of_a_choice_at_the_root_can_be_called() {
    let branch = |action: &str, own: &str, kind: &str| {
        json!({
            "properties": {"do": {"const": action}, own: {"type": "string"}, "at": {"type": kind}},
            "required": ["do", own],
        })
    };
    for keyword in ["oneOf", "anyOf"] {
        let function = declared(json!({
            "properties": {"do": {"type": "string"}},
            keyword: [{"$ref": "#/$defs/moor"}, branch("sail", "course", "number")],
            "$defs": {"moor": branch("moor", "berth", "string")},
        }))
        .await;
        let properties = json!({
            "do": {"type": "string", "enum": ["moor", "sail"]},
            "berth": {"type": "string"},
            "course": {"type": "string"},
            "at": {"anyOf": [{"type": "string"}, {"type": "number"}]},
        });
        assert_eq!(
            function["parameters"],
            json!({"type": "object", "properties": properties, "required": ["do"]})
        );
        let description = function["description"].as_str().unwrap();
        assert!(description.ends_with("- do = \"moor\", berth\n- do = \"sail\", course"));
    }
}

#[tokio::test]
async fn json_in_a_string_is_decoded_only_where_no_string_is_declared() {
    let request = taking(json!({
        "properties": {
            "ports": {"type": "array", "items": {"$ref": "#/$defs/port"}},
            "maybe": {"anyOf": [{"type": "array"}, {"type": "null"}]},
            "either": {"type": ["string", "array"]},
            "wrong": {"type": "array"},
            "any": {},
        },
        "$defs": {"port": {"type": "object"}},
    }));
    let mut arguments = json!({
        "ports": json!([r#"{"name": "Oban"}"#]).to_string(),
        "maybe": "[1]",
        "either": "[2]",
        "wrong": "{}",
        "any": "[3]",
    });
    let rig = Rig::new(Family::OpenAi);
    rig.says([Reply::call("gauge", arguments.clone())]);
    let outcome = rig.call(&request).await;
    (arguments["ports"], arguments["maybe"]) = (json!([{"name": "Oban"}]), json!([1]));
    assert_eq!(
        outcome.reply().tool_calls[0].arguments,
        arguments.to_string()
    );
}

#[tokio::test]
async fn a_name_that_comes_in_pieces_is_one_call() {
    let pieces = [
        json!({"index": 0, "id": "a", "function": {"name": "ga"}}),
        json!({"index": 0, "function": {"name": "uge", "arguments": "{}"}}),
        json!({"index": 1, "id": "b", "function": {"name": "gau", "arguments": ""}}),
        json!({"index": 1, "id": "b", "function": {"name": "ge"}}),
    ];
    let rig = Rig::new(Family::OpenAi);
    let deltas = pieces.map(|piece| openai(json!({"tool_calls": [piece]})));
    rig.says([Reply::raw([rig.family.frame(deltas), rig.family.stop()])]);
    let outcome = rig.call(&taking(json!({}))).await;
    let calls = outcome.reply().tool_calls.iter();
    assert_eq!(
        calls.map(|call| &call.name).collect::<Vec<_>>(),
        ["gauge"; 2]
    );
}
