//! Tool declarations that every provider accepts.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::parameters::Parameters;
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
    let Parameters { schema, branches } = Parameters::of(&tool.parameters);
    let mut description = tool.description.clone();
    if branches.len() > 1 {
        description += "\n\nIt needs one of these sets of arguments:\n- ";
        description += &branches.join("\n- ");
    }
    json!({"name": wire_name(&tool.name), "description": description, parameters_key: schema})
}

/// Declarations as OpenAI and Ollama take them.
pub fn functions(tools: &[ToolSpec]) -> Vec<Value> {
    tools
        .iter()
        .map(|tool| json!({"type": "function", "function": declaration(tool, "parameters")}))
        .collect()
}
