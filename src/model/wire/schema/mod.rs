//! The copy of a schema that each family accepts for native structured output.
//!
//! `simplify` rewrites the schema with the keywords that all families know, and this file fits that
//! to one family. A copy always allows the answers that the original asks for. Where none can, none
//! is sent. A tool's parameters lose no keyword, and are only `written_out`.

mod simplify;
mod written_out;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use simplify::{Simplified, simplify};
pub use written_out::{both, written_out};

use super::Family;
use super::json::{items_of, remove};

const BOUNDS: [&str; 4] = ["minimum", "maximum", "minItems", "maxItems"];

pub struct NativeSchema {
    pub schema: Value,
    /// Every object lists all that it may hold.
    is_closed: bool,
    left_out: BTreeSet<String>,
}

impl NativeSchema {
    /// The copy as both of OpenAI's formats wrap it.
    pub fn named(self) -> Value {
        json!({"name": "answer", "strict": self.is_closed, "schema": self.schema})
    }

    pub fn description(&self) -> String {
        let copy = if self.is_closed {
            "a strict copy"
        } else {
            "a copy"
        };
        if self.left_out.is_empty() {
            return copy.to_owned();
        }
        let keywords: Vec<_> = self
            .left_out
            .iter()
            .map(|keyword| format!("`{keyword}`"))
            .collect();
        format!("{copy} without {}", keywords.join(", "))
    }
}

/// Why a schema can only be stated in the prompt. The message follows "because".
#[derive(Debug, thiserror::Error)]
pub enum NotNative {
    #[error("the provider has `capabilities.structured_output: false`")]
    Unsupported,
    #[error("an option takes its place")]
    Overridden,
    #[error("it is too large")]
    TooLarge,
    #[error("it does not name a type")]
    Untyped,
    #[error("this family needs an object at the root")]
    RootIsNotObject,
    #[error("this family cannot express open or recursive values")]
    Open,
}

pub fn native(original: &Value, family: Family) -> Result<NativeSchema, NotNative> {
    let Simplified {
        mut schema,
        mut left_out,
        is_conditional,
    } = simplify(original)?;
    let mut can_close = true;
    let mut requires_all = true;
    each_node(&mut schema, &mut |node| {
        make_explicit(node, is_conditional);
        can_close &= is_closable(node);
        requires_all &= node["properties"].as_object().map_or(0, |all| all.len())
            == items_of(&node["required"]).len();
    });
    if !is_typed(&schema) {
        return Err(NotNative::Untyped);
    }
    let is_closed = match family {
        Family::OpenAi | Family::Responses if schema["type"] != "object" => {
            return Err(NotNative::RootIsNotObject);
        }
        Family::OpenAi | Family::Responses => can_close && requires_all,
        Family::Anthropic if !can_close => {
            return Err(NotNative::Open);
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
            if remove(node, keyword).is_some() {
                left_out.insert(keyword.to_owned());
            }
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
            let mut refused = BOUNDS.to_vec();
            if node["minItems"].as_u64().is_none_or(|least| least <= 1) {
                refused.retain(|bound| *bound != "minItems");
            }
            // Anthropic checks each choice against a list of types as if that were one type.
            if !choices.is_empty() && node["type"].is_array() {
                refused.push("type");
            }
            refused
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

fn is_typed(node: &Value) -> bool {
    ["type", "anyOf", "enum"]
        .iter()
        .any(|keyword| node.get(keyword).is_some())
}

fn is_closable(node: &Value) -> bool {
    let has_simple_choices = items_of(&node["enum"])
        .iter()
        .all(|choice| !choice.is_object() && !choice.is_array());
    is_typed(node)
        && has_simple_choices
        && node
            .get("additionalProperties")
            .is_none_or(|others| others == false)
}

pub fn has_type(node: &Value, name: &str) -> bool {
    node["type"] == name || items_of(&node["type"]).iter().any(|one| one == name)
}

fn each_node(node: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    visit(node);
    for (keyword, inner) in node.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(named)) => {
                for inner in named.values_mut() {
                    each_node(inner, visit);
                }
            }
            ("anyOf", Value::Array(choices)) => {
                for inner in choices {
                    each_node(inner, visit);
                }
            }
            ("items" | "additionalProperties", inner @ Value::Object(_)) => each_node(inner, visit),
            _ => {}
        }
    }
}
