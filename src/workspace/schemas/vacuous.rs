//! Mappings that stand where a schema should, and check nothing: samples, and fields astray.

use super::graph::{RefGraph, SchemaAddress};
use super::keywords::{DEFINITIONS, TYPES, is_keyword, text_of};
use super::{CODE, dialects};
use crate::text::child_pointer;
use crate::workspace::Diagnostic;
use crate::workspace::source::Node;

/// Keywords that are common as the names of fields, and by themselves let any object pass.
const FIELD_NAMES: [&str; 13] = [
    "id",
    "$id",
    "$schema",
    "$comment",
    "title",
    "description",
    "default",
    "example",
    "examples",
    "format",
    "pattern",
    "deprecated",
    "items",
];

pub fn faults(graph: &RefGraph) -> Vec<Diagnostic> {
    let addresses = graph.with_other_keys.iter();
    let mut faults: Vec<_> = addresses
        .filter_map(|address| fault(graph, address))
        .collect();
    if faults.is_empty() {
        faults.extend(sample_of_keywords(graph.parts[0].top()));
    }
    if faults.is_empty() {
        faults.extend(only_notes(graph.parts[0].top()));
    }
    faults
}

/// The warning for a schema that only describes itself or defines parts. It is valid JSON Schema.
fn only_notes(top: Node<'_>) -> Option<Diagnostic> {
    let is_telling =
        |key: &str| DEFINITIONS.contains(&key) || matches!(key, "title" | "description");
    let is_note =
        |key: &str| is_telling(key) || matches!(key, "$schema" | "$id" | "$comment" | "examples");
    if !top.members().all(|(key, _)| is_note(key)) {
        return None;
    }
    let (_, at) = top.members().find(|(key, _)| is_telling(key))?;
    let warning = at
        .key()
        .warning(CODE, "this schema has no rule, so anything passes");
    Some(warning.help("add a rule, such as `type` or a `$ref` to one of its definitions"))
}

/// The fault of a sample such as `{id: string, title: string}`, whose fields are all keywords.
fn sample_of_keywords(top: Node<'_>) -> Option<Diagnostic> {
    if !top.members().all(|(key, _)| FIELD_NAMES.contains(&key)) {
        return None;
    }
    let is_type =
        |(_, member): &(&str, Node<'_>)| member.as_str().is_some_and(|name| TYPES.contains(&name));
    let (field, at) = top.members().find(is_type)?;
    Some(no_rule(field, at))
}

fn no_rule(field: &str, at: Node<'_>) -> Diagnostic {
    let message =
        format!("this mapping has `{field}` but no rule of JSON Schema, so anything passes");
    let help = format!(
        "write a schema such as {{type: object, required: [{field}], \
         properties: {{{field}: {{type: string}}}}}}, or {{}} to allow anything"
    );
    at.key().error(CODE, message).help(help)
}

fn fault(graph: &RefGraph, address: &SchemaAddress) -> Option<Diagnostic> {
    let is_target = |address: &SchemaAddress| graph.refs.values().any(|target| target == address);
    let is_top = address.pointer == graph.parts[address.part].start;
    // A file that only lends its parts to `$ref`s need not be a schema itself.
    if is_top && address.part > 0 && !is_target(address) {
        return None;
    }
    let node = graph.node(address);
    if let Some((key, inner)) = dialects::wrapped(node) {
        let error = inner.key().error(
            CODE,
            "this is a wrapper around a schema, so it checks nothing",
        );
        let inside = dialects::unwrapped(node, "");
        let help = format!("keep only what is under `{key}`, or end the `$ref` with `#{inside}`");
        return Some(error.help(help));
    }
    let mut others = node
        .members()
        .filter(|(key, _)| !is_keyword(key) && !key.starts_with("x-"))
        .peekable();
    let (first, at) = *others.peek()?;
    let is_rule = |(key, member): (&str, Node<'_>)| {
        let is_list_rule = key == "items" && member.value.is_object();
        is_keyword(key) && (!is_top || is_list_rule || !FIELD_NAMES.contains(&key))
    };
    if !node.members().any(is_rule) {
        return Some(no_rule(first, at));
    }
    let (name, stray) = others.find(|(key, member)| {
        let named = member.as_str().or_else(|| text_of(*member, "type"));
        let has_type = named.is_some_and(|name| TYPES.contains(&name));
        let is_object = text_of(node, "type") == Some("object");
        is_object
            && has_type
            && !is_target(&address.with_pointer(child_pointer(&address.pointer, key)))
    })?;
    let message = format!("`{name}` is outside `properties`, so it checks nothing");
    // A bare type's name could also be some other tool's annotation.
    let fault = match stray.as_str() {
        Some(_) => stray.key().warning(CODE, message),
        None => stray.key().error(CODE, message),
    };
    Some(fault.help("put it under `properties`"))
}
