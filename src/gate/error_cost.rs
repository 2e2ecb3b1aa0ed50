//! Whether a value's errors can be listed at a reasonable cost.
//!
//! Deciding validity is quick, but listing errors follows every branch of every `anyOf`. In a
//! recursive schema that doubles with each level of the value, so a reply of 500 bytes could take
//! gigabytes.

use serde_json::Value;

const BASE_STEPS: usize = 100_000;
const STEPS_PER_VALUE: usize = 8;
/// A value this shallow is cheap under any schema that people write.
const SAFE_DEPTH: usize = 5;

pub(super) fn can_list_errors(document: &Value, value: &Value) -> bool {
    let mut steps = BASE_STEPS + STEPS_PER_VALUE * size(value);
    let mut pending = vec![(document, value)];
    while let Some((schema, value)) = pending.pop() {
        for (keyword, argument) in schema.as_object().into_iter().flatten() {
            let before = pending.len();
            if matches!(keyword.as_str(), "$ref" | "$dynamicRef" | "$recursiveRef") {
                match referenced(document, argument) {
                    Some(target) => pending.push((target, value)),
                    // The cost behind a reference that cannot be followed is unknown.
                    None if depth(value) > SAFE_DEPTH => return false,
                    None => {}
                }
            } else {
                add_subschemas(keyword, argument, value, &mut pending);
            }
            let Some(left) = steps.checked_sub(pending.len() - before) else {
                return false;
            };
            steps = left;
        }
    }
    true
}

/// The schema in `document` that `reference` names, by pointer, anchor or id.
fn referenced<'a>(document: &'a Value, reference: &Value) -> Option<&'a Value> {
    let name = reference
        .as_str()
        .unwrap_or_default()
        .trim_start_matches('#');
    let is_named = |schema: &&Value| {
        ["$anchor", "$dynamicAnchor", "$id"]
            .iter()
            .any(|key| schema[*key] == name)
    };
    let definitions = ["$defs", "definitions"]
        .into_iter()
        .flat_map(|key| children(&document[key]));
    document
        .pointer(name)
        .or_else(|| definitions.chain([document]).find(is_named))
}

/// Adds each subschema that a keyword may apply, with the value that it applies to.
fn add_subschemas<'a>(
    keyword: &str,
    argument: &'a Value,
    value: &'a Value,
    pending: &mut Vec<(&'a Value, &'a Value)>,
) {
    match keyword {
        "allOf" | "anyOf" | "oneOf" | "dependentSchemas" | "dependencies" => {
            pending.extend(children(argument).map(|branch| (branch, value)))
        }
        "not" | "if" | "then" | "else" => pending.push((argument, value)),
        "properties" => {
            let named = argument.as_object().into_iter().flatten();
            pending.extend(named.filter_map(|(name, schema)| Some((schema, value.get(name)?))));
        }
        "prefixItems" | "items" if argument.is_array() => {
            pending.extend(children(argument).zip(children(value)))
        }
        "patternProperties" => pending.extend(
            children(argument).flat_map(|schema| children(value).map(move |child| (schema, child))),
        ),
        "items"
        | "additionalItems"
        | "contains"
        | "additionalProperties"
        | "unevaluatedItems"
        | "unevaluatedProperties"
            if argument.is_object() =>
        {
            pending.extend(children(value).map(|child| (argument, child)));
        }
        _ => {}
    }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(
        value
            .as_object()
            .into_iter()
            .flat_map(|object| object.values()),
    )
}

fn size(value: &Value) -> usize {
    1 + children(value).map(size).sum::<usize>()
}

fn depth(value: &Value) -> usize {
    children(value)
        .map(|child| 1 + depth(child))
        .max()
        .unwrap_or(0)
}
