//! A tool's parameters as one plain object, and arguments read by the types that it declares.

use serde_json::{Value, json};

use super::json::{Object, items_of, remove, text_of};
use super::schema::{both, has_type, written_out};

/// Parameters that every provider takes: an object with no choice at its root.
pub struct Parameters {
    pub schema: Value,
    /// For each branch of a choice that was at the root, the arguments that it requires.
    pub branches: Vec<String>,
}

impl Parameters {
    pub fn of(declared: &Value) -> Self {
        let mut schema = written_out(declared);
        if !schema.is_object() {
            schema = json!({});
        }
        let branches = merge_branches(&mut schema);
        schema["type"] = "object".into();
        if !schema["properties"].is_object() {
            schema["properties"] = json!({});
        }
        for keyword in ["$schema", "not", "enum"] {
            remove(&mut schema, keyword);
        }
        Self { schema, branches }
    }
}

/// Replaces the choices of `schema` with the properties of all their branches, and words what each
/// branch requires.
fn merge_branches(schema: &mut Value) -> Vec<String> {
    let mut wordings = Vec::new();
    for keyword in ["anyOf", "oneOf"] {
        let Some(Value::Array(mut branches)) = remove(schema, keyword) else {
            continue;
        };
        branches.retain(|branch| branch.get("type").is_none() || has_type(branch, "object"));
        let mut properties = Object::new();
        for branch in &mut branches {
            match merge_branches(branch) {
                inner if inner.is_empty() => wordings.extend(wording(branch)),
                inner => wordings.extend(inner),
            }
            for (name, property) in branch["properties"].as_object().into_iter().flatten() {
                let merged = properties.entry(name).or_insert_with(|| property.clone());
                *merged = either(merged.take(), property);
            }
        }
        // A branch that is silent on a property of the root allows all that the root does.
        properties.retain(|name, _| {
            let is_in = |holder: &Value| holder["properties"].get(name).is_some();
            !is_in(schema) || branches.iter().all(is_in)
        });
        let mut merged = json!({"properties": properties});
        let first_required = branches.first().map(|first| items_of(&first["required"]));
        let mut required = first_required.unwrap_or_default().to_vec();
        required.retain(|name| {
            branches
                .iter()
                .all(|branch| items_of(&branch["required"]).contains(name))
        });
        if !required.is_empty() {
            merged["required"] = required.into();
        }
        both(schema, merged);
    }
    wordings
}

/// The arguments that `branch` requires, with the value of any that has only one.
fn wording(branch: &Value) -> Option<String> {
    let word = |name: &Value| {
        let name = text_of(name);
        match items_of(&branch["properties"][name]["enum"]) {
            [only] => format!("{name} = {only}"),
            _ => name.to_owned(),
        }
    };
    let words: Vec<_> = items_of(&branch["required"]).iter().map(word).collect();
    (!words.is_empty()).then(|| words.join(", "))
}

/// A schema that allows what either does.
fn either(mut first: Value, second: &Value) -> Value {
    if first == *second || items_of(&first["anyOf"]).contains(second) {
        return first;
    }
    let is_same_type = first["type"] == second["type"];
    let is_bare = first.as_object().is_some_and(|fields| fields.len() == 1);
    if let Some(Value::Array(values)) = first.get_mut("enum")
        && let Some(others) = second["enum"].as_array()
        && is_same_type
    {
        for other in others {
            if !values.contains(other) {
                values.push(other.clone());
            }
        }
    } else if let Some(Value::Array(choices)) = first.get_mut("anyOf")
        && is_bare
    {
        choices.push(second.clone());
    } else {
        return json!({"anyOf": [first, second]});
    }
    first
}

/// Decodes each list or object in `arguments` that the model wrote as a string of JSON.
pub fn decode(arguments: &mut String, declared: &Value) {
    if let Ok(mut value) = serde_json::from_str(arguments)
        && decode_value(&mut value, &[&Parameters::of(declared).schema])
    {
        *arguments = value.to_string();
    }
}

/// `schemas` are those that `value` may meet. Says whether anything changed.
fn decode_value(value: &mut Value, schemas: &[&Value]) -> bool {
    let mut leaves = Vec::new();
    let mut open = schemas.to_vec();
    while let Some(schema) = open.pop() {
        match schema["anyOf"].as_array() {
            Some(choices) if schema.get("type").is_none() => open.extend(choices),
            _ => leaves.push(schema),
        }
    }
    let declares = |name| leaves.iter().any(|leaf| has_type(leaf, name));
    let may_be_text = declares("string") || leaves.iter().any(|leaf| leaf.get("type").is_none());
    let mut is_changed = false;
    if !may_be_text
        && let Some(Ok(inner)) = value.as_str().map(serde_json::from_str::<Value>)
        && ((inner.is_array() && declares("array")) || (inner.is_object() && declares("object")))
    {
        *value = inner;
        is_changed = true;
    }
    let inside = |pick: &dyn for<'v> Fn(&'v Value) -> Option<&'v Value>| -> Vec<&Value> {
        leaves.iter().filter_map(|leaf| pick(leaf)).collect()
    };
    match value {
        Value::Array(items) => {
            let schemas = inside(&|leaf| leaf.get("items"));
            for item in items {
                is_changed |= decode_value(item, &schemas);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let schemas = inside(&|leaf| {
                    let named = leaf["properties"].get(name);
                    named.or_else(|| leaf.get("additionalProperties"))
                });
                is_changed |= decode_value(field, &schemas);
            }
        }
        _ => {}
    }
    is_changed
}
