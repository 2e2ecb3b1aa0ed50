//! Native structured output: which copy of a schema each family gets.

use gatewatch::model::Request;
use serde_json::{Value, json};

use super::rig::{Rig, each_family, request};
use super::shapes::Family;

fn asking_for(schema: &Value) -> Request {
    Request {
        system: format!("Schema: {schema}"),
        schema: Some(schema.clone().into()),
        ..request()
    }
}

/// The copy that the server got, and the note about it.
async fn sent(rig: &Rig, schema: &Value) -> (Option<Value>, String) {
    let notes = rig.agrees().call(&asking_for(schema)).await.notes();
    (
        rig.last_body()
            .pointer(rig.family.schema_pointer())
            .cloned(),
        notes,
    )
}

fn object(properties: Value) -> Value {
    let names: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({"type": "object", "required": names, "properties": properties})
}

fn forecast() -> Value {
    object(json!({
        "port": {"type": "string", "pattern": "[A-Z]", "maxLength": 20},
        "height": {"type": "number", "minimum": 0},
        "turns": {
            "type": "array",
            "minItems": 1,
            "items": object(json!({"kind": {"enum": ["ebb", "flood"]}})),
        },
    }))
}

/// Schemas, each with an answer that it asks for, and whether that can be said in closed objects.
fn samples() -> Vec<(Value, Value, bool)> {
    let text = json!({"type": "string"});
    let holding = |inner: Value, answer: Value, closes| {
        (object(json!({"a": inner})), json!({"a": answer}), closes)
    };
    let with = |mut schema: Value, keyword: &str, value: Value| {
        schema[keyword] = value;
        schema
    };
    let (has_x, has_y, both) = (
        object(json!({"x": text})),
        object(json!({"y": text})),
        json!({"x": "1", "y": "2"}),
    );
    let bundled = json!({"$id": "port.json", "$ref": "#/$defs/name", "$defs": {"name": text}});
    vec![
        (
            forecast(),
            json!({"port": "Oban", "height": 2.4, "turns": [{"kind": "ebb"}]}),
            true,
        ),
        holding(
            json!({"type": "object", "properties": {"x": text}}),
            json!({}),
            true,
        ),
        holding(json!({"type": "object"}), both.clone(), false),
        holding(
            with(has_x.clone(), "additionalProperties", json!(true)),
            both.clone(),
            false,
        ),
        holding(
            with(has_x.clone(), "additionalProperties", text.clone()),
            both.clone(),
            false,
        ),
        holding(
            with(has_x.clone(), "required", json!(["x", "y"])),
            both.clone(),
            false,
        ),
        holding(
            json!({
                "type": "object",
                "additionalProperties": false,
                "patternProperties": {"^.$": text},
            }),
            both.clone(),
            false,
        ),
        holding(
            with(
                with(has_x.clone(), "if", has_x.clone()),
                "then",
                has_y.clone(),
            ),
            both.clone(),
            false,
        ),
        holding(json!({"allOf": [has_x, has_y]}), both.clone(), true),
        holding(
            with(
                has_x.clone(),
                "oneOf",
                json!([has_y, object(json!({"z": text}))]),
            ),
            both.clone(),
            true,
        ),
        holding(
            json!({"type": ["string", "null"], "enum": ["x", null], "not": {"const": "y"}}),
            Value::Null,
            true,
        ),
        holding(json!({"const": 2, "multipleOf": 2}), json!(2), true),
        holding(
            json!({"type": "array", "prefixItems": [{"type": "number"}], "items": text}),
            json!([1, "x"]),
            false,
        ),
        holding(json!(true), json!([1]), false),
        holding(
            json!({"type": "array", "items": {"$ref": "#"}}),
            json!([{"a": [{"a": []}]}]),
            false,
        ),
        holding(
            object(json!({"pattern": text, "minimum": text})),
            json!({"pattern": "x", "minimum": "y"}),
            true,
        ),
        (
            with(
                object(json!({"a": {"$ref": "#/$defs/x"}})),
                "$defs",
                json!({"x": has_x}),
            ),
            json!({"a": {"x": "1"}}),
            true,
        ),
        (
            with(
                object(json!({"a": {"$ref": "port.json"}})),
                "$defs",
                json!({"p": bundled}),
            ),
            json!({"a": "Oban"}),
            true,
        ),
    ]
}

/// Holds a copy to the limits that its provider publishes.
fn assert_accepted(node: &Value, family: Family, is_strict: bool) {
    let mut allowed = vec![
        "type",
        "description",
        "enum",
        "properties",
        "required",
        "additionalProperties",
        "items",
        "anyOf",
        "minItems",
    ];
    if family != Family::Anthropic {
        allowed.extend(["minimum", "maximum", "maxItems"]);
    }
    let Some(fields) = node.as_object() else {
        return;
    };
    assert!(
        fields
            .keys()
            .all(|keyword| allowed.contains(&keyword.as_str())),
        "{family:?}: {node}"
    );
    if node["type"] == "object" && (is_strict || family == Family::Anthropic) {
        assert_eq!(node["additionalProperties"], false);
        assert!(
            !is_strict
                || node["required"].as_array().unwrap().len()
                    == node["properties"].as_object().unwrap().len()
        );
    }
    let properties = node["properties"]
        .as_object()
        .into_iter()
        .flat_map(|named| named.values());
    for inner in properties
        .chain(node["anyOf"].as_array().into_iter().flatten())
        .chain([&node["items"]])
    {
        assert_accepted(inner, family, is_strict);
    }
}

#[tokio::test]
async fn a_copy_is_one_that_the_provider_accepts_and_still_allows_the_answer() {
    each_family(async |rig| {
        for (schema, answer, closes) in samples() {
            assert!(
                jsonschema::is_valid(&schema, &answer),
                "a faulty sample: {schema}"
            );
            let (copy, notes) = sent(&rig, &schema).await;
            assert_eq!(
                copy.is_some(),
                closes || rig.family != Family::Anthropic,
                "{:?}: {schema}",
                rig.family
            );
            assert_eq!(copy.is_none(), notes.contains("in the prompt only"));
            let Some(copy) = copy else { continue };
            assert!(
                jsonschema::is_valid(&copy, &answer) && !jsonschema::is_valid(&copy, &json!({})),
                "{copy}"
            );
            assert_accepted(
                &copy,
                rig.family,
                rig.last_body()["response_format"]["json_schema"]["strict"] == true,
            );
        }
    })
    .await;
}

#[tokio::test]
async fn the_note_says_which_copy_went_where() {
    each_family(async |rig| {
        let (copy, notes) = sent(&rig, &forecast()).await;
        let note = rig.family.pick([
            "Schema: a strict copy without `maxLength`, `pattern` in `response_format`.",
            "Schema: a strict copy without `maxLength`, `minimum`, `pattern` \
             in `output_config.format`.",
            "Schema: a copy without `maxLength`, `pattern` \
             in `generationConfig.responseJsonSchema`.",
            "Schema: a copy without `maxLength`, `pattern` in `format`.",
            "Schema: a strict copy without `maxLength`, `pattern` in `text.format`.",
        ]);
        assert_eq!(notes, note);
        assert!(
            copy.unwrap()["properties"]
                .as_object()
                .unwrap()
                .keys()
                .eq(["port", "height", "turns",])
        );
    })
    .await;
}

#[tokio::test]
async fn openai_is_strict_only_when_every_property_is_required() {
    let (rig, mut schema) = (Rig::new(Family::OpenAi), forecast());
    for is_strict in [true, false] {
        let (copy, _) = sent(&rig, &schema).await;
        assert_eq!(
            rig.last_body()["response_format"]["json_schema"]["strict"],
            is_strict
        );
        assert_eq!(copy.unwrap()["required"], schema["required"]);
        schema["required"] = json!(["port"]);
    }
    assert_eq!(
        sent(&rig, &json!({"type": "array", "items": forecast()}))
            .await
            .0,
        None
    );
}

#[tokio::test]
async fn a_refused_schema_is_left_to_the_prompt_and_another_is_still_tried() {
    each_family(async |rig| {
        let refusal = rig.family.pick([
            (400, "Invalid schema for response_format 'answer'"),
            (400, "output_config: Extra inputs are not permitted"),
            (
                400,
                "Function calling with a response mime type: 'application/json' is unsupported",
            ),
            (500, "invalid JSON schema in format"),
            (400, "Invalid schema for text.format 'answer'"),
        ]);
        rig.says([
            rig.family.refuses(refusal.0, refusal.1),
            rig.family.answer("Fine."),
        ]);
        for tries in [2, 1] {
            let outcome = rig.call(&asking_for(&forecast())).await;
            assert_eq!(
                (&*outcome.reply().text, outcome.sent().len()),
                ("Fine.", tries)
            );
            assert!(
                outcome.notes().contains("refused")
                    && !rig.last_body().to_string().contains("json")
            );
        }
        assert!(
            sent(&rig, &object(json!({"a": {"type": "string"}})))
                .await
                .0
                .is_some()
        );
    })
    .await;
}

#[tokio::test]
async fn a_model_that_would_not_see_the_schema_gets_it_in_its_prompt() {
    each_family(async |rig| {
        let unstated = Request {
            system: "Judge it.".to_owned(),
            ..asking_for(&forecast())
        };
        let outcome = rig
            .says([
                rig.family.refuses(400, "Bad schema."),
                rig.family.answer("Fine."),
            ])
            .call(&unstated)
            .await;
        let times_stated = |body: &str| body.matches("maxLength").count();
        let stated: Vec<_> = outcome
            .sent()
            .iter()
            .map(|sent| times_stated(&sent.body))
            .collect();
        assert_eq!(stated, [rig.family.pick([0, 0, 0, 1, 0]), 1]);
        assert_eq!(
            times_stated(&rig.call(&asking_for(&forecast())).await.sent()[0].body),
            1
        );
    })
    .await;
}

#[tokio::test]
async fn no_copy_is_sent_where_settings_say_otherwise() {
    let rig = Rig::with(
        Family::OpenAi,
        json!({"capabilities": {"structured_output": false}}),
        &[],
    );
    assert_eq!(sent(&rig, &forecast()).await.0, None);

    let (rig, mut request) = (Rig::new(Family::OpenAi), asking_for(&forecast()));
    request
        .model
        .options
        .insert("response_format".to_owned(), json!({"type": "json_object"}));
    assert!(
        rig.agrees()
            .call(&request)
            .await
            .notes()
            .contains("an option takes its place")
    );
    assert_eq!(
        rig.last_body()["response_format"],
        json!({"type": "json_object"})
    );
}

#[tokio::test]
async fn a_schema_that_would_explode_when_written_out_is_not_sent() {
    let mut doubling = json!({"$ref": "#/$defs/0"});
    for level in 0..25 {
        let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
        doubling["$defs"][level.to_string()] = object(json!({"left": next, "right": next}));
    }
    let choice = json!({"anyOf": [{"required": ["a"]}, {"required": ["b"]}]});
    for schema in [doubling, json!({"allOf": vec![choice; 60]})] {
        let (copy, notes) = sent(&Rig::new(Family::Ollama), &schema).await;
        assert!(copy.is_none() && notes.contains("too large"), "{notes}");
    }
}
