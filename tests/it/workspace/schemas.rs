//! Schemas: their files, their `$ref`s, and their faults.

use gatewatch::gate::{Schema, judge_shape};
use gatewatch::workspace::load_schema;
use serde_json::{Value, json};

use super::*;

const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";

/// A topology whose `output_schema` is the first of these files in topologies/schemas/.
fn using(files: &[(&str, Value)]) -> Workspace {
    let lab = lab_with(&[(
        "topologies/main.yaml",
        &format!("{ROOT}  output_schema: schemas/{}\n", files[0].0),
    )]);
    for (name, schema) in files {
        lab.write(&format!("topologies/schemas/{name}"), format!("{schema:#}"));
    }
    load(&lab)
}

#[track_caller]
fn compiled(files: &[(&str, Value)]) -> Arc<Schema> {
    topology(&using(files), "main")
        .root
        .output_schema
        .clone()
        .unwrap()
}

fn accepts(schema: &Schema, value: Value) -> bool {
    judge_shape(schema, &value.to_string()).is_valid()
}

fn rule(schema: &Schema, value: Value) -> String {
    let rule = judge_shape(schema, &value.to_string()).errors[0]
        .rule
        .clone()
        .unwrap();
    format!(
        "{} {}",
        rule.location.file.rsplit('/').next().unwrap(),
        rule.text.trim()
    )
}

#[test]
fn a_schema_in_one_file_stays_as_written() {
    let written = json!({
        "$id": "https://example.com/a",
        "properties": {"z": {"$ref": "inner"}, "a": {"format": "email"}},
        "$defs": {"inner": {"$id": "inner", "minimum": 1}},
        "x-note": 1,
        "example": 2,
    });
    let schema = compiled(&[("a.json", written.clone())]);
    assert_eq!(schema.document().to_string(), written.to_string());
    assert!(accepts(&schema, json!({"a": "ann@example.com"})));
    assert_eq!(rule(&schema, json!({"z": 0})), "a.json \"minimum\": 1");
}

#[test]
fn files_are_inlined_or_become_local_definitions() {
    let schema = compiled(&[
        ("a.json", json!({"$ref": "my%20report.json"})),
        (
            "my report.json",
            json!({"$id": "https://example.com/report", "type": "object", "properties": {
            "title": {"description": "Short.", "$ref": "common/parts.yaml#/$defs/text"},
            "tree": {"$ref": "common/parts.yaml#node"}}}),
        ),
        (
            "common/parts.yaml",
            json!({"$defs": {
            "unused": {"type": "null"},
            "text": {"maxLength": 3},
            "node": {"$anchor": "node", "type": "array", "items": {"$ref": "#/$defs/node"}}}}),
        ),
    ]);
    let expected = json!({"type": "object", "properties": {
        "title": {"description": "Short.", "maxLength": 3}, "tree": {"$ref": "#/$defs/node"}},
        "$defs": {"node": {"type": "array", "items": {"$ref": "#/$defs/node"}}}});
    assert_eq!(schema.document().to_string(), expected.to_string());
    assert_eq!(
        rule(&schema, json!(1)),
        "my report.json \"type\": \"object\","
    );
    assert_eq!(
        rule(&schema, json!({"title": "long"})),
        "parts.yaml \"maxLength\": 3"
    );
    assert_eq!(
        rule(&schema, json!({"tree": [[1]]})),
        "parts.yaml \"type\": \"array\","
    );
}

#[test]
fn files_may_refer_back_and_keep_their_own_drafts() {
    let pair = json!({
        "$schema": DRAFT_7,
        "items": [{"$ref": "#/definitions/n"}, {"$ref": "a.json"}],
        "definitions": {"n": {"type": "number"}},
    });
    let schema = compiled(&[
        (
            "a.json",
            json!({"type": "object", "additionalProperties": {"$ref": "pair.json"}}),
        ),
        ("pair.json", pair),
    ]);
    assert!(accepts(&schema, json!({"x": [1, {"y": [2]}]})));
    assert_eq!(
        rule(&schema, json!({"x": [1, {"y": ["2"]}]})),
        "pair.json \"type\": \"number\""
    );
    assert_eq!(
        rule(&schema, json!({"x": [1, 2]})),
        "a.json \"type\": \"object\","
    );
    let meta = compiled(&[("a.json", json!({"properties": {"s": {"$ref": DRAFT_7}}}))]);
    assert!(
        accepts(&meta, json!({"s": {"type": "null"}}))
            && !accepts(&meta, json!({"s": {"type": 1}}))
    );
}

#[test]
fn a_fault_is_named_in_its_file_with_its_user() {
    let doubling: serde_json::Map<_, _> = (1..40)
        .map(|n| {
            (
                n.to_string(),
                json!({"allOf": vec![json!({"$ref": format!("#/$defs/{}", n - 1)}); 2]}),
            )
        })
        .chain([("0".to_owned(), json!(true))])
        .collect();
    for (schema, expected) in [
        (json!({"requried": ["a"]}), "did you mean `required`?"),
        (
            json!({"items": {"minlength": 1}}),
            "did you mean `minLength`?",
        ),
        (
            json!({"properties": {"summary": {}}, "anyOf": [{"required": ["sumary"]}]}),
            "did you mean `summary`?",
        ),
        (json!({"type": "objekt"}), "did you mean `object`?"),
        (
            json!({"properties": {"a": {"required": true}}}),
            "must be a list",
        ),
        (json!({"properties": {"a": "string"}}), "needs a schema"),
        (json!({"pattern": "("}), "invalid JSON Schema"),
        (
            json!({"$schema": "https://example.com/draft"}),
            "not a known draft",
        ),
        (
            json!({"$ref": "#/$defs/nmae", "$defs": {"name": {}}}),
            "did you mean `name`?",
        ),
        (
            json!({"$ref": "https://example.com/a.json"}),
            "never fetched",
        ),
        (json!({"$ref": "file:///b.json"}), "never fetched"),
        (json!({"$ref": "../../../b.json"}), "outside the workspace"),
        (json!({"$ref": "c.json"}), "does not exist"),
        (json!({"not": {"$ref": "b.json"}}), "loop"),
        (json!({"$defs": doubling}), "100000 schemas"),
    ] {
        let workspace = using(&[
            ("a.json", json!({"items": {"$ref": "b.json"}})),
            ("b.json", schema),
        ]);
        assert_only_error(
            &workspace,
            &[
                "schemas/b.json:",
                "agent.output-schema",
                "used by topologies/main.yaml:3",
                expected,
            ],
        );
        assert!(is_blocked(&workspace, "main"));
    }
}

#[test]
fn other_unknown_names_are_legal() {
    let schema = json!({"owner": 1, "properties": {"id": {}, "value": {}, "requried": {}},
        "required": ["ids", "value", "values", "unlisted"], "const": {"requried": 1}});
    assert!(errors(&using(&[("a.json", schema)])).is_empty());
}

#[test]
fn a_shared_fault_is_one_error() {
    let user = format!("{ROOT}  output_schema: ../s.json\n");
    let workspace = load_files(&[
        ("s.json", "[]"),
        ("topologies/a.yaml", &user),
        ("topologies/b.yaml", &user),
    ]);
    assert_only_error(
        &workspace,
        &["must hold an object (used by topologies/a.yaml:3 and topologies/b.yaml:3)"],
    );
}

#[test]
fn a_wrong_path_is_explained() {
    for (path, expected) in [
        ("schemas/s.json", "write `../schemas/s.json`"),
        ("../schemas/ss.json", "did you mean `s.json`?"),
        ("..\\schemas\\s.json", "write `/`"),
        ("main.yaml", "not a schema"),
        ("[1]", "must be a mapping"),
    ] {
        let main = format!("{ROOT}  output_schema: {path}\n");
        assert_only_error(
            &load_files(&[("schemas/s.json", "{}"), ("topologies/main.yaml", &main)]),
            &[expected],
        );
    }
}

#[test]
fn a_pattern_that_backtracks_without_end_never_passes() {
    let (slow, text) = (r"^(a|aa)+\1(?!b)$", "a".repeat(60) + "!");
    for (schema, value) in [
        (json!({"not": {"pattern": slow}}), json!(text)),
        (
            json!({"patternProperties": {slow: false}}),
            json!({&text: 1}),
        ),
    ] {
        assert!(!accepts(&compiled(&[("a.json", schema)]), value));
    }
    assert!(accepts(
        &compiled(&[("a.json", json!({"not": {"pattern": "^(a|aa)+$"}}))]),
        json!(text)
    ));
}

#[test]
fn one_file_loads_by_its_path_and_stays_in_the_workspace() {
    let lab = lab_with(&[
        ("schemas/s.yaml", "type: ${kind}\n"),
        ("workspace.env.yaml", "kind: array\n"),
        ("../out.json", "{}"),
    ]);
    assert_eq!(
        **load_schema(&lab.root, "schemas/s.yaml").unwrap().document(),
        json!({"type": "array"})
    );
    let refusal = |path: &str| load_schema(&lab.root, path).unwrap_err()[0].message.clone();
    assert!(refusal("../out.json").contains("outside the workspace"));
    assert!(
        refusal(lab.home().join("out.json").to_str().unwrap()).contains("outside the workspace")
    );
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(lab.home(), lab.root.join("link")).unwrap();
        assert!(refusal("link/out.json").contains("link to a file outside"));
    }
}

#[test]
fn a_bound_that_would_be_rounded_is_an_error() {
    let load = |rule: &str| {
        load_files(&[(
            "topologies/main.yaml",
            &format!("{ROOT}  output_schema: {{{rule}}}\n"),
        )])
    };
    for rule in [
        "maximum: 18446744073709551616",
        "enum: [1, 0.99999999999999999999]",
    ] {
        assert_only_error(&load(rule), &["main.yaml:3:", "too many digits"]);
    }
    for rule in [
        "maximum: 18446744073709551615",
        "maximum: 1.7976931348623157E+308",
        "minimum: +0.10",
        "default: 0.99999999999999999999",
    ] {
        assert!(errors(&load(rule)).is_empty(), "{rule}");
    }
}

#[test]
fn a_keyword_in_another_style_or_without_its_space_is_an_error() {
    for (rule, help) in [
        ("max_length: 5", "`maxLength`"),
        ("additional-properties: false", "`additionalProperties`"),
        ("type:integer", "a space"),
    ] {
        let main = format!("{ROOT}  output_schema: {{{rule}}}\n");
        assert_only_error(
            &load_files(&[("topologies/main.yaml", &main)]),
            &["checks nothing", help],
        );
    }
}
