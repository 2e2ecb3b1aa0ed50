//! Reading tool calls, and giving a model back what it signed.

use gatewatch::model::Request;
use serde_json::{Value, json};

use super::rig::{Rig, continued, each_family, request, tool};
use super::shapes::{Family, SIGNATURE, openai};
use crate::support::model_server::Reply;

fn with_gauge() -> Request {
    Request {
        tools: vec![tool("gauge")],
        ..request()
    }
}

#[tokio::test]
async fn calls_get_distinct_ids_that_are_the_same_in_a_rerun() {
    each_family(async |rig| {
        let family = rig.family;
        rig.says([Reply::raw([
            family.call(0, "gauge", "Oban"),
            family.call(1, "gauge", "Wick"),
            family.stop(),
        ])]);
        let first = rig.call(&with_gauge()).await.reply().clone();
        let arguments: Vec<_> = first
            .tool_calls
            .iter()
            .map(|call| &call.arguments)
            .collect();
        assert_eq!(arguments, [r#"{"port":"Oban"}"#, r#"{"port":"Wick"}"#]);
        assert_eq!(rig.call(&with_gauge()).await.reply(), &first);

        let second = rig
            .call(&continued(&with_gauge(), &first))
            .await
            .reply()
            .clone();
        let ids = first
            .tool_calls
            .iter()
            .chain(&second.tool_calls)
            .map(|call| &call.id);
        assert_eq!(ids.collect::<std::collections::HashSet<_>>().len(), 4);
    })
    .await;
}

#[tokio::test]
async fn deltas_are_told_apart_however_a_server_numbers_them() {
    let delta = |index: Option<u8>, id: &str, name: &str, arguments: &str| {
        openai(json!({
            "tool_calls": [
                {"index": index, "id": id, "function": {"name": name, "arguments": arguments}},
            ],
        }))
    };
    let (zero, one) = (Some(0), Some(1));
    // Each row is the index and id of: the first call's two halves, then the second call's.
    for (marks, repeats_name) in [
        ([(None, "a"), (None, ""), (None, "b"), (None, "")], false),
        ([(zero, "a"), (zero, ""), (zero, "b"), (zero, "")], false),
        ([(zero, "a"), (zero, "a"), (one, "a"), (one, "a")], true),
        ([(zero, ""), (zero, ""), (one, ""), (one, "")], false),
        ([(None, ""), (None, ""), (None, ""), (None, "")], false),
        ([(zero, "a"), (zero, ""), (zero, "b"), (zero, "")], true),
    ] {
        let again = if repeats_name { "gauge" } else { "" };
        let pieces = [
            ("gauge", r#"{"n":"#),
            (again, "1}"),
            ("gauge", r#"{"n":"#),
            (again, "2}"),
        ];
        let deltas = marks
            .into_iter()
            .zip(pieces)
            .map(|((index, id), (name, text))| delta(index, id, name, text));
        let stream = [Family::OpenAi.frame(deltas), Family::OpenAi.stop()];
        let outcome = Rig::new(Family::OpenAi)
            .says([Reply::raw(stream)])
            .call(&with_gauge())
            .await;
        let calls: Vec<_> = outcome
            .reply()
            .tool_calls
            .iter()
            .map(|call| (&*call.name, &*call.arguments))
            .collect();
        assert_eq!(
            calls,
            [("gauge", r#"{"n":1}"#), ("gauge", r#"{"n":2}"#)],
            "{marks:?}"
        );
    }

    let interleaved = [
        delta(zero, "a", "gauge", "[1"),
        delta(one, "b", "gauge", ""),
        delta(zero, "", "", "]"),
    ];
    let stream = [Family::OpenAi.frame(interleaved), Family::OpenAi.stop()];
    let outcome = Rig::new(Family::OpenAi)
        .says([Reply::raw(stream)])
        .call(&with_gauge())
        .await;
    assert_eq!(
        outcome
            .reply()
            .tool_calls
            .iter()
            .map(|call| &call.arguments)
            .collect::<Vec<_>>(),
        ["[1]", "{}"]
    );
}

/// The request that follows a reply of reasoning, text and one call.
async fn after_a_signed_call(rig: &Rig) -> Request {
    let family = rig.family;
    let said = [
        family.thoughts(&["Ask ", "the gauge."]),
        family.words(&["Look", "ing."]),
        family.call(0, "gauge", "Oban"),
    ];
    rig.says([
        Reply::raw([said.concat(), family.stop()]),
        family.answer("Fine."),
    ]);
    continued(&with_gauge(), rig.call(&with_gauge()).await.reply())
}

#[tokio::test]
async fn reasoning_before_a_call_goes_back_unchanged() {
    each_family(async |rig| {
        let next = after_a_signed_call(&rig).await;
        rig.call(&next).await.reply();
        let (thought, port) = ("Ask the gauge.", json!({"port": "Oban"}));
        let body = rig.last_body();
        let sent = rig.family.turns(&body).last_chunk::<2>().unwrap();
        let id = &sent[0]["tool_calls"][0]["id"];
        let expected = rig.family.pick([
            json!([
                {"role": "assistant", "content": "Looking.", "reasoning_content": thought,
                 "tool_calls": [
                    {
                        "id": "given_0",
                        "type": "function",
                        "function": {"name": "gauge", "arguments": port.to_string()},
                    }]},
                {"role": "tool", "tool_call_id": "given_0", "content": "2.4 m"}]),
            json!([
            {"role": "assistant", "content": [
                {"type": "thinking", "thinking": thought, "signature": SIGNATURE},
                {"type": "text", "text": "Looking."},
                {"type": "tool_use", "id": "given_0", "name": "gauge", "input": port}]},
            {"role": "user", "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": "given_0",
                    "content": "2.4 m",
                    "is_error": false,
                }]}]),
            json!([
            {"role": "model", "parts": [
                {"text": thought, "thought": true},
                {"text": "Looking."},
                {
                    "functionCall": {"name": "gauge", "args": port},
                    "thoughtSignature": SIGNATURE,
                }]},
            {
                "role": "user",
                "parts": [
                    {"functionResponse": {"name": "gauge", "response": {"output": "2.4 m"}}},
                ],
            }]),
            json!([
                {"role": "assistant", "content": "Looking.", "thinking": thought, "tool_calls": [
                    {"id": id, "function": {"name": "gauge", "arguments": port}}]},
                {"role": "tool", "tool_name": "gauge", "tool_call_id": id, "content": "2.4 m"}]),
            json!([
                {"type": "function_call", "call_id": "given_0", "name": "gauge",
                 "arguments": port.to_string()},
                {"type": "function_call_output", "call_id": "given_0", "output": "2.4 m"}]),
        ]);
        assert_eq!(json!(sent), expected);
    })
    .await;
}

#[tokio::test]
async fn reasoning_goes_back_to_no_other_model() {
    each_family(async |rig| {
        let mut next = after_a_signed_call(&rig).await;
        next.model.name = "other".to_owned();
        rig.server.says("other", [rig.family.answer("Fine.")]);
        let outcome = rig.call(&next).await;
        let body = &outcome.sent()[0].body;
        assert!(
            body.contains("Oban") && !body.contains(SIGNATURE) && !body.contains("Ask the gauge"),
            "{body}"
        );
        assert_eq!(
            body.contains("skip_thought_signature_validator"),
            rig.family == Family::Google
        );
    })
    .await;
}

#[tokio::test]
async fn signatures_from_gateways_go_back_too() {
    let rig = Rig::new(Family::OpenAi);
    let detail = |text: &str, signature: Value| {
        json!({
            "type": "reasoning.text",
            "index": 0,
            "text": text,
            "signature": signature,
        })
    };
    let extra = json!({"google": {"thought_signature": SIGNATURE}});
    let stream = Family::OpenAi.frame([
        openai(json!({"reasoning_details": [detail("Ask ", Value::Null)]})),
        openai(json!({"reasoning_details": [detail("it.", SIGNATURE.into())]})),
        openai(json!({
            "tool_calls": [{"id": "a", "function": {"name": "gauge"}, "extra_content": extra}],
        })),
    ]);
    let outcome = rig
        .says([Reply::raw([stream, Family::OpenAi.stop()])])
        .call(&with_gauge())
        .await;
    rig.call(&continued(&with_gauge(), outcome.reply())).await;
    let message = &rig.last_body()["messages"][2];
    assert_eq!(
        message["reasoning_details"],
        json!([detail("Ask it.", SIGNATURE.into())])
    );
    assert_eq!(message["tool_calls"][0]["extra_content"], extra);
}

#[tokio::test]
async fn a_name_that_a_provider_would_refuse_is_changed_on_the_wire_only() {
    each_family(async |rig| {
        let names = ["tide.gauge", "tide/gauge", "3rd-gauge", &"g".repeat(90)];
        let request = Request {
            tools: names.map(tool).into(),
            ..request()
        };
        let family = rig.family;
        let pointer = family.pick([
            "/tools/#/function",
            "/tools/#",
            "/tools/0/functionDeclarations/#",
            "/tools/#/function",
            "/tools/#",
        ]);
        rig.server.answers("m", move |seen| {
            let calls = (0..4).map(|index| {
                let name = seen
                    .body
                    .pointer(&pointer.replace('#', &index.to_string()))
                    .unwrap()["name"]
                    .as_str()
                    .unwrap();
                assert!(
                    regex::Regex::new("^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$")
                        .unwrap()
                        .is_match(name),
                    "{name}"
                );
                family.call(index, name, "Oban")
            });
            Reply::raw(calls.chain([family.stop()]))
        });
        let outcome = rig.call(&request).await;
        assert_eq!(
            outcome
                .reply()
                .tool_calls
                .iter()
                .map(|call| &call.name)
                .collect::<Vec<_>>(),
            names
        );
        assert!(
            !rig.call(&continued(&request, outcome.reply())).await.sent()[0]
                .body
                .contains("tide.gauge")
        );
    })
    .await;
}

#[tokio::test]
async fn parameters_are_a_plain_object_whose_arrays_have_items() {
    let (rig, mut request) = (Rig::new(Family::Google), with_gauge());
    request.tools[0].parameters =
        json!({"$schema": "x", "oneOf": [{"properties": {"ports": {"type": "array"}}}]});
    rig.agrees().call(&request).await.reply();
    assert_eq!(
        rig.last_body()["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"],
        json!({"type": "object", "properties": {"ports": {"type": "array", "items": {}}}})
    );
}
