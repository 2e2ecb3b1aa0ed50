//! What is wrong with a schema, in words that say how to mend it.

use std::collections::HashMap;

use jsonschema::{Draft, ValidationError};

use super::graph::{Graph, Part, Spot};
use super::{CODE, keywords};
use crate::gate::is_rounded;
use crate::suggest::{did_you_mean, is_near_miss};
use crate::text::shorten;
use crate::workspace::findings::Findings;
use crate::workspace::source::Node;
use crate::workspace::{Diagnostic, Severity};

/// Shorter names are often one edit apart by chance.
const SHORTEST_SURE_MISS: usize = 5;
const MOST_COMPARED: usize = 1000;
const LONGEST_CHAIN: usize = 100;
const MOST_APPLIED: usize = 100_000;
const TYPES: [&str; 7] = [
    "object", "array", "string", "number", "integer", "boolean", "null",
];

/// `peers` are `schema` and the enclosing schemas that judge the same value.
pub fn misspellings(schema: Node<'_>, peers: &[Node<'_>], findings: &mut Findings) {
    let is_long = |name: &str| name.chars().count() >= SHORTEST_SURE_MISS;
    for (key, node) in schema
        .members()
        .filter(|(key, _)| !keywords::all().any(|keyword| keyword == *key))
    {
        // YAML reads `{type:integer}` as one key with no value.
        let run_on = key
            .split_once(':')
            .map(|(before, _)| before)
            .filter(|_| node.value.is_null());
        let joined = key.replace(['_', '-', ' '], "");
        let is_meant = |keyword: &&str| {
            is_near_miss(key, keyword)
                || joined.eq_ignore_ascii_case(keyword)
                || run_on == Some(keyword)
        };
        if let Some(meant) = keywords::all().find(is_meant).filter(|_| key.len() > 2) {
            let error = node.key().error(
                CODE,
                format!("`{key}` is not a JSON Schema keyword, so it checks nothing"),
            );
            let severity = if is_long(key) {
                Severity::Error
            } else {
                Severity::Warning
            };
            let help = if run_on.is_some() {
                "put a space after the colon"
            } else {
                &format!("did you mean `{meant}`?")
            };
            findings.push(error.help(help).lowered_to(severity));
        }
    }
    let sources = || {
        peers
            .iter()
            .flat_map(|peer| std::iter::once(*peer).chain(peer.items("allOf")))
    };
    let is_property = |name: &str| {
        sources().any(|s| {
            s.value
                .get("properties")
                .is_some_and(|p| p.get(name).is_some())
        })
    };
    let is_required =
        |name: &str| sources().any(|s| s.names("required").any(|(required, _)| required == name));
    let unlisted = schema
        .names("required")
        .filter(|(name, _)| is_long(name) && !is_property(name));
    for (name, node) in unlisted.take(MOST_COMPARED) {
        let mut properties = sources()
            .flat_map(|source| source.entries("properties"))
            .take(MOST_COMPARED);
        if let Some((meant, _)) =
            properties.find(|(other, _)| is_near_miss(name, other) && !is_required(other))
        {
            let error = node.error(
                CODE,
                format!("`required` names `{name}`, which is not a property"),
            );
            findings.push(error.help(format!("did you mean `{meant}`?")));
        }
    }
}

/// Numbers that would be rounded, so that replies were held to another rule than the one written.
pub fn rounded_numbers(schema: Node<'_>, findings: &mut Findings) {
    let compared = schema
        .members()
        .filter(|(key, _)| keywords::COMPARED.contains(key));
    for node in compared
        .flat_map(|(_, node)| node.descendants())
        .filter(|node| node.value.is_f64())
    {
        if is_rounded(node.spelling()) {
            let error = node.error(
                CODE,
                "this number has too many digits to be compared exactly",
            );
            findings.push(error.help(format!("the nearest that can be is {}", node.value)));
        }
    }
}

/// Every way in which a part breaks its draft's meta-schema.
pub fn invalidities(part: &Part) -> Vec<Diagnostic> {
    let top = part.document.root().nearest(&part.start);
    let meta = match part.draft {
        Draft::Draft4 => jsonschema::draft4::meta::validator(),
        Draft::Draft6 => jsonschema::draft6::meta::validator(),
        Draft::Draft7 => jsonschema::draft7::meta::validator(),
        Draft::Draft201909 => jsonschema::draft201909::meta::validator(),
        _ => jsonschema::draft202012::meta::validator(),
    };
    let mut found: Vec<_> = meta
        .iter_errors(top.value)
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
    let (keyword, parent) = (keys.next().unwrap_or_default(), keys.next());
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
        _ if matches!(node.as_str(), Some("yes" | "no" | "on" | "off")) => {
            invalid(&format!("{} is text inside a schema", node.value))
                .help("write `true` or `false`")
        }
        _ => invalid(&error.to_string()).help(format!("mend the value of `{keyword}`")),
    }
}

/// Refuses `$ref`s that would judge one value for ever, or for far too long.
pub fn endless_refs(graph: &Graph) -> Option<Diagnostic> {
    let mut costs = HashMap::new();
    let mut starts = graph
        .subschemas
        .keys()
        .filter(|spot| graph.refs.contains_key(spot));
    starts.find_map(|start| {
        let (spot, message) = cost(graph, start, 0, &mut costs).err()?;
        Some(
            graph
                .node(spot)
                .nearest("/$ref")
                .error(CODE, message)
                .help("recurse only under `properties` or `items`"),
        )
    })
}

/// How many schemas judge one value from `spot` on, and the longest chain of them. `None` while under way.
type Costs<'a> = HashMap<&'a Spot, Option<(usize, usize)>>;

fn cost<'a>(
    graph: &'a Graph,
    spot: &'a Spot,
    depth: usize,
    costs: &mut Costs<'a>,
) -> Result<(usize, usize), (&'a Spot, String)> {
    if let Some(known) = costs.insert(spot, None) {
        costs.insert(spot, known);
        return known.ok_or_else(|| {
            (
                spot,
                "these `$ref`s go round in a loop that checks nothing".to_owned(),
            )
        });
    }
    let too_long = || {
        Err((
            spot,
            format!("these `$ref`s go past the limit of {LONGEST_CHAIN} in a row"),
        ))
    };
    if depth > LONGEST_CHAIN {
        return too_long();
    }
    let (mut applied, mut chain) = (1, 0);
    let in_place = graph
        .subschemas
        .get(spot)
        .into_iter()
        .flat_map(|subschema| &subschema.in_place);
    for next in in_place.chain(graph.refs.get(spot)) {
        let (more, below) = cost(graph, next, depth + 1, costs)?;
        (applied, chain) = (applied + more, chain.max(below + 1));
    }
    if chain > LONGEST_CHAIN {
        return too_long();
    }
    if applied > MOST_APPLIED {
        return Err((
            spot,
            format!("these `$ref`s go past the limit of {MOST_APPLIED} schemas for one value"),
        ));
    }
    costs.insert(spot, Some((applied, chain)));
    Ok((applied, chain))
}
