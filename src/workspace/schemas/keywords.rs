//! The keywords of JSON Schema, and which of them hold schemas.

use std::collections::HashSet;
use std::sync::LazyLock;

use jsonschema::Draft;
use serde_json::Value;

use crate::text::child_pointer;
use crate::workspace::source::Node;

pub const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

/// The subschemas of these keywords judge the same value as the schema that holds them.
pub const IN_PLACE: [&str; 9] = [
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "dependentSchemas",
    "dependencies",
];

/// These keywords hold numbers that a value is compared with.
pub const COMPARED: [&str; 7] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "const",
    "enum",
];

pub const TYPES: [&str; 7] = [
    "object", "array", "string", "number", "integer", "boolean", "null",
];

/// The keywords of every draft, and the customary `example` and `nullable`.
const ALL: &str = "\
    $schema $id $ref $defs $anchor $comment $vocabulary $dynamicRef $dynamicAnchor $recursiveRef \
    $recursiveAnchor id definitions type enum const multipleOf maximum minimum exclusiveMaximum \
    exclusiveMinimum maxLength minLength pattern format items prefixItems additionalItems \
    unevaluatedItems contains maxContains minContains maxItems minItems uniqueItems properties \
    patternProperties additionalProperties unevaluatedProperties propertyNames maxProperties \
    minProperties required dependencies dependentRequired dependentSchemas allOf anyOf oneOf not \
    if then else title description default examples deprecated readOnly writeOnly \
    contentEncoding contentMediaType contentSchema example nullable";

pub fn all() -> impl Iterator<Item = &'static str> {
    ALL.split(' ')
}

pub fn is_keyword(key: &str) -> bool {
    static KEYWORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| all().collect());
    KEYWORDS.contains(key)
}

pub fn id_keyword(draft: Draft) -> &'static str {
    if draft == Draft::Draft4 { "id" } else { "$id" }
}

/// The value of a keyword, if it is text.
pub fn text_of<'a>(schema: Node<'a>, keyword: &str) -> Option<&'a str> {
    schema.child(keyword)?.as_str()
}

/// How many subschemas the value of a keyword holds.
enum Holds {
    Nothing,
    One,
    Several,
}

fn holds(keyword: &str, value: &Value) -> Holds {
    match keyword {
        "items" if value.is_array() => Holds::Several,
        "allOf" | "anyOf" | "oneOf" | "prefixItems" | "properties" | "patternProperties"
        | "$defs" | "definitions" | "dependentSchemas" | "dependencies" => Holds::Several,
        "items"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "not"
        | "if"
        | "then"
        | "else"
        | "contentSchema" => Holds::One,
        _ => Holds::Nothing,
    }
}

/// The schemas directly inside `schema`, each with its keyword and its pointer below `pointer`.
pub fn subschemas<'a>(schema: Node<'a>, pointer: &str) -> Vec<(&'a str, String, Node<'a>)> {
    let mut found = Vec::new();
    for (keyword, node) in schema.members() {
        let here = || child_pointer(pointer, keyword);
        match holds(keyword, node.value) {
            Holds::Nothing => {}
            Holds::One => found.push((keyword, here(), node)),
            Holds::Several => {
                let here = here();
                found.extend(
                    node.members()
                        .map(|(key, inner)| (keyword, child_pointer(&here, key), inner)),
                );
                found.extend(
                    node.elements()
                        .enumerate()
                        .map(|(i, inner)| (keyword, format!("{here}/{i}"), inner)),
                );
            }
        }
    }
    found
}
