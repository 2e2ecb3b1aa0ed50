//! SwarmKit's older way to write a skill's `inputs` and `outputs`: a mapping of fields.

use serde_json::{Map, Value, json};

use crate::workspace::source::Node;

/// The JSON Schema that `node` stands for, if it is a mapping of fields rather than a schema.
pub fn as_schema(node: Node<'_>) -> Option<Value> {
    let is_field =
        |(name, field): (&str, Node<'_>)| name != "properties" && field.text("type").is_some();
    (node.members().next().is_some() && node.members().all(is_field)).then(|| object(node))
}

fn object(fields: Node<'_>) -> Value {
    let properties: Map<_, _> = fields
        .members()
        .map(|(name, node)| (name.to_owned(), field(node)))
        .collect();
    let required = fields
        .members()
        .filter(|(_, node)| node.flag("required") == Some(true));
    json!({"type": "object", "properties": properties, "required": required.map(|(name, _)| name).collect::<Vec<_>>()})
}

fn field(node: Node<'_>) -> Value {
    let mut schema = node.get("properties").map_or_else(|| json!({}), object);
    for (key, member) in node.members() {
        match (key, member.value) {
            ("required" | "properties", _) => {}
            ("type", kind) if kind == "enum" => {}
            ("values", values) => schema["enum"] = values.clone(),
            ("range", range) => {
                (schema["minimum"], schema["maximum"]) = (range[0].clone(), range[1].clone())
            }
            ("items", _) => schema["items"] = field(member),
            (_, value) => schema[key] = value.clone(),
        }
    }
    schema
}
