//! The copy of a schema that each family accepts for native structured output.
//!
//! A copy always allows the answers that the original asks for. Where none can, none is sent.

mod simplify;

use std::collections::BTreeSet;

use serde_json::Value;
use simplify::{Simplified, simplify};

use super::{Family, items_of, remove};

const BOUNDS: [&str; 4] = ["minimum", "maximum", "minItems", "maxItems"];

pub struct NativeSchema {
    pub schema: Value,
    /// Every object lists all that it may hold.
    pub is_closed: bool,
    left_out: BTreeSet<String>,
}

impl NativeSchema {
    pub fn description(&self) -> String {
        let copy = if self.is_closed {
            "a strict copy"
        } else {
            "a copy"
        };
        match self
            .left_out
            .iter()
            .map(|keyword| format!("`{keyword}`"))
            .collect::<Vec<_>>()
            .join(", ")
        {
            keywords if keywords.is_empty() => copy.to_owned(),
            keywords => format!("{copy} without {keywords}"),
        }
    }
}

/// The error says why no copy can be sent.
pub fn native(original: &Value, family: Family) -> Result<NativeSchema, &'static str> {
    let Simplified {
        mut schema,
        mut left_out,
        is_conditional,
    } = simplify(original).ok_or("it is too large")?;
    let (mut can_close, mut requires_all) = (true, true);
    each_node(&mut schema, &mut |node| {
        make_explicit(node, is_conditional);
        can_close &= is_closable(node);
        requires_all &= node["properties"].as_object().map_or(0, |all| all.len())
            == items_of(&node["required"]).len();
    });
    let is_closed = match family {
        _ if schema
            .get("type")
            .or(schema.get("anyOf"))
            .or(schema.get("enum"))
            .is_none() =>
        {
            return Err("it does not name a type");
        }
        Family::OpenAi if schema["type"] != "object" => {
            return Err("this family needs an object at the root");
        }
        Family::OpenAi => can_close && requires_all,
        Family::Anthropic if !can_close => {
            return Err("this family cannot express open or recursive values");
        }
        Family::Anthropic => true,
        Family::Google | Family::Ollama => false,
    };
    each_node(&mut schema, &mut |node| {
        if is_closed && has_type(node, "object") {
            node["properties"] = node["properties"]
                .as_object()
                .cloned()
                .unwrap_or_default()
                .into();
            node["required"] = items_of(&node["required"]).into();
            node["additionalProperties"] = false.into();
        }
        for keyword in refused_keywords(node, family) {
            left_out.extend(remove(node, keyword).map(|_| keyword.to_owned()));
        }
    });
    Ok(NativeSchema {
        schema,
        is_closed,
        left_out,
    })
}

fn refused_keywords(node: &Value, family: Family) -> Vec<&'static str> {
    let choices = items_of(&node["enum"]);
    match family {
        Family::Anthropic => {
            let bounds = BOUNDS
                .into_iter()
                .filter(|bound| *bound != "minItems" || node["minItems"].as_u64() > Some(1));
            // It checks each choice against a list of types as if that were one type.
            bounds
                .chain((!choices.is_empty() && node["type"].is_array()).then_some("type"))
                .collect()
        }
        Family::Google
            if choices
                .iter()
                .any(|choice| !choice.is_string() && !choice.is_number()) =>
        {
            vec!["enum"]
        }
        _ => Vec::new(),
    }
}

/// Spells out what JSON Schema leaves implied, because providers assume otherwise.
fn make_explicit(node: &mut Value, is_conditional: bool) {
    let choices = items_of(&node["enum"]);
    let signs = [
        ("object", node.get("properties").is_some()),
        ("array", node.get("items").is_some()),
        (
            "string",
            !choices.is_empty() && choices.iter().all(Value::is_string),
        ),
    ];
    if node.get("type").is_none()
        && let Some((implied, _)) = signs.into_iter().find(|(_, is_shown)| *is_shown)
    {
        node["type"] = implied.into();
    }
    if !has_type(node, "object") {
        for keyword in ["properties", "required", "additionalProperties"] {
            remove(node, keyword);
        }
    } else if node.get("additionalProperties").is_none()
        && (is_conditional || node.get("properties").is_none())
    {
        node["additionalProperties"] = true.into();
    }
    if has_type(node, "array") && node.get("items").is_none() {
        node["items"] = Value::Object(Default::default());
    }
}

fn is_closable(node: &Value) -> bool {
    let is_typed = node
        .get("type")
        .or(node.get("anyOf"))
        .or(node.get("enum"))
        .is_some();
    let has_simple_choices = items_of(&node["enum"])
        .iter()
        .all(|choice| !choice.is_object() && !choice.is_array());
    is_typed
        && has_simple_choices
        && node
            .get("additionalProperties")
            .is_none_or(|others| others == false)
}

fn has_type(node: &Value, name: &str) -> bool {
    node["type"] == name || items_of(&node["type"]).iter().any(|one| one == name)
}

fn each_node(node: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    visit(node);
    for (keyword, inner) in node.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(named)) => {
                named.values_mut().for_each(|inner| each_node(inner, visit))
            }
            ("anyOf", Value::Array(choices)) => {
                choices.iter_mut().for_each(|inner| each_node(inner, visit))
            }
            ("items" | "additionalProperties", inner @ Value::Object(_)) => each_node(inner, visit),
            _ => {}
        }
    }
}
