//! Rewrites a JSON Schema with the few keywords that every provider knows.
//!
//! The result may allow more than the original, because the gate validates against the original.
//! It has no references, and a node is either a bare `anyOf` or has none.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::NotNative;
use crate::model::wire::json::{items_of, text_of};

const COPIED: [&str; 7] = [
    "type",
    "description",
    "enum",
    "minimum",
    "maximum",
    "minItems",
    "maxItems",
];
/// Keywords that say nothing about which values are allowed, or whose meaning is carried over.
const CARRIED: &str = "$comment $defs $id $ref $schema additionalProperties allOf anyOf \
    const default definitions examples items properties required schema_version title";
/// Keywords that can call for properties which an object does not list.
const CONDITIONAL: [&str; 5] = [
    "if",
    "dependentSchemas",
    "dependentRequired",
    "dependencies",
    "$dynamicRef",
];
pub const MOST_NODES: usize = 5000;
pub const DEEPEST: usize = 64;

pub struct Simplified {
    pub schema: Value,
    pub left_out: BTreeSet<String>,
    /// Whether an answer may need properties that `schema` does not list.
    pub is_conditional: bool,
}

/// Fails if the schema is too large once its references are written out.
pub fn simplify(original: &Value) -> Result<Simplified, NotNative> {
    let mut simplifier = Simplifier {
        root: original,
        path: Vec::new(),
        nodes: 0,
        left_out: BTreeSet::new(),
    };
    let schema = simplifier.node(original, original)?;
    let is_conditional = CONDITIONAL
        .iter()
        .any(|keyword| simplifier.left_out.contains(*keyword));
    Ok(Simplified {
        schema,
        left_out: simplifier.left_out,
        is_conditional,
    })
}

/// What `reference` names from within `resource`, and the schema that `#` means there.
pub fn look_up<'a>(
    root: &'a Value,
    resource: &'a Value,
    reference: &str,
) -> Option<(&'a Value, &'a Value)> {
    let (id, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    let bundled = ["$defs", "definitions"]
        .iter()
        .filter_map(|key| root[key].as_object())
        .flatten();
    let mut resources = bundled.map(|(_, schema)| schema).chain([root]);
    let resource = if id.is_empty() {
        resource
    } else {
        resources.find(|schema| schema["$id"] == id)?
    };
    let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
    Some((resource.pointer(&pointer)?, resource))
}

struct Simplifier<'a> {
    root: &'a Value,
    /// The nodes that are being rewritten, outermost first.
    path: Vec<&'a Value>,
    nodes: usize,
    left_out: BTreeSet<String>,
}

impl<'a> Simplifier<'a> {
    /// Counts one more node against the limits.
    fn spend(&mut self) -> Result<(), NotNative> {
        self.nodes += 1;
        if self.nodes > MOST_NODES || self.path.len() > DEEPEST {
            return Err(NotNative::TooLarge);
        }
        Ok(())
    }

    /// Rewrites `node`. `resource` is the schema that `#` means here.
    fn node(&mut self, node: &'a Value, resource: &'a Value) -> Result<Value, NotNative> {
        self.spend()?;
        let resource = if node["$id"].is_string() {
            node
        } else {
            resource
        };
        self.path.push(node);
        let mut copy = self.own_keywords(node, resource)?;
        if let Some(reference) = node["$ref"].as_str() {
            let target = self.referenced(reference, resource)?;
            copy = self.both(target, copy)?;
        }
        for part in items_of(&node["allOf"]) {
            let part = self.node(part, resource)?;
            copy = self.both(copy, part)?;
        }
        for choices in [&node["anyOf"], &node["oneOf"]]
            .into_iter()
            .filter_map(Value::as_array)
        {
            let mut copies = Vec::new();
            for choice in choices {
                copies.push(self.node(choice, resource)?);
            }
            copy = self.both(copy, json!({"anyOf": copies}))?;
        }
        self.path.pop();
        Ok(copy)
    }

    fn own_keywords(&mut self, node: &'a Value, resource: &'a Value) -> Result<Value, NotNative> {
        let mut copy = json!({});
        for (keyword, value) in node.as_object().into_iter().flatten() {
            if COPIED.contains(&keyword.as_str()) {
                copy[keyword] = value.clone();
            } else if !CARRIED.split(' ').any(|carried| carried == keyword) {
                self.left_out.insert(keyword.clone());
            }
        }
        if let Some(constant) = node.get("const") {
            copy["enum"] = json!([constant]);
        }
        for (name, property) in node["properties"].as_object().into_iter().flatten() {
            copy["properties"][name] = self.node(property, resource)?;
        }
        if !items_of(&node["required"]).is_empty() {
            copy["required"] = node["required"].clone();
        }
        // A grammar is built from `properties` alone, and would forbid a required key not in it.
        for name in items_of(&node["required"]).iter().map(text_of) {
            if copy["properties"].get(name).is_none() {
                copy["properties"][name] = json!({});
            }
        }
        match &node["additionalProperties"] {
            _ if node.get("patternProperties").is_some() => {
                copy["additionalProperties"] = true.into()
            }
            Value::Null
                if node
                    .get("unevaluatedProperties")
                    .is_some_and(|others| others != false) =>
            {
                copy["additionalProperties"] = true.into();
            }
            Value::Null => {}
            Value::Bool(allowed) => copy["additionalProperties"] = (*allowed).into(),
            others => copy["additionalProperties"] = self.node(others, resource)?,
        }
        if node["items"].is_object() && node.get("prefixItems").is_none() {
            copy["items"] = self.node(&node["items"], resource)?;
        }
        Ok(copy)
    }

    /// Where a reference leads back into itself or cannot be followed, anything is allowed.
    fn referenced(&mut self, reference: &str, resource: &'a Value) -> Result<Value, NotNative> {
        match look_up(self.root, resource, reference) {
            Some((target, resource))
                if !self.path.iter().any(|outer| std::ptr::eq(*outer, target)) =>
            {
                self.node(target, resource)
            }
            _ => {
                self.left_out.insert("$ref".to_owned());
                Ok(json!({"additionalProperties": true}))
            }
        }
    }

    /// One node that allows at least what meets both.
    fn both(&mut self, mut first: Value, second: Value) -> Result<Value, NotNative> {
        let (choices, other) = match (first.get("anyOf"), second.get("anyOf")) {
            (Some(choices), _) => (choices, &second),
            (_, Some(choices)) => (choices, &first),
            (None, None) => {
                for (keyword, value) in second.as_object().into_iter().flatten() {
                    first[keyword] = self.both_values(keyword, first[keyword].take(), value)?;
                }
                return Ok(first);
            }
        };
        let mut merged = Vec::new();
        for choice in items_of(choices) {
            self.spend_on(other)?;
            merged.push(self.both(other.clone(), choice.clone())?);
        }
        Ok(json!({"anyOf": merged}))
    }

    fn both_values(
        &mut self,
        keyword: &str,
        mut first: Value,
        second: &Value,
    ) -> Result<Value, NotNative> {
        match keyword {
            _ if first.is_null() => Ok(second.clone()),
            "items" => self.both(first, second.clone()),
            "required" => {
                let added = items_of(second)
                    .iter()
                    .filter(|name| !items_of(&first).contains(name));
                Ok(items_of(&first).iter().chain(added).cloned().collect())
            }
            "properties" => {
                for (name, property) in second.as_object().into_iter().flatten() {
                    first[name] = self.both_values("items", first[name].take(), property)?;
                }
                Ok(first)
            }
            _ => Ok(second.clone()),
        }
    }

    /// Counts a copy of `node`, since choices within choices multiply.
    fn spend_on(&mut self, node: &Value) -> Result<(), NotNative> {
        match node {
            Value::Object(fields) => {
                self.spend()?;
                for inner in fields.values() {
                    self.spend_on(inner)?;
                }
            }
            Value::Array(items) => {
                for inner in items {
                    self.spend_on(inner)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
