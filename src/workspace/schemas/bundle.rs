//! Joins a schema and the files that it refers to into one plain document.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use jsonschema::Draft;
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};

use super::graph::{Graph, Spot};
use super::keywords::{DEFINITIONS, subschemas};
use crate::gate::SchemaSource;
use crate::location::Excerpt;
use crate::workspace::source::{Document, Node};

/// Names the whole document where files of different drafts each need an id.
const BUNDLE_ID: &str = "urn:gatewatch:schema";
const DEEPEST_INLINING: usize = 24;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'$')
    .remove(b'~')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.');

/// Where each stretch of a bundled document was written.
#[derive(Default)]
pub struct Origins {
    /// By pointer. A recheck asks for the same few lines again for every stored output.
    excerpts: Mutex<HashMap<String, Excerpt>>,
    /// A pointer in the bundle, and the document and pointer that it is a copy of. Later ones win.
    copies: Vec<(String, Arc<Document>, String)>,
    /// Each absolute `$id`, and its pointer in the bundle.
    ids: HashMap<String, String>,
}

impl Origins {
    pub fn node(&self, pointer: &str) -> Option<Node<'_>> {
        let mut candidates = self
            .copies
            .iter()
            .rev()
            .filter_map(|(copy, document, original)| {
                let rest = pointer
                    .strip_prefix(copy)
                    .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
                Some((document, format!("{original}{rest}")))
            });
        let fallback = candidates.clone().next();
        let exact =
            candidates.find(|(document, pointer)| document.value.pointer(pointer).is_some());
        exact
            .or(fallback)
            .map(|(document, pointer)| document.root().nearest(&pointer))
    }
}

impl SchemaSource for Origins {
    fn excerpt(&self, uri: Option<&str>, pointer: &str) -> Option<Excerpt> {
        let within = uri
            .and_then(|uri| uri.split_once('#'))
            .and_then(|(id, fragment)| {
                let fragment = percent_encoding::percent_decode_str(fragment).decode_utf8_lossy();
                Some(format!("{}{fragment}", self.ids.get(id)?))
            });
        let pointer = within.as_deref().unwrap_or(pointer);
        let mut known = self.excerpts.lock();
        if let Some(excerpt) = known.get(pointer) {
            return Some(excerpt.clone());
        }
        let excerpt = self.node(pointer)?.key().excerpt();
        known.insert(pointer.to_owned(), excerpt.clone());
        Some(excerpt)
    }
}

pub fn bundle(graph: &Graph) -> (Value, Origins) {
    let first = &graph.parts[0];
    let top = (0, first.start.clone());
    let mut bundler = Bundler {
        graph,
        origins: Origins::default(),
        uses: HashMap::new(),
        definitions: IndexMap::new(),
        taken: HashSet::new(),
        container: DEFINITIONS[usize::from(first.draft < Draft::Draft201909)],
        is_mixed: graph.parts.iter().any(|part| part.draft != first.draft),
    };
    if graph.parts.len() > 1 {
        return (bundler.join(&top), bundler.origins);
    }
    let mut origins = bundler.origins;
    origins
        .copies
        .push((String::new(), first.document.clone(), first.start.clone()));
    origins.ids.extend(
        graph
            .ids()
            .map(|(id, (_, pointer))| (id.to_owned(), pointer[top.1.len()..].to_owned())),
    );
    (graph.node(&top).value.clone(), origins)
}

struct Bundler<'a> {
    graph: &'a Graph,
    origins: Origins,
    uses: HashMap<&'a Spot, usize>,
    /// Targets that get an entry in `container`, with their names there.
    definitions: IndexMap<&'a Spot, String>,
    taken: HashSet<String>,
    container: &'static str,
    is_mixed: bool,
}

impl<'a> Bundler<'a> {
    fn join(&mut self, top: &Spot) -> Value {
        self.count_uses(top);
        self.taken.extend(
            self.graph
                .node(top)
                .entries(self.container)
                .map(|(name, _)| name.to_owned()),
        );
        let mut document = self.copy(top, "", true);
        let mut added = Map::new();
        while let Some((&spot, name)) = self.definitions.get_index(added.len()) {
            let (name, part) = (name.clone(), &self.graph.parts[spot.0]);
            let pointer = format!("/{}/{name}", self.container);
            let mut definition = self.copy(spot, &pointer, false);
            if part.draft != self.graph.parts[0].draft {
                let id = format!("{BUNDLE_ID}:{name}");
                identify(
                    &mut definition,
                    &id,
                    part.draft,
                    self.graph.node(&(spot.0, part.start.clone())),
                );
                self.origins.ids.insert(id, pointer);
            }
            added.insert(name, definition);
        }
        if self.is_mixed {
            identify(
                &mut document,
                BUNDLE_ID,
                self.graph.parts[0].draft,
                self.graph.node(top),
            );
        }
        if let Some(map) = document.as_object_mut().filter(|_| !added.is_empty())
            && let Value::Object(definitions) = map
                .entry(self.container)
                .or_insert_with(|| Map::new().into())
        {
            definitions.extend(added);
        }
        document
    }

    /// Whether a target stays where it is, in the first file.
    fn stays(&self, spot: &Spot) -> bool {
        spot.0 == 0
            && self
                .graph
                .subschemas
                .get(spot)
                .is_some_and(|subschema| subschema.is_regular)
    }

    fn count_uses(&mut self, top: &Spot) {
        let mut pending = vec![(top.clone(), self.graph.node(top), true)];
        while let Some((spot, node, is_home)) = pending.pop() {
            if let Some(target) = self
                .graph
                .refs
                .get(&spot)
                .filter(|target| !self.stays(target))
            {
                let uses = self.uses.entry(target).or_default();
                *uses += 1;
                pending
                    .extend((*uses == 1).then(|| (target.clone(), self.graph.node(target), false)));
            }
            let inner = subschemas(node, &spot.1).into_iter();
            let kept = inner.filter(|(keyword, ..)| is_home || !DEFINITIONS.contains(keyword));
            pending.extend(kept.map(|(_, pointer, node)| ((spot.0, pointer), node, is_home)));
        }
    }

    fn copy(&mut self, spot: &Spot, at: &str, is_home: bool) -> Value {
        self.origins.copies.push((
            at.to_owned(),
            self.graph.parts[spot.0].document.clone(),
            spot.1.clone(),
        ));
        let node = self.graph.node(spot);
        let mut value = node.value.clone();
        self.rewrite(&mut value, node, spot, at, is_home);
        value
    }

    fn rewrite(&mut self, value: &mut Value, node: Node<'_>, spot: &Spot, at: &str, is_home: bool) {
        let Value::Object(map) = value else { return };
        let is_top = is_home && at.is_empty();
        let id = id_keyword(self.graph.parts[spot.0].draft);
        map.retain(|key, _| match key.as_str() {
            "$anchor" | "$dynamicAnchor" => false,
            "$schema" => is_top,
            key => key != id && (is_home || !DEFINITIONS.contains(&key)),
        });
        for (_, below, inner) in subschemas(node, "") {
            if let Some(value) = value.pointer_mut(&below) {
                self.rewrite(
                    value,
                    inner,
                    &(spot.0, format!("{}{below}", spot.1)),
                    &format!("{at}{below}"),
                    is_home,
                );
            }
        }
        let (Some(target), Value::Object(map)) = (self.graph.refs.get(spot), &mut *value) else {
            return;
        };
        let is_note = |key: &String| {
            matches!(
                &**key,
                "$ref" | "$schema" | "$comment" | "title" | "description"
            )
        };
        let may_inline = self.uses.get(target) == Some(&1)
            && self.graph.parts[target.0].draft == self.graph.parts[spot.0].draft
            && at.matches('/').count()
                + self
                    .origins
                    .copies
                    .iter()
                    .filter(|copy| copy.0 == at)
                    .count()
                < DEEPEST_INLINING
            && map.keys().all(is_note);
        if !may_inline {
            map.insert("$ref".into(), self.reference(target).into());
            return;
        }
        map.shift_remove("$ref");
        match self.copy(target, at, false) {
            Value::Object(inlined) => inlined
                .into_iter()
                .for_each(|(key, item)| _ = map.entry(key).or_insert(item)),
            other => *value = other,
        }
    }

    fn reference(&mut self, target: &'a Spot) -> String {
        let pointer = if self.stays(target) {
            target.1[self.graph.parts[0].start.len()..].to_owned()
        } else {
            if !self.definitions.contains_key(target) {
                let name = self.fresh_name(target);
                self.definitions.insert(target, name);
            }
            let name = &self.definitions[target];
            if self.graph.parts[target.0].draft != self.graph.parts[0].draft {
                return format!("{BUNDLE_ID}:{name}");
            }
            format!("/{}/{name}", self.container)
        };
        format!(
            "{}#{}",
            if self.is_mixed { BUNDLE_ID } else { "" },
            utf8_percent_encode(&pointer, ESCAPED)
        )
    }

    fn fresh_name(&mut self, (part, pointer): &Spot) -> String {
        let file = Path::new(&self.graph.parts[*part].document.source.path)
            .file_name()
            .unwrap_or_default();
        let file = file.to_string_lossy();
        let wanted = pointer
            .rsplit('/')
            .next()
            .filter(|name| !name.is_empty())
            .or(file.split('.').next());
        let wanted = wanted
            .unwrap_or_default()
            .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let mut names =
            std::iter::once(wanted.clone()).chain((2..).map(|number| format!("{wanted}_{number}")));
        names
            .find(|name| self.taken.insert(name.clone()))
            .unwrap_or_default()
    }
}

fn id_keyword(draft: Draft) -> &'static str {
    if draft == Draft::Draft4 { "id" } else { "$id" }
}

/// Makes `schema` a resource of its own, in the draft of the file whose top is `top`.
fn identify(schema: &mut Value, id: &str, draft: Draft, top: Node<'_>) {
    // Older drafts ignore everything beside a `$ref`, an id too.
    if draft < Draft::Draft201909 && schema.get("$ref").is_some() || !schema.is_object() {
        let definitions = schema
            .as_object_mut()
            .and_then(|map| map.shift_remove("definitions"));
        *schema = serde_json::json!({"allOf": [schema.take()], "definitions": definitions.unwrap_or(Map::new().into())});
    }
    schema[id_keyword(draft)] = id.into();
    if let Some(uri) = top.text("$schema") {
        schema["$schema"] = uri.into();
    }
}
