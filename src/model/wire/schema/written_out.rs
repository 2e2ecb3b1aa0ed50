//! Rewrites a schema so that each part of it can be read alone, and keeps its other keywords.
//!
//! Ollama drops `$ref`, `allOf`, `oneOf` and `const` from a tool's parameters, and other providers
//! want `items` on every array.

use serde_json::{Value, json};

use super::has_type;
use super::simplify::{DEEPEST, MOST_NODES, look_up};
use crate::model::wire::json::{items_of, remove};

const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

/// `schema` with its references in their places. One that leads back into itself, or past the
/// limits of size, stays a reference.
pub fn written_out(schema: &Value) -> Value {
    let mut writer = Writer {
        root: schema,
        path: Vec::new(),
        nodes: 0,
    };
    let mut copy = writer.node(schema, schema);
    let has_definitions = DEFINITIONS.iter().any(|key| schema.get(key).is_some());
    if has_definitions && copy.to_string().contains(r#""$ref":"#) {
        for key in DEFINITIONS {
            if let Some(definitions) = schema.get(key) {
                copy[key] = definitions.clone();
            }
        }
    }
    copy
}

struct Writer<'a> {
    root: &'a Value,
    /// The nodes that are being rewritten, outermost first.
    path: Vec<&'a Value>,
    nodes: usize,
}

impl<'a> Writer<'a> {
    /// `resource` is the schema that `#` means here.
    fn node(&mut self, node: &'a Value, resource: &'a Value) -> Value {
        let Value::Object(keywords) = node else {
            return if *node == true {
                json!({})
            } else {
                node.clone()
            };
        };
        let resource = if node["$id"].is_string() {
            node
        } else {
            resource
        };
        self.nodes += 1;
        self.path.push(node);
        let mut copy = json!({});
        for (keyword, value) in keywords {
            copy[keyword] = match (keyword.as_str(), value) {
                (keyword, _) if DEFINITIONS.contains(&keyword) => continue,
                ("properties", Value::Object(named)) => named
                    .iter()
                    .map(|(name, inner)| (name, self.node(inner, resource)))
                    .collect(),
                ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(parts)) => {
                    parts.iter().map(|part| self.node(part, resource)).collect()
                }
                ("items" | "additionalProperties", Value::Object(_)) => self.node(value, resource),
                _ => value.clone(),
            };
        }
        if let Some(reference) = node["$ref"].as_str()
            && let Some((target, resource)) = look_up(self.root, resource, reference)
        {
            self.follow(&mut copy, target, resource);
        }
        for part in items_of(&remove(&mut copy, "allOf").unwrap_or_default()) {
            both(&mut copy, part.clone());
        }
        self.path.pop();
        use_plain_keywords(&mut copy);
        copy
    }

    fn follow(&mut self, copy: &mut Value, target: &'a Value, resource: &'a Value) {
        let is_cycle = self.path.iter().any(|outer| std::ptr::eq(*outer, target));
        if !is_cycle && self.nodes < MOST_NODES && self.path.len() < DEEPEST {
            remove(copy, "$ref");
            let mut inner = self.node(target, resource);
            remove(&mut inner, "$id");
            remove(&mut inner, "$schema");
            both(copy, inner);
        } else if let Some(kind) = target.get("type") {
            copy["type"] = kind.clone();
        }
    }
}

fn use_plain_keywords(node: &mut Value) {
    if let Some(constant) = remove(node, "const") {
        node["enum"] = json!([constant]);
    }
    if node.get("anyOf").is_none()
        && let Some(choices) = remove(node, "oneOf")
    {
        node["anyOf"] = choices;
    }
    if has_type(node, "array") && node.get("items").is_none() {
        node["items"] = json!({});
    }
}

/// Adds what `second` asks to `first`. Where only one of two values can stand, the first's does.
pub fn both(first: &mut Value, second: Value) {
    let (Some(keywords), Value::Object(added)) = (first.as_object_mut(), second) else {
        return;
    };
    for (keyword, value) in added {
        let Some(own) = keywords.get_mut(&keyword) else {
            keywords.insert(keyword, value);
            continue;
        };
        match (keyword.as_str(), own, value) {
            ("properties", Value::Object(own), Value::Object(named)) => {
                for (name, property) in named {
                    both(own.entry(name).or_insert_with(|| json!({})), property);
                }
            }
            ("required", Value::Array(own), Value::Array(mut names)) => {
                names.retain(|name| !own.contains(name));
                own.append(&mut names);
            }
            ("enum", Value::Array(own), Value::Array(values)) => {
                own.retain(|value| values.contains(value));
            }
            ("items", own, items) => both(own, items),
            // Two choices cannot share a keyword, and a branch of each is needed.
            ("anyOf", _, choices) => {
                keywords.entry("oneOf").or_insert(choices);
            }
            _ => {}
        }
    }
}
