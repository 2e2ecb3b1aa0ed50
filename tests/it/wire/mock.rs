//! The provider that makes its replies up.

use gatewatch::model::{Providers, Request};
use serde_json::{Value, json};

use super::rig::{backend, call, model, request};
use crate::support::rig::{Rig, after, agent, bind, leader, shaped};

#[tokio::test]
async fn its_answer_meets_the_schema() {
    let backend = backend(Providers::default());
    let text = |rules: Value| json!({"allOf": [{"type": "string"}, rules]});
    for schema in [
        json!({}),
        text(json!({"format": "date-time"})),
        text(json!({"minLength": 40})),
        text(json!({"maxLength": 2})),
        text(json!({"pattern": r"^(GB|NO)-\d{4}[A-F]+$", "minLength": 10})),
        json!({"type": "integer", "exclusiveMinimum": 10, "multipleOf": 7}),
        json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}),
        json!({"type": "integer", "maximum": -3}),
        json!({"type": "array", "items": {"type": "string"}, "minItems": 4, "uniqueItems": true}),
        json!({"prefixItems": [{"const": 1}, {"type": "null"}], "type": "array", "items": false}),
        json!({"enum": ["ebb", "flood"], "not": {"const": "ebb"}}),
        json!({"oneOf": [{"type": "number"}, {"type": "integer"}, {"type": "boolean"}]}),
        json!({"type": "object", "minProperties": 2, "additionalProperties": {"type": "integer"}}),
        json!({
            "required": ["tide"],
            "properties": {"tide": {"const": "high"}, "depth": {"type": "number"}},
            "if": {"properties": {"tide": {"const": "high"}}},
            "then": {"required": ["depth"]},
        }),
        json!({
            "required": ["tows"],
            "properties": {"tows": {"type": "array", "items": {"$ref": "#"}}},
        }),
    ] {
        let request = Request {
            model: model("mock"),
            schema: Some(schema.clone().into()),
            ..request()
        };
        let outcome = call(&*backend, &request).await;
        let value = serde_json::from_str(&outcome.reply().text).unwrap();
        let validator = jsonschema::options().should_validate_formats(true);
        assert!(
            validator.build(&schema).unwrap().is_valid(&value),
            "{value} for {schema}"
        );
    }
}

#[test]
fn it_runs_each_agent_once_calls_no_skill_and_is_labelled() {
    let mut sounder = shaped("sounder");
    sounder["skills"] = json!(["chart"]);
    let deck = leader("deck", &[agent("first"), after("first", agent("second"))]);
    let mut root = leader("root", &[sounder, deck]);
    root["output_schema"] = shaped("root")["output_schema"].take();
    let rig = Rig::new(root, &[bind("judge", "post_output", "*", 0)]);
    rig.prompt_skill("chart", "capability");
    rig.workspace(json!({"planning": {"scope_required": true}}));
    let finished = rig.run_with(&["--provider", "mock", "--events"]);
    assert_eq!(finished.code, 0, "{finished:?}");
    let events = finished.rows();
    let calls_of = |speaker: &str| {
        events
            .iter()
            .filter(|row| row["speaker"] == speaker)
            .count()
    };
    assert_eq!(
        ["sounder", "first", "second", "chart"].map(calls_of),
        [1, 1, 1, 0]
    );
    assert_eq!(events.last().unwrap()["scripted"], true);
    assert_eq!(rig.calls(["root", "judge"]), [0, 0]);
}
