//! Follows a schema's `$ref`s through the files of the workspace.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use jsonschema::Draft;
use percent_encoding::percent_decode_str;
use url::Url;

use super::keywords::{IN_PLACE, id_keyword, is_keyword, subschemas, text_of};
use super::{CODE, SchemaLoader, dialects, lint};
use crate::suggest::did_you_mean;
use crate::workspace::Diagnostic;
use crate::workspace::findings::Findings;
use crate::workspace::paths;
use crate::workspace::source::{Document, Node};

const MOST_FILES: usize = 256;

/// Where a subschema is written.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SchemaAddress {
    /// An index into `RefGraph::parts`.
    pub part: usize,
    /// A pointer into that part's document.
    pub pointer: String,
}

impl SchemaAddress {
    /// The address of `pointer` in the same part.
    pub fn with_pointer(&self, pointer: String) -> Self {
        Self {
            part: self.part,
            pointer,
        }
    }
}

/// The schema itself, or a file that it refers to.
pub struct SchemaPart {
    pub document: Arc<Document>,
    /// The pointer at which the schema starts in `document`.
    pub start: String,
    pub draft: Draft,
}

impl SchemaPart {
    pub fn top(&self) -> Node<'_> {
        self.document.root().nearest(&self.start)
    }
}

pub struct Subschema {
    /// The subschemas that judge the same value as this one, apart from the target of its `$ref`.
    pub in_place: Vec<SchemaAddress>,
    /// Whether keywords lead here from the top of the part, rather than a `$ref`'s pointer alone.
    pub is_regular: bool,
}

/// What an `$id`, or the top of a file, makes `$ref`s relative to.
struct Resource {
    url: Url,
    address: SchemaAddress,
}

/// A `$ref` that has not been followed yet.
struct PendingRef {
    from: SchemaAddress,
    /// The index of the resource that `text` is relative to.
    base: usize,
    text: String,
}

#[derive(Default)]
pub struct RefGraph {
    /// The schema itself comes first.
    pub parts: Vec<SchemaPart>,
    pub subschemas: IndexMap<SchemaAddress, Subschema>,
    /// The target of each subschema that has a `$ref`. References to meta-schemas are left out.
    pub refs: HashMap<SchemaAddress, SchemaAddress>,
    /// A subschema that uses `$dynamicRef` or `$recursiveRef`, if any does.
    pub dynamic_ref: Option<SchemaAddress>,
    /// Whether a `$ref` leads nowhere, or a draft is unknown.
    pub is_partial: bool,
    /// The subschemas that have a key which is no keyword.
    pub with_other_keys: Vec<SchemaAddress>,
    /// The subschemas that `dialects` may have to rewrite, each before those inside it.
    pub to_translate: Vec<SchemaAddress>,
    resources: Vec<Resource>,
    /// The subschema that an anchor names, by the top of its resource and its name.
    anchors: HashMap<(SchemaAddress, String), SchemaAddress>,
    /// The files that did not parse, so that each is reported once.
    unreadable: HashSet<String>,
    pending: Vec<PendingRef>,
}

impl RefGraph {
    pub fn of(
        document: &Arc<Document>,
        start: &str,
        loader: &mut SchemaLoader<'_>,
        findings: &mut Findings,
    ) -> Self {
        let mut graph = Self::default();
        graph.add_part(document.clone(), start, findings);
        // URLs wait until last, since one may be the `$id` of a file that a path has yet to add.
        let mut urls = Vec::new();
        loop {
            while let Some(reference) = graph.pending.pop() {
                if Url::parse(&reference.text).is_ok() {
                    urls.push(reference);
                } else {
                    graph.follow(reference, loader, findings);
                }
            }
            let Some(reference) = urls.pop() else {
                return graph;
            };
            graph.follow(reference, loader, findings);
        }
    }

    pub fn node(&self, address: &SchemaAddress) -> Node<'_> {
        let document = &self.parts[address.part].document;
        document.root().nearest(&address.pointer)
    }

    pub fn draft(&self, address: &SchemaAddress) -> Draft {
        self.parts[address.part].draft
    }

    /// The absolute id and the address of each resource.
    pub fn ids(&self) -> impl Iterator<Item = (&str, &SchemaAddress)> {
        self.resources
            .iter()
            .map(|resource| (resource.url.as_str(), &resource.address))
    }

    pub fn secrets(&self) -> Vec<String> {
        let documents = self.parts.iter().map(|part| &part.document);
        documents
            .flat_map(|document| document.secrets.iter().cloned())
            .collect()
    }

    /// Returns the address of the part's top.
    fn add_part(
        &mut self,
        document: Arc<Document>,
        start: &str,
        findings: &mut Findings,
    ) -> SchemaAddress {
        let top = document.root().nearest(start);
        let draft = self.draft_of_new_part(top, findings);
        let address = SchemaAddress {
            part: self.parts.len(),
            pointer: start.to_owned(),
        };
        self.parts.push(SchemaPart {
            document: document.clone(),
            start: start.to_owned(),
            draft,
        });
        let url = Url::parse(&format!("workspace://{}/", address.part))
            .expect("a number is a valid host");
        let resource = self.add_resource(url, &address);
        self.walk(top, address.clone(), resource, true, &[], findings);
        address
    }

    /// A part without `$schema` has the draft of the first part.
    fn draft_of_new_part(&mut self, top: Node<'_>, findings: &mut Findings) -> Draft {
        let inherited = self
            .parts
            .first()
            .map_or(Draft::Draft202012, |first| first.draft);
        let Some(uri) = text_of(top, "$schema") else {
            return inherited;
        };
        let draft = Draft::from_schema_uri(uri);
        if draft != Draft::Unknown {
            return draft;
        }
        let message = format!("`{uri}` is not a known draft of JSON Schema");
        let help = "write `https://json-schema.org/draft/2020-12/schema`, or remove `$schema`";
        findings.push(top.nearest("/$schema").error(CODE, message).help(help));
        self.is_partial = true;
        inherited
    }

    fn add_resource(&mut self, url: Url, address: &SchemaAddress) -> usize {
        let address = address.clone();
        self.resources.push(Resource { url, address });
        self.resources.len() - 1
    }

    /// Records and lints a subschema and all those inside it. `peers` are the enclosing schemas
    /// that judge the same value.
    fn walk<'a>(
        &mut self,
        node: Node<'a>,
        address: SchemaAddress,
        resource: usize,
        is_regular: bool,
        peers: &[Node<'a>],
        findings: &mut Findings,
    ) {
        if self.subschemas.contains_key(&address) {
            return;
        }
        let resource = self.record_names(node, &address, resource);
        if let Some(text) = text_of(node, "$ref") {
            self.pending.push(PendingRef {
                from: address.clone(),
                base: resource,
                text: text.to_owned(),
            });
        }
        if node.child("$dynamicRef").is_some() || node.child("$recursiveRef").is_some() {
            self.dynamic_ref = Some(address.clone());
        }
        let peers = [peers, &[node]].concat();
        lint::misspelt_keywords(node, findings);
        lint::misspelt_required(node, &peers, findings);
        lint::rounded_numbers(node, findings);
        lint::foreign_values(node, findings);
        if node.members().any(|(key, _)| !is_keyword(key)) {
            self.with_other_keys.push(address.clone());
        }
        if dialects::may_differ(node.value) {
            self.to_translate.push(address.clone());
        }
        let mut in_place = Vec::new();
        for (keyword, pointer, inner) in subschemas(node, &address.pointer) {
            let below = address.with_pointer(pointer);
            if IN_PLACE.contains(&keyword) {
                in_place.push(below.clone());
                self.walk(inner, below, resource, is_regular, &peers, findings);
            } else {
                self.walk(inner, below, resource, is_regular, &[], findings);
            }
        }
        self.subschemas.insert(
            address,
            Subschema {
                in_place,
                is_regular,
            },
        );
    }

    /// Records the id and anchors of a subschema. Returns the resource that it starts, if it has an
    /// id, or else `resource`.
    fn record_names(
        &mut self,
        node: Node<'_>,
        address: &SchemaAddress,
        mut resource: usize,
    ) -> usize {
        let id = text_of(node, id_keyword(self.draft(address)));
        // Before draft 2019-09, an anchor was written as an id that starts with `#`.
        let old_anchor = id.and_then(|id| id.strip_prefix('#'));
        if let Some(id) = id
            && old_anchor.is_none()
            && let Ok(url) = self.resources[resource].url.join(id.trim_end_matches('#'))
        {
            resource = self.add_resource(url, address);
        }
        let anchors = [
            old_anchor,
            text_of(node, "$anchor"),
            text_of(node, "$dynamicAnchor"),
        ];
        for anchor in anchors.into_iter().flatten() {
            let top = self.resources[resource].address.clone();
            self.anchors
                .insert((top, anchor.to_owned()), address.clone());
        }
        resource
    }

    fn follow(
        &mut self,
        reference: PendingRef,
        loader: &mut SchemaLoader<'_>,
        findings: &mut Findings,
    ) {
        let PendingRef { from, base, text } = reference;
        let document = self.parts[from.part].document.clone();
        let at = || document.root().nearest(&from.pointer).nearest("/$ref");
        let (path, fragment) = text.split_once('#').unwrap_or((&text, ""));
        let url = self.resources[base].url.join(path).ok();
        let has_url = |resource: &Resource| Some(&resource.url) == url.as_ref();
        let resource = if path.is_empty() {
            Some(base)
        } else if let Some(resource) = self.resources.iter().position(has_url) {
            Some(resource)
        } else if url.is_some_and(|url| url.host_str() == Some("json-schema.org")) {
            // The compiler has the meta-schemas built in.
            return;
        } else {
            let path = percent_decode_str(path).decode_utf8_lossy();
            self.open(&path, at(), loader, findings)
        };
        let Some(resource) = resource else {
            self.is_partial = true;
            return;
        };
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let Some(target) = self.target(resource, &fragment) else {
            findings.push(self.dead_end(at(), &text, resource, &fragment));
            self.is_partial = true;
            return;
        };
        if !self.subschemas.contains_key(&target) {
            let document = self.parts[target.part].document.clone();
            let node = document.root().nearest(&target.pointer);
            self.walk(node, target.clone(), resource, false, &[], findings);
        }
        self.refs.insert(from, target);
    }

    /// The resource at the top of the file that `written` names, which is read if it is new.
    fn open(
        &mut self,
        written: &str,
        at: Node<'_>,
        loader: &mut SchemaLoader<'_>,
        findings: &mut Findings,
    ) -> Option<usize> {
        let file = paths::locate(loader.files, written, at, CODE, findings)?;
        let is_file = |Resource { address, .. }: &Resource| {
            address.pointer.is_empty()
                && self.parts[address.part].document.source.path == *file.path
        };
        if let Some(resource) = self.resources.iter().rposition(is_file) {
            return Some(resource);
        }
        if self.parts.len() >= MOST_FILES {
            let message = format!("the schema goes past the limit of {MOST_FILES} files");
            findings.push(at.error(CODE, message));
            return None;
        }
        if self.unreadable.contains(&*file.path) {
            return None;
        }
        let Some(document) = loader.properties.read(&file, findings) else {
            self.unreadable.insert(file.path.to_string());
            return None;
        };
        let top = self.add_part(Arc::new(document), "", findings);
        self.resources
            .iter()
            .rposition(|resource| resource.address == top)
    }

    /// The subschema that a pointer or an anchor names within a resource.
    fn target(&self, resource: usize, fragment: &str) -> Option<SchemaAddress> {
        let top = &self.resources[resource].address;
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return self
                .anchors
                .get(&(top.clone(), fragment.to_owned()))
                .cloned();
        }
        let pointer = format!("{}{fragment}", top.pointer);
        let value = self.parts[top.part].document.value.pointer(&pointer)?;
        (value.is_object() || value.is_boolean()).then(|| top.with_pointer(pointer))
    }

    fn dead_end(
        &self,
        at: Node<'_>,
        reference: &str,
        resource: usize,
        fragment: &str,
    ) -> Diagnostic {
        let top = self.node(&self.resources[resource].address);
        let reached = top.nearest(fragment);
        let depth = reached.pointer().matches('/').count() - top.pointer().matches('/').count();
        let missing = fragment.split('/').nth(depth + 1).unwrap_or(fragment);
        let help = did_you_mean(
            missing,
            reached.members().map(|(key, _)| key),
            "check the part after `#`",
        );
        at.error(CODE, format!("`{reference}` leads to no schema"))
            .help(help)
    }
}
