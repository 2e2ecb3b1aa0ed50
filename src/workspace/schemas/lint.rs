//! What is wrong with a schema, in words that say how to mend it.

use jsonschema::{Draft, ValidationError};

use super::graph::SchemaPart;
use super::keywords::{self, TYPES, text_of};
use super::{CODE, patterns};
use crate::gate::{is_about_pattern, is_rounded, known_formats};
use crate::suggest::{did_you_mean, is_near_miss};
use crate::text::shorten;
use crate::workspace::findings::Findings;
use crate::workspace::source::Node;
use crate::workspace::{Diagnostic, Severity};

/// Shorter names are often one edit apart by chance.
const SHORTEST_SURE_MISS: usize = 5;
const MOST_COMPARED: usize = 1000;
/// These formats of OpenAPI and Pydantic say how a value is stored or shown, not what it may be.
const STORAGE_FORMATS: [&str; 9] = [
    "int32", "int64", "float", "double", "byte", "binary", "password", "path", "enum",
];

fn is_long(name: &str) -> bool {
    name.chars().count() >= SHORTEST_SURE_MISS
}

pub fn misspelt_keywords(schema: Node<'_>, findings: &mut Findings) {
    for (key, node) in schema.members() {
        // A mapping under `schema` belongs to a wrapper, and is no slip for `$schema`.
        let is_wrapped = key == "schema" && node.value.is_object();
        if key.len() <= 2 || keywords::is_keyword(key) || is_wrapped {
            continue;
        }
        // YAML reads `{type:integer}` as one key with no value.
        let run_on = match key.split_once(':') {
            Some((before, _)) if node.value.is_null() => Some(before),
            _ => None,
        };
        let joined = key.replace(['_', '-', ' '], "");
        let is_meant = |keyword: &&str| {
            is_near_miss(key, keyword)
                || joined.eq_ignore_ascii_case(keyword)
                || run_on == Some(keyword)
        };
        let Some(meant) = keywords::all().find(is_meant) else {
            continue;
        };
        let message = format!("`{key}` is not a JSON Schema keyword, so it checks nothing");
        let help = match run_on {
            Some(_) => "put a space after the colon".to_owned(),
            None => format!("did you mean `{meant}`?"),
        };
        let severity = if is_long(key) {
            Severity::Error
        } else {
            Severity::Warning
        };
        findings.push(
            node.key()
                .error(CODE, message)
                .help(help)
                .lowered_to(severity),
        );
    }
}

/// Reports a `required` name that is one edit from a property. `peers` are `schema` and the
/// enclosing schemas that judge the same value.
pub fn misspelt_required(schema: Node<'_>, peers: &[Node<'_>], findings: &mut Findings) {
    let sources = || {
        peers.iter().flat_map(|peer| {
            let parts = peer.child("allOf").into_iter().flat_map(Node::elements);
            std::iter::once(*peer).chain(parts)
        })
    };
    let is_property =
        |name: &str| sources().any(|source| source.value["properties"].get(name).is_some());
    let is_required = |name: &str| {
        sources()
            .flat_map(required_names)
            .any(|(required, _)| required == name)
    };
    let unlisted = required_names(schema).filter(|(name, _)| is_long(name) && !is_property(name));
    for (name, node) in unlisted.take(MOST_COMPARED) {
        let meant = sources()
            .filter_map(|source| source.child("properties"))
            .flat_map(Node::members)
            .take(MOST_COMPARED)
            .find(|(other, _)| is_near_miss(name, other) && !is_required(other));
        if let Some((meant, _)) = meant {
            let message = format!("`required` names `{name}`, which is not a property");
            let help = format!("did you mean `{meant}`?");
            findings.push(node.error(CODE, message).help(help));
        }
    }
}

fn required_names(schema: Node<'_>) -> impl Iterator<Item = (&str, Node<'_>)> {
    schema.child("required").into_iter().flat_map(Node::texts)
}

/// Reports numbers that would be rounded, since replies would not be held to the rule as written.
pub fn rounded_numbers(schema: Node<'_>, findings: &mut Findings) {
    let compared = schema
        .members()
        .filter(|(key, _)| keywords::COMPARED.contains(key));
    for node in compared.flat_map(|(_, node)| node.descendants()) {
        if node.value.is_f64() && is_rounded(node.spelling()) {
            let message = "this number has too many digits to be compared exactly";
            let help = format!("the nearest that can be is {}", node.value);
            findings.push(node.error(CODE, message).help(help));
        }
    }
}

/// Reports a `format` that nothing asserts, a `nullable` that is no flag, and each pattern that
/// cannot mean here what it was written to mean.
pub fn foreign_values(schema: Node<'_>, findings: &mut Findings) {
    if let Some(format) = text_of(schema, "format")
        && !STORAGE_FORMATS.contains(&format)
        && !known_formats().contains(&format)
    {
        let message = format!("the format `{format}` is not known, so it checks nothing");
        let help = did_you_mean(format, known_formats().iter().copied(), "use a `pattern`");
        findings.push(schema.nearest("/format").warning(CODE, message).help(help));
    }
    if let Some(at) = schema.child("nullable")
        && !at.value.is_boolean()
    {
        findings.push(
            at.error(CODE, "`nullable` must be a flag")
                .help("write `true` or `false`"),
        );
    }
    let value = schema
        .child("pattern")
        .and_then(|at| Some((at.as_str()?, at)));
    let keys = schema
        .child("patternProperties")
        .into_iter()
        .flat_map(Node::members);
    for (pattern, at) in value.into_iter().chain(keys) {
        if let Err(fault) = patterns::translated(pattern) {
            findings.push(at.error(CODE, fault.to_string()).help(fault.help()));
        }
    }
}

/// Every way in which a part breaks its draft's meta-schema.
pub fn invalidities(part: &SchemaPart) -> Vec<Diagnostic> {
    let top = part.top();
    let meta = match part.draft {
        Draft::Draft4 => jsonschema::draft4::meta::validator(),
        Draft::Draft6 => jsonschema::draft6::meta::validator(),
        Draft::Draft7 => jsonschema::draft7::meta::validator(),
        Draft::Draft201909 => jsonschema::draft201909::meta::validator(),
        _ => jsonschema::draft202012::meta::validator(),
    };
    let mut found: Vec<_> = meta
        .iter_errors(top.value)
        // Patterns are judged once they are translated.
        .filter(|error| !is_about_pattern(error))
        .take(MOST_COMPARED)
        .map(|error| worded(top, &error))
        .collect();
    found.dedup_by(|a, b| a.pointer == b.pointer);
    found
}

fn worded(top: Node<'_>, error: &ValidationError<'_>) -> Diagnostic {
    let pointer = error.instance_path().as_str();
    let node = top.nearest(pointer);
    let invalid = |reason: &str| {
        node.error(
            CODE,
            format!("invalid JSON Schema: {}", shorten(reason, 200)),
        )
    };
    let mut keys = pointer.rsplit('/');
    let keyword = keys.next().unwrap_or_default();
    let parent = keys.next();
    let mut types = std::iter::once(node).chain(node.elements());
    match keyword {
        _ if parent == Some("properties") => {
            invalid(&format!("the property `{keyword}` needs a schema"))
                .help("write a mapping such as {\"type\": \"string\"}, and check the indentation")
        }
        "type" if types.any(|name| name.value.is_null()) => {
            invalid("`type` is empty, or holds an unquoted null").help("write \"null\" in quotes")
        }
        "type"
            if let Some(name) = node
                .descendants()
                .filter_map(Node::as_str)
                .find(|name| !TYPES.contains(name)) =>
        {
            invalid(&format!("unknown type `{name}`")).help(did_you_mean(name, TYPES, ""))
        }
        "required" if !node.value.is_array() => {
            invalid("`required` must be a list of property names")
                .help("write `required: [name]` beside `properties`")
        }
        "items" if node.value.is_array() => invalid("`items` takes one schema")
            .help("for one schema per position, use `prefixItems`"),
        _ if matches!(node.as_str(), Some(".inf" | "-.inf" | ".nan")) => {
            invalid("JSON has no NaN or Infinity").help("for no bound, leave the key out")
        }
        _ if matches!(node.as_str(), Some("yes" | "no" | "on" | "off")) => {
            invalid(&format!("{} is text inside a schema", node.value))
                .help("write `true` or `false`")
        }
        _ => invalid(&error.to_string()).help(format!("mend the value of `{keyword}`")),
    }
}
