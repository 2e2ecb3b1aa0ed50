//! `map-verdict`: another tool's vocabulary as a verdict.

use serde::Deserialize;
use serde_json::Value;

use super::arguments::Arguments;
use super::verdict::{Decision, Verdict, plain};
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
        (Err(error), Some(field)) => {
            return Err(format!("`{field}` cannot be read from the result: {error}"));
        }
    };
    let (name, value) = match &mapping.field {
        None => ("the result".to_owned(), &result),
        Some(field) => (
            format!("`{field}`"),
            find(&result, field).ok_or_else(|| format!("the result has no `{field}`"))?,
        ),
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
            Value::Object(_) => format!("{name} is an object: name the value in it with `field`"),
            _ => format!(
                "{name} is {}, which none of `pass`, `fail` and `needs_revision` lists",
                shorten(&value.to_string(), 80)
            ),
        });
    };
    if outcome == Outcome::Pass {
        return Ok(Verdict::pass(format!(
            "The tool accepts it: {name} is {value}."
        )));
    }
    let part =
        |field: &Option<String>| find(&result, field.as_ref()?).filter(|part| !part.is_null());
    let explanation = part(&mapping.reasoning_field).map_or_else(
        || format!("Fix what the tool reports: {}", one_line(content)),
        |said| list(said).iter().map(plain).collect::<Vec<_>>().join("; "),
    );
    Ok(Verdict {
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
