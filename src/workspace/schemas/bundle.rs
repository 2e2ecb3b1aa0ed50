//! Joins a schema and the files that it refers to into one plain document.
//!
//! The `jsonschema` crate's own `bundle` and `dereference` do not serve, because models read this
//! document and users are shown the line of each broken rule. `bundle` inlines nothing: it embeds
//! every file whole, unused definitions too, behind `$ref`s that are URLs. `dereference` leaves a
//! recursive `$ref` pointing into another file. Neither says where a rule was copied from, and
//! both resolve a path against an `$id`, whereas a workspace's paths start at their file.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use jsonschema::Draft;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::dialects;
use super::graph::{RefGraph, SchemaAddress, SchemaPart};
use super::keywords::{DEFINITIONS, id_keyword, subschemas, text_of};
use super::origins::Origins;
use crate::workspace::artifact::file_name;
use crate::workspace::source::Node;

/// Names the whole document where files of different drafts each need an id.
const BUNDLE_ID: &str = "urn:gatewatch:schema";
const DEEPEST_INLINING: usize = 24;
/// A `$ref` with only these keywords beside it can be replaced by its target.
const INLINABLE: [&str; 5] = ["$ref", "$schema", "$comment", "title", "description"];
/// The characters that are escaped when a pointer becomes the fragment of a `$ref`.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'$')
    .remove(b'~')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.');

pub fn bundle(graph: &RefGraph) -> (Value, Origins) {
    let first = &graph.parts[0];
    if graph.parts.len() == 1 {
        return as_written(graph, first);
    }
    let mut bundler = Bundler {
        graph,
        origins: Origins::default(),
        uses: HashMap::new(),
        definitions: IndexMap::new(),
        taken_names: HashSet::new(),
        container: if first.draft < Draft::Draft201909 {
            "definitions"
        } else {
            "$defs"
        },
        has_mixed_drafts: graph.parts.iter().any(|part| part.draft != first.draft),
    };
    (bundler.join(), bundler.origins)
}

fn as_written(graph: &RefGraph, only: &SchemaPart) -> (Value, Origins) {
    let mut origins = Origins::default();
    origins.add_copy("", &only.document, &only.start);
    for (id, address) in graph.ids() {
        origins.add_id(
            id.to_owned(),
            address.pointer[only.start.len()..].to_owned(),
        );
    }
    let mut document = only.top().value.clone();
    for address in graph.to_translate.iter().rev() {
        if let Some(schema) = document.pointer_mut(&address.pointer[only.start.len()..]) {
            dialects::translate(schema);
        }
    }
    (document, origins)
}

/// Below, `is_home` says that a subschema is copied as part of the first schema, which keeps its
/// own definitions, and not as the target of a `$ref`.
struct Bundler<'a> {
    graph: &'a RefGraph,
    origins: Origins,
    /// How many `$ref`s lead to each target that has to be copied.
    uses: HashMap<&'a SchemaAddress, usize>,
    /// The targets that get an entry in `container`, with their names there.
    definitions: IndexMap<&'a SchemaAddress, String>,
    taken_names: HashSet<String>,
    /// The keyword that holds definitions in the draft of the first schema.
    container: &'static str,
    has_mixed_drafts: bool,
}

impl<'a> Bundler<'a> {
    fn join(&mut self) -> Value {
        let first = &self.graph.parts[0];
        let top = SchemaAddress {
            part: 0,
            pointer: first.start.clone(),
        };
        self.count_uses(&top);
        if let Some(existing) = first.top().child(self.container) {
            let names = existing.members().map(|(name, _)| name.to_owned());
            self.taken_names.extend(names);
        }
        let mut document = self.copy(&top, "", true);
        let added = self.copy_definitions();
        if self.has_mixed_drafts {
            identify(&mut document, BUNDLE_ID, first);
        }
        if !added.is_empty()
            && let Value::Object(map) = &mut document
            && let Value::Object(definitions) = map.entry(self.container).or_insert(json!({}))
        {
            definitions.extend(added);
        }
        document
    }

    fn copy_definitions(&mut self) -> Map<String, Value> {
        let mut added = Map::new();
        // Copying one definition may add others.
        while let Some((&address, name)) = self.definitions.get_index(added.len()) {
            let name = name.clone();
            let pointer = format!("/{}/{name}", self.container);
            let mut definition = self.copy(address, &pointer, false);
            if self.has_other_draft(address) {
                let id = format!("{BUNDLE_ID}:{name}");
                identify(&mut definition, &id, &self.graph.parts[address.part]);
                self.origins.add_id(id, pointer);
            }
            added.insert(name, definition);
        }
        added
    }

    fn has_other_draft(&self, address: &SchemaAddress) -> bool {
        self.graph.draft(address) != self.graph.parts[0].draft
    }

    /// Whether a target stays where it is, in the first schema.
    fn stays(&self, target: &SchemaAddress) -> bool {
        target.part == 0
            && self
                .graph
                .subschemas
                .get(target)
                .is_some_and(|subschema| subschema.is_regular)
    }

    fn count_uses(&mut self, top: &SchemaAddress) {
        let mut pending = vec![(top.clone(), self.graph.node(top), true)];
        while let Some((address, node, is_home)) = pending.pop() {
            if let Some(target) = self.graph.refs.get(&address)
                && !self.stays(target)
            {
                let uses = self.uses.entry(target).or_default();
                *uses += 1;
                if *uses == 1 {
                    pending.push((target.clone(), self.graph.node(target), false));
                }
            }
            for (keyword, pointer, inner) in subschemas(node, &address.pointer) {
                if is_home || !DEFINITIONS.contains(&keyword) {
                    pending.push((address.with_pointer(pointer), inner, is_home));
                }
            }
        }
    }

    /// Copies a subschema for the pointer `at` in the bundle.
    fn copy(&mut self, address: &SchemaAddress, at: &str, is_home: bool) -> Value {
        let document = &self.graph.parts[address.part].document;
        self.origins.add_copy(at, document, &address.pointer);
        let node = self.graph.node(address);
        let mut value = node.value.clone();
        self.rewrite(&mut value, node, address, at, is_home);
        value
    }

    /// Strips the ids and anchors from a copy of `node`, and makes its `$ref`s local.
    fn rewrite(
        &mut self,
        value: &mut Value,
        node: Node<'_>,
        address: &SchemaAddress,
        at: &str,
        is_home: bool,
    ) {
        let Value::Object(map) = value else { return };
        let is_top = is_home && at.is_empty();
        let id = id_keyword(self.graph.draft(address));
        map.retain(|key, _| match key.as_str() {
            "$anchor" | "$dynamicAnchor" => false,
            "$schema" => is_top,
            key => key != id && (is_home || !DEFINITIONS.contains(&key)),
        });
        for (_, below, inner) in subschemas(node, "") {
            if let Some(value) = value.pointer_mut(&below) {
                let address = address.with_pointer(format!("{}{below}", address.pointer));
                self.rewrite(value, inner, &address, &format!("{at}{below}"), is_home);
            }
        }
        self.rewrite_ref(value, address, at);
        dialects::translate(value);
    }

    fn rewrite_ref(&mut self, value: &mut Value, address: &SchemaAddress, at: &str) {
        let (Some(target), Value::Object(map)) = (self.graph.refs.get(address), &mut *value) else {
            return;
        };
        let may_inline = self.uses.get(target) == Some(&1)
            && self.graph.draft(target) == self.graph.draft(address)
            && at.matches('/').count() + self.origins.copies_at(at) < DEEPEST_INLINING
            && map.keys().all(|key| INLINABLE.contains(&key.as_str()));
        if !may_inline {
            map.insert("$ref".into(), self.reference(target).into());
            return;
        }
        map.shift_remove("$ref");
        match self.copy(target, at, false) {
            Value::Object(inlined) => {
                for (key, item) in inlined {
                    map.entry(key).or_insert(item);
                }
            }
            other => *value = other,
        }
    }

    /// The text of a `$ref` to `target` within the bundle.
    fn reference(&mut self, target: &'a SchemaAddress) -> String {
        let pointer = if self.stays(target) {
            target.pointer[self.graph.parts[0].start.len()..].to_owned()
        } else {
            if !self.definitions.contains_key(target) {
                let name = self.fresh_name(target);
                self.definitions.insert(target, name);
            }
            let name = &self.definitions[target];
            if self.has_other_draft(target) {
                return format!("{BUNDLE_ID}:{name}");
            }
            format!("/{}/{name}", self.container)
        };
        let base = if self.has_mixed_drafts { BUNDLE_ID } else { "" };
        format!("{base}#{}", utf8_percent_encode(&pointer, ESCAPED))
    }

    /// Names a definition after the last key of its pointer, or else after its file.
    fn fresh_name(&mut self, target: &SchemaAddress) -> String {
        let file = file_name(&self.graph.parts[target.part].document.source.path);
        let wanted = match target.pointer.rsplit('/').next() {
            Some(key) if !key.is_empty() => key,
            _ => file.split('.').next().unwrap_or_default(),
        };
        let wanted = wanted.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let mut name = wanted.clone();
        let mut number = 1;
        while !self.taken_names.insert(name.clone()) {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }
}

/// Makes `schema` a resource of its own, in the draft of the part that it came from.
fn identify(schema: &mut Value, id: &str, part: &SchemaPart) {
    // Older drafts ignore everything beside a `$ref`, an id too.
    let would_ignore_id = part.draft < Draft::Draft201909 && schema.get("$ref").is_some();
    if would_ignore_id || !schema.is_object() {
        let definitions = schema
            .as_object_mut()
            .and_then(|map| map.shift_remove("definitions"))
            .unwrap_or(json!({}));
        *schema = json!({"allOf": [schema.take()], "definitions": definitions});
    }
    schema[id_keyword(part.draft)] = id.into();
    if let Some(uri) = text_of(part.top(), "$schema") {
        schema["$schema"] = uri.into();
    }
}
