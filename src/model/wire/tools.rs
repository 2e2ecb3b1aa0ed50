//! Tool declarations that every provider accepts.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::json::{items_of, remove};
use crate::model::ToolSpec;
use crate::text::fingerprint;

const LONGEST_NAME: usize = 64;

/// `name` if every provider allows it, else a stand-in that no other name has.
pub fn wire_name(name: &str) -> Cow<'_, str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if starts_well && name.len() <= LONGEST_NAME && name.chars().all(is_allowed) {
        return name.into();
    }
    let readable: String = name
        .chars()
        .take(54)
        .map(|c| if is_allowed(c) { c } else { '_' })
        .collect();
    format!(
        "{}{readable}_{}",
        if starts_well { "" } else { "_" },
        &fingerprint(name)[..8]
    )
    .into()
}

/// A declaration, with the parameters under the key that the family has for them.
pub fn declaration(tool: &ToolSpec, parameters_key: &str) -> Value {
    json!({
        "name": wire_name(&tool.name),
        "description": tool.description,
        parameters_key: parameters(&tool.parameters),
    })
}

/// Declarations as OpenAI and Ollama take them.
pub fn functions(tools: &[ToolSpec]) -> Vec<Value> {
    tools
        .iter()
        .map(|tool| json!({"type": "function", "function": declaration(tool, "parameters")}))
        .collect()
}

/// Providers want a plain object at the root, and `items` on every array.
fn parameters(declared: &Value) -> Value {
    let mut schema = Value::Object(declared.as_object().cloned().unwrap_or_default());
    schema["type"] = "object".into();
    if !schema["properties"].is_object() {
        schema["properties"] = json!({});
    }
    for keyword in ["$schema", "allOf", "anyOf", "oneOf", "not", "enum"] {
        let removed = remove(&mut schema, keyword).unwrap_or_default();
        for (name, property) in items_of(&removed)
            .iter()
            .filter_map(|branch| branch["properties"].as_object())
            .flatten()
        {
            if schema["properties"].get(name).is_none() {
                schema["properties"][name] = property.clone();
            }
        }
    }
    add_items(&mut schema);
    schema
}

fn add_items(schema: &mut Value) {
    if schema["type"] == "array" && schema.get("items").is_none() {
        schema["items"] = json!({});
    }
    for (keyword, inner) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), inner) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                for inner in named.values_mut() {
                    add_items(inner);
                }
            }
            ("allOf" | "anyOf" | "oneOf", Value::Array(branches)) => {
                for branch in branches {
                    add_items(branch);
                }
            }
            ("items" | "additionalProperties", inner) => add_items(inner),
            _ => {}
        }
    }
}
