//! Schemas as other tools write them: inside an API's wrapper, or with OpenAPI's `nullable`.

use serde_json::{Map, Value, json};

use super::keywords::is_keyword;
use super::patterns;
use crate::text::child_pointer;
use crate::workspace::source::Node;

/// The keys under which a response format or a tool's declaration holds its schema.
const HOLDERS: [&str; 9] = [
    "json_schema",
    "schema",
    "function",
    "outputSchema",
    "output_schema",
    "parameters",
    "input_schema",
    "inputSchema",
    "response_format",
];
/// The other mappings in those wrappers.
const SETTINGS: [&str; 3] = ["annotations", "_meta", "cache_control"];
/// These keywords can refuse a null whatever `type` says, and take no further choice.
const BINDING_NULL: [&str; 8] = [
    "$ref", "allOf", "oneOf", "not", "const", "if", "then", "else",
];

/// The key and value of what `node` wraps, if it is a wrapper and no schema.
pub fn wrapped(node: Node<'_>) -> Option<(&'static str, Node<'_>)> {
    let is_of_wrapper = |(key, member): (&str, Node<'_>)| match key {
        "type" => matches!(member.as_str(), Some("json_schema" | "function")),
        _ if member.value.is_object() => HOLDERS.contains(&key) || SETTINGS.contains(&key),
        _ => !is_keyword(key) || matches!(key, "title" | "description"),
    };
    if !node.members().all(is_of_wrapper) {
        return None;
    }
    let mut held = HOLDERS
        .into_iter()
        .filter_map(|key| Some((key, node.child(key)?)));
    // An empty mapping could be a sample's, and would let everything pass.
    let (key, inner) = held.find(|(_, inner)| inner.members().next().is_some())?;
    // A tool with two schemas leaves it open which was meant.
    match held.next() {
        None => Some((key, inner)),
        Some(_) => None,
    }
}

/// The pointer of the schema inside any wrappers at `node`, whose own pointer is `pointer`.
pub fn unwrapped(mut node: Node<'_>, pointer: &str) -> String {
    let mut pointer = pointer.to_owned();
    while let Some((key, inner)) = wrapped(node) {
        pointer = child_pointer(&pointer, key);
        node = inner;
    }
    pointer
}

/// Whether `translate` could change this subschema.
pub fn may_differ(schema: &Value) -> bool {
    ["nullable", "pattern", "patternProperties"]
        .iter()
        .any(|key| schema.get(key).is_some())
}

/// Rewrites one subschema's own keywords as JSON Schema. Those of a standard one stay as they are.
pub fn translate(schema: &mut Value) {
    let Value::Object(schema) = schema else {
        return;
    };
    if let Some(Value::String(pattern)) = schema.get_mut("pattern")
        && let Ok(translated) = patterns::translated(pattern)
    {
        *pattern = translated;
    }
    if let Some(Value::Object(rules)) = schema.get_mut("patternProperties") {
        for (pattern, rule) in std::mem::take(rules) {
            let pattern = patterns::translated(&pattern).unwrap_or(pattern);
            let rule = match rules.get(&pattern) {
                Some(other) => json!({"allOf": [other, rule]}),
                None => rule,
            };
            rules.insert(pattern, rule);
        }
    }
    if schema.get("nullable") == Some(&Value::Bool(true)) {
        schema.shift_remove("nullable");
        admit_null(schema);
    }
}

fn admit_null(schema: &mut Map<String, Value>) {
    for (keyword, added) in [("type", json!("null")), ("enum", Value::Null)] {
        match schema.get_mut(keyword) {
            Some(Value::Array(choices)) if !choices.contains(&added) => choices.push(added),
            Some(one) if keyword == "type" && one.is_string() && *one != added => {
                *one = json!([one.take(), added]);
            }
            _ => {}
        }
    }
    let mut rules = Map::new();
    for keyword in BINDING_NULL {
        if let Some(rule) = schema.shift_remove(keyword) {
            rules.insert(keyword.to_owned(), rule);
        }
    }
    // A `$ref` may point into these keywords, so nothing new takes the place of an old part.
    let only_null = json!({"type": "null"});
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.push(only_null.clone());
        if !rules.is_empty() {
            let holder = if rules.contains_key("allOf") {
                "oneOf"
            } else {
                "allOf"
            };
            schema.insert(holder.to_owned(), json!([{"anyOf": [rules, only_null]}]));
        }
    } else if !rules.is_empty() {
        schema.insert("anyOf".to_owned(), json!([rules, only_null]));
    }
}
