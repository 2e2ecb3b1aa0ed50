//! SwarmKit's older way to write a skill's `inputs` and `outputs`: a mapping of fields.

use serde_json::{Map, Value, json};

use super::keywords::text_of;
use crate::workspace::source::Node;

/// The JSON Schema that `node` stands for, if it is a mapping of fields rather than a schema.
pub fn as_schema(node: Node<'_>) -> Option<Value> {
    let is_field =
        |(name, field): (&str, Node<'_>)| name != "properties" && text_of(field, "type").is_some();
    (node.members().next().is_some() && node.members().all(is_field)).then(|| object(node))
}

fn object(fields: Node<'_>) -> Value {
    let properties: Map<_, _> = fields
        .members()
        .map(|(name, node)| (name.to_owned(), field(node)))
        .collect();
    let required: Vec<_> = fields
        .members()
        .filter(|(_, node)| node.value["required"] == true)
        .map(|(name, _)| name)
        .collect();
    json!({"type": "object", "properties": properties, "required": required})
}

fn field(node: Node<'_>) -> Value {
    let properties = node.child("properties").and_then(Node::non_null);
    let mut schema = properties.map_or_else(|| json!({}), object);
    for (key, member) in node.members() {
        match (key, member.value) {
            ("required" | "properties", _) => {}
            ("type", kind) if kind == "enum" => {}
            ("values", values) => schema["enum"] = values.clone(),
            ("range", range) => {
                schema["minimum"] = range[0].clone();
                schema["maximum"] = range[1].clone();
            }
            ("items", _) => schema["items"] = field(member),
            (_, value) => schema[key] = value.clone(),
        }
    }
    schema
}
