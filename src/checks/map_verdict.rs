//! `map-verdict`: another tool's vocabulary as a verdict.

use serde::Deserialize;
use serde_json::Value;

use super::arguments::Arguments;
use super::error::CheckError;
use super::verdict::{Decision, ToolVerdict, plain};
use crate::gate::{Outcome, json};
use crate::text::{one_line, shorten};

const QUOTED_CHARACTERS: usize = 2000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Mapping {
    field: Option<String>,
    pass: Value,
    fail: Value,
    #[serde(alias = "needs-revision")]
    needs_revision: Value,
    reasoning_field: Option<String>,
    items_field: Option<String>,
}

pub(super) fn check(arguments: Arguments) -> Decision {
    let mapping: Mapping = arguments.settings()?;
    let content = arguments.content()?.trim();
    let result = match (json::parse(content), &mapping.field) {
        (Ok(result), _) => result,
        (Err(_), None) => content.into(),
        (Err(cause), Some(field)) => {
            let field = field.clone();
            return Err(CheckError::ResultIsNotJson { field, cause });
        }
    };
    let (name, value) = match &mapping.field {
        None => ("the result".to_owned(), &result),
        Some(field) => match find(&result, field) {
            Some(value) => (format!("`{field}`"), value),
            None => {
                return Err(CheckError::NoSuchField {
                    field: field.clone(),
                });
            }
        },
    };
    let meanings = [
        (Outcome::Fail, &mapping.fail),
        (Outcome::NeedsRevision, &mapping.needs_revision),
        (Outcome::Pass, &mapping.pass),
    ];
    let Some((outcome, _)) = meanings
        .into_iter()
        .find(|(_, values)| list(values).contains(value))
    else {
        return Err(match value {
            Value::Object(_) => CheckError::ValueIsObject { name },
            _ => CheckError::UnlistedValue {
                name,
                json: value.to_string(),
            },
        });
    };
    if outcome == Outcome::Pass {
        return Ok(ToolVerdict::pass(format!(
            "The tool accepts it: {name} is {value}."
        )));
    }
    let part =
        |field: &Option<String>| find(&result, field.as_ref()?).filter(|part| !part.is_null());
    let explanation = part(&mapping.reasoning_field).map_or_else(
        || format!("Fix what the tool reports: {}", one_line(content)),
        |said| list(said).iter().map(plain).collect::<Vec<_>>().join("; "),
    );
    Ok(ToolVerdict {
        unsourced: None,
        outcome,
        reasoning: shorten(&explanation, QUOTED_CHARACTERS).into_owned(),
        items: part(&mapping.items_field)
            .map_or(&[][..], list)
            .iter()
            .map(plain)
            .collect(),
    })
}

fn find<'a>(result: &'a Value, field: &str) -> Option<&'a Value> {
    if field.starts_with('/') {
        result.pointer(field)
    } else {
        result.get(field)
    }
}

/// A lone value stands for a list of one.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(values) => values,
        lone => std::slice::from_ref(lone),
    }
}
