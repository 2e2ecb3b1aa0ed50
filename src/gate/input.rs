//! The gate at the entry: does a run's input meet `input_schema`?

use serde_json::Value;

use super::shape::syntax_error;
use super::violation::violations;
use super::{Schema, ShapeError, json};

/// Every way in which `input` fails `schema`; none if it is admitted.
pub fn check_input(schema: &Schema, input: &str) -> Vec<ShapeError> {
    let types = declared_types(schema.document());
    let takes_text = types.contains(&"string");
    match json::parse(input) {
        Ok(value) if !takes_text || has_allowed_type_besides_string(&types, &value) => {
            violations(schema, &value, input, input)
        }
        Err(error) if !takes_text => {
            let wanted = match types.as_slice() {
                ["array"] => "a JSON array",
                [] | ["object"] => "a JSON object",
                _ => "JSON",
            };
            let mut refusal = syntax_error(&error, input, input);
            let cause = if input.trim_start().starts_with(['{', '[']) {
                format!(" ({})", refusal.message)
            } else {
                String::new()
            };
            refusal.message = format!("input must be {wanted} matching input_schema{cause}");
            vec![refusal]
        }
        _ => violations(schema, &Value::from(input), input, input),
    }
}

/// The types that a schema allows at its root, which may be a reference.
fn declared_types(document: &Value) -> Vec<&str> {
    let referred =
        |schema: &&Value| document.pointer(schema.get("$ref")?.as_str()?.strip_prefix('#')?);
    let declared = std::iter::successors(Some(document), referred)
        .take(16)
        .find_map(|schema| schema.get("type"));
    match declared {
        Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
        name => name.and_then(Value::as_str).into_iter().collect(),
    }
}

fn has_allowed_type_besides_string(types: &[&str], value: &Value) -> bool {
    let allows = |name| types.contains(&name);
    match value {
        Value::String(_) => false,
        Value::Null => allows("null"),
        Value::Bool(_) => allows("boolean"),
        Value::Array(_) => allows("array"),
        Value::Object(_) => allows("object"),
        Value::Number(number) => {
            allows("number")
                || (allows("integer")
                    && number.as_f64().is_some_and(|number| number.fract() == 0.0))
        }
    }
}
