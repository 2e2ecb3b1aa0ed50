//! Schemas as other tools write them, and mappings that are no schema at all.

use gatewatch::gate::judge_shape;
use serde_json::{Value, json};

use super::*;

fn with_schema(text: &str) -> Workspace {
    load_files(&[
        (
            "topologies/main.yaml",
            &format!("{ROOT}  output_schema: answer.json\n"),
        ),
        ("topologies/answer.json", text),
        (
            "topologies/code.json",
            r#"{"type": "string", "pattern": "^[[:upper:]]+$"}"#,
        ),
        (
            "topologies/tool.json",
            r#"{"name": "t", "schema": {"type": "object"}}"#,
        ),
    ])
}

#[track_caller]
fn assert_tells_apart(schema: Value, good: Value, bad: Value) {
    let main = topology(&with_schema(&schema.to_string()), "main");
    let compiled = main.root.output_schema.as_ref().unwrap();
    let passes = |value: &Value| judge_shape(compiled, &value.to_string()).is_valid();
    assert!(passes(&good) && !passes(&bad), "{schema}");
}

#[test]
fn a_wrapper_is_read_as_its_schema() {
    let inner = json!({"$ref": "#/$defs/sum", "$defs": {"sum": {"required": ["total"]}}});
    for wrapper in [
        json!({"name": "sum", "strict": true, "schema": inner}),
        json!({"type": "json_schema", "json_schema": {"name": "sum", "schema": inner}}),
        json!({"type": "function", "function": {"name": "sum", "parameters": inner}}),
        json!({"name": "sum", "description": "Adds.", "input_schema": inner}),
    ] {
        assert_tells_apart(wrapper, json!({"total": 1}), json!({}));
    }
}

#[test]
fn nullable_lets_null_through_and_nothing_else() {
    for rule in [
        json!({"type": "string"}),
        json!({"type": "string", "enum": ["AB"]}),
        json!({"$ref": "code.json"}),
        json!({"allOf": [{"const": "AB"}]}),
    ] {
        let field = crate::support::with(rule, json!({"nullable": true}));
        for good in [json!([null]), json!(["AB"])] {
            assert_tells_apart(json!({"items": field}), good, json!([7]));
        }
    }
    let choice = json!({"nullable": true, "anyOf": [{"type": "string"}, {"type": "integer"}]});
    let fields = json!({"b": choice, "a": {"$ref": "#/properties/b/anyOf/1"}});
    assert_tells_apart(
        json!({"properties": fields}),
        json!({"a": 1, "b": null}),
        json!({"a": null}),
    );
}

#[test]
fn a_pattern_means_what_it_did_in_its_own_engine() {
    for (pattern, good, bad) in [
        (r"^[\w-.]+$", "a-b.c", "a/b"),
        (r"^[+-\d]+$", "-1", ","),
        ("^[[:alpha:]]+$", "word", "w0rd"),
        ("^[^[:space:][:punct:]]+$", "word", "wo[rd"),
        (r"\A(?P<one>.)(?P=one)\Z", "aa", "aab"),
        ("^a{,2}$", "aa", "aaa"),
        ("^[^]]+$", "ab", "a]"),
        ("^[^]$", "]", "ab"),
        (r"^\<b\>$", "<b>", "b"),
    ] {
        assert_tells_apart(json!({"pattern": pattern}), json!(good), json!(bad));
        let keys = json!({"patternProperties": {pattern: true}, "additionalProperties": false});
        assert_tells_apart(keys, json!({good: 1}), json!({bad: 1}));
    }
}

#[test]
fn what_would_check_nothing_is_an_error_that_says_what_to_write() {
    for (schema, help) in [
        (r#"{"total": "number"}"#, "required: [total]"),
        (r#"{"title": "Rent", "total": 12}"#, "required: [total]"),
        (r#"{"id": "string", "title": "string"}"#, "required: [id]"),
        (
            r#"{"properties": {"payer": {"city": "string"}}}"#,
            "required: [city]",
        ),
        (
            r#"{"name": {"type": "string"}, "parameters": {"type": "object"}}"#,
            "required: [name]",
        ),
        (
            r#"{"type": "object", "total": {"type": "number"}}"#,
            "under `properties`",
        ),
        (r#"{"$ref": "tool.json"}"#, "`#/schema`"),
        (r#"{"pattern": "/^a$/i"}"#, "(?i:"),
        (r#"{"pattern": "[:digit:]"}"#, "`[[:digit:]]`"),
        (r#"{"pattern": "[a-z&&[^x]]"}"#, "list the characters"),
        (r#"{"pattern": "(?>a)"}"#, "JavaScript"),
        (r#"{"nullable": "yes"}"#, "`true` or `false`"),
        (r#"{"minimum": -Infinity}"#, "no NaN or Infinity"),
    ] {
        assert_only_error(&with_schema(schema), &[help]);
    }
    for schema in [
        "{}",
        r#"{"description": "Anything."}"#,
        r#"{"$ref": "tool.json#/schema"}"#,
    ] {
        assert!(errors(&with_schema(schema)).is_empty(), "{schema}");
    }
    for (schema, code) in [
        (
            r#"{"type": "object", "summary": "string"}"#,
            "agent.output-schema",
        ),
        (
            r#"{"$defs": {"a": {"type": "object"}}}"#,
            "agent.output-schema",
        ),
        (
            r#"{"title": "Rent", "description": "Due."}"#,
            "agent.output-schema",
        ),
        (
            r#"{"not": {"const": "${NO_SUCH_WORD}"}}"#,
            "workspace.unfilled",
        ),
    ] {
        let workspace = with_schema(schema);
        assert!(errors(&workspace).is_empty(), "{schema}");
        assert_eq!(messages(&workspace, code).len(), 1, "{schema}");
    }
    let workspace = with_schema(r#"{"format": "datetime"}"#);
    assert!(messages(&workspace, "agent.output-schema")[0].contains("checks nothing"));
}
