//! Words a value or a key that does not fit its table.

use serde_json::Value;

use super::types::{Field, ValueType};
use super::{key, tables};
use crate::suggest::{did_you_mean, listed, nearest};
use crate::text::shorten;
use crate::workspace::Diagnostic;
use crate::workspace::source::Node;

/// The name of the outermost mapping.
pub const WHOLE_FILE: &str = "the file";

/// What a message calls `node`, which is the value of the key `name` or an entry of that list.
pub fn subject(node: Node<'_>, name: &str) -> String {
    match node.marks.key {
        Some(_) => format!("`{name}`"),
        None if node.pointer().is_empty() => name.to_owned(),
        None => format!("this entry of `{name}`"),
    }
}

/// The help for a key that is not among `fields`, which are those of `block`.
pub fn where_it_belongs(key: &str, fields: &[Field], block: &str) -> String {
    if let Some(help) = usual_slip(key, block) {
        return help;
    }
    let holds_key = |field: &&Field| match field.value_type.enforced() {
        ValueType::Closed(inner) | ValueType::Open(inner) => {
            inner.iter().any(|inner| inner.name == key)
        }
        _ => false,
    };
    if let Some(parent) = fields.iter().find(holds_key) {
        return format!("it belongs under `{}`", parent.name);
    }
    let names: Vec<&str> = fields.iter().map(|field| field.name).collect();
    if let Some((before, _)) = key.split_once(':')
        && names.contains(&before)
    {
        return "put a space after the colon".into();
    }
    let otherwise = if block == key!(AGENT.model).name() {
        "a field of the provider's own goes under `options`".to_owned()
    } else {
        format!(
            "check its indentation; the keys here are {}",
            names.join(", ")
        )
    };
    did_you_mean(key, names, &otherwise)
}

/// The help for a key that other tools have, or that is an agent's and was indented too far.
fn usual_slip(key: &str, block: &str) -> Option<String> {
    let help = match (block, key) {
        ("model", "model" | "model_name" | "id") => "write `name`",
        ("model", "base_url" | "api_base" | "api_key" | "api_key_env" | "headers") => {
            "say how to reach a server in a file in providers/, and name that as `provider`"
        }
        ("model" | "prompt", _) if tables::AGENT.declares(&[key]) => {
            return Some(format!("indent it as far as `{block}`"));
        }
        ("prompt", _) if key.ends_with("file") || key.ends_with("path") => "write `file`",
        (_, "defaults" | "defaultTest") => {
            "write these settings wherever they apply; a YAML anchor can share them"
        }
        (WHOLE_FILE, "expect") => "indent it as far as its case's `input`",
        _ => return None,
    };
    Some(help.to_owned())
}

pub fn wanted(expected: ValueType) -> String {
    match expected {
        ValueType::Any => "a value".into(),
        ValueType::Text | ValueType::Id | ValueType::Version | ValueType::Description => {
            "text".into()
        }
        ValueType::Flag => "`true` or `false`".into(),
        ValueType::Whole(least) => format!("a whole number from {least}"),
        ValueType::Number(least, most) if most.is_finite() => {
            format!("a number from {least} to {most}")
        }
        ValueType::Number(least, _) => format!("a number from {least}"),
        ValueType::OneOf(words) => listed(words.iter().copied(), "or"),
        ValueType::List(_) => "a list".into(),
        ValueType::Map(_) | ValueType::Closed(_) | ValueType::Open(_) | ValueType::Tagged(..) => {
            "a mapping".into()
        }
        ValueType::Either(options) => wanted(options[0]),
        ValueType::NotSwarmKit(inner, _)
        | ValueType::Lenient(inner, _)
        | ValueType::Ruled(inner, _)
        | ValueType::Unrun(inner, _) => wanted(*inner),
    }
}

pub fn mismatch(node: Node<'_>, expected: ValueType, name: &str) -> Diagnostic {
    let found = match node.value {
        Value::Null => "empty".into(),
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a mapping".into(),
        Value::String(text) if text.len() > 200 => "text".into(),
        Value::String(text) if node.marks.untyped => format!("`{text}`"),
        other => format!("`{}`", shorten(&other.to_string(), 220)),
    };
    let code = if matches!(expected, ValueType::OneOf(_)) {
        "schema.enum-mismatch"
    } else {
        "schema.type-mismatch"
    };
    let error = node.error(
        code,
        format!(
            "{} must be {}, not {found}",
            subject(node, name),
            wanted(expected)
        ),
    );
    let help = match (expected, node.value) {
        _ if let Some(name) = &node.marks.unresolved => {
            format!("set `{name}`, or write `${{{name}:-default}}`")
        }
        (ValueType::OneOf(words), Value::String(word))
            if let Some(meant) = nearest(word, words.iter().copied()) =>
        {
            format!("did you mean `{meant}`?")
        }
        (ValueType::Flag | ValueType::Whole(_) | ValueType::Number(..), Value::String(_))
            if !node.marks.untyped =>
        {
            "write it without quotes".into()
        }
        (ValueType::List(_), _) => "start each entry with `- `, or write `[a, b]`".into(),
        (ValueType::Text, Value::Null) => {
            "quote text that starts with `#`, or remove the key".into()
        }
        (ValueType::Text, Value::Object(_)) => {
            "quote text that contains `: ` or starts with `{`".into()
        }
        (ValueType::Closed(fields) | ValueType::Open(fields), _) => {
            format!(
                "its keys are {}",
                listed(fields.iter().map(|field| field.name), "and")
            )
        }
        _ => format!("write {}", wanted(expected)),
    };
    error.help(help)
}
