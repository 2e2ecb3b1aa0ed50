//! Follows a schema's `$ref`s through the files of the workspace.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use jsonschema::Draft;
use percent_encoding::percent_decode_str;
use url::Url;

use super::keywords::{IN_PLACE, subschemas};
use super::{CODE, Reader, lint};
use crate::suggest::did_you_mean;
use crate::workspace::Diagnostic;
use crate::workspace::findings::Findings;
use crate::workspace::source::{Document, Node};

const MOST_FILES: usize = 256;

/// A part's index, and a pointer into its document.
pub type Spot = (usize, String);

/// The schema itself, or a file that it refers to.
pub struct Part {
    pub document: Arc<Document>,
    /// Where its schema starts in `document`.
    pub start: String,
    pub draft: Draft,
}

pub struct Subschema {
    /// Those that judge the same value, but for its `$ref`.
    pub in_place: Vec<Spot>,
    /// Reached through keywords from the top of its part, rather than by a pointer alone.
    pub is_regular: bool,
}

/// What an `$id`, or the top of a file, makes `$ref`s relative to.
#[derive(Clone)]
struct Resource {
    url: Url,
    spot: Spot,
}

#[derive(Default)]
pub struct Graph {
    pub parts: Vec<Part>,
    pub subschemas: IndexMap<Spot, Subschema>,
    /// From each schema with a `$ref` to its target. Meta-schemas are left out.
    pub refs: HashMap<Spot, Spot>,
    /// Where `$dynamicRef` or `$recursiveRef` is used.
    pub dynamic: Option<Spot>,
    /// Some `$ref` leads nowhere.
    pub is_partial: bool,
    resources: Vec<Resource>,
    anchors: HashMap<(Spot, String), Spot>,
    unreadable: HashSet<String>,
    /// Unfollowed `$ref`s, each with its resource and its text.
    pending: Vec<(Spot, usize, String)>,
}

impl Graph {
    pub fn of(
        document: &Arc<Document>,
        start: &str,
        reader: &mut Reader<'_>,
        findings: &mut Findings,
    ) -> Self {
        let mut graph = Self::default();
        graph.add_part(document.clone(), start, findings);
        // A URL may be the `$id` of a file that another `$ref` has yet to bring in.
        let mut urls = Vec::new();
        loop {
            let (next, may_wait) = match graph.pending.pop() {
                Some(next) => (next, true),
                None if let Some(next) = urls.pop() => (next, false),
                None => return graph,
            };
            if may_wait && Url::parse(&next.2).is_ok() {
                urls.push(next);
            } else if graph.follow(next, reader, findings).is_none() {
                graph.is_partial = true;
            }
        }
    }

    pub fn node(&self, (part, pointer): &Spot) -> Node<'_> {
        self.parts[*part].document.root().nearest(pointer)
    }

    /// The schemas that have an absolute `$id`.
    pub fn ids(&self) -> impl Iterator<Item = (&str, &Spot)> {
        self.resources
            .iter()
            .map(|resource| (resource.url.as_str(), &resource.spot))
    }

    fn add_part(&mut self, document: Arc<Document>, start: &str, findings: &mut Findings) -> usize {
        let top = document.root().nearest(start);
        let inherited = self
            .parts
            .first()
            .map_or(Draft::Draft202012, |first| first.draft);
        let mut draft = inherited;
        if let Some((uri, node)) = top.named("$schema") {
            draft = Draft::from_schema_uri(uri);
            if draft == Draft::Unknown {
                let error =
                    node.error(CODE, format!("`{uri}` is not a known draft of JSON Schema"));
                findings.push(error.help(
                    "write `https://json-schema.org/draft/2020-12/schema`, or remove `$schema`",
                ));
                (draft, self.is_partial) = (inherited, true);
            }
        }
        let spot = (self.parts.len(), start.to_owned());
        let url =
            Url::parse(&format!("workspace://{}/", spot.0)).expect("a number is a valid host");
        self.resources.push(Resource {
            url,
            spot: spot.clone(),
        });
        self.parts.push(Part {
            document: document.clone(),
            start: start.to_owned(),
            draft,
        });
        let resource = self.resources.len() - 1;
        self.walk(top, spot, resource, true, &[], findings);
        resource
    }

    /// `peers` are the enclosing schemas that judge the same value.
    fn walk<'a>(
        &mut self,
        node: Node<'a>,
        spot: Spot,
        mut resource: usize,
        is_regular: bool,
        peers: &[Node<'a>],
        findings: &mut Findings,
    ) {
        if self.subschemas.contains_key(&spot) {
            return;
        }
        let id = node.text(if self.parts[spot.0].draft == Draft::Draft4 {
            "id"
        } else {
            "$id"
        });
        let old_anchor = id.and_then(|id| id.strip_prefix('#'));
        if let Some(id) = id.filter(|_| old_anchor.is_none())
            && let Ok(url) = self.resources[resource].url.join(id.trim_end_matches('#'))
        {
            self.resources.push(Resource {
                url,
                spot: spot.clone(),
            });
            resource = self.resources.len() - 1;
        }
        for anchor in [
            old_anchor,
            node.text("$anchor"),
            node.text("$dynamicAnchor"),
        ]
        .into_iter()
        .flatten()
        {
            self.anchors.insert(
                (self.resources[resource].spot.clone(), anchor.to_owned()),
                spot.clone(),
            );
        }
        if let Some(reference) = node.text("$ref") {
            self.pending
                .push((spot.clone(), resource, reference.to_owned()));
        }
        if node
            .child("$dynamicRef")
            .or(node.child("$recursiveRef"))
            .is_some()
        {
            self.dynamic = Some(spot.clone());
        }
        let peers = [peers, &[node]].concat();
        lint::misspellings(node, &peers, findings);
        lint::rounded_numbers(node, findings);
        let mut in_place = Vec::new();
        for (keyword, pointer, inner) in subschemas(node, &spot.1) {
            let same_value = IN_PLACE.contains(&keyword);
            in_place.extend(same_value.then(|| (spot.0, pointer.clone())));
            let peers = if same_value { &peers[..] } else { &[] };
            self.walk(
                inner,
                (spot.0, pointer),
                resource,
                is_regular,
                peers,
                findings,
            );
        }
        self.subschemas.insert(
            spot,
            Subschema {
                in_place,
                is_regular,
            },
        );
    }

    fn follow(
        &mut self,
        (from, base, reference): (Spot, usize, String),
        reader: &mut Reader<'_>,
        findings: &mut Findings,
    ) -> Option<()> {
        let document = self.parts[from.0].document.clone();
        let at = || document.root().nearest(&from.1).nearest("/$ref");
        let (address, fragment) = reference.split_once('#').unwrap_or((&reference, ""));
        let url = self.resources[base].url.join(address).ok();
        let named = || {
            self.resources
                .iter()
                .position(|resource| Some(&resource.url) == url.as_ref())
        };
        let resource = if address.is_empty() {
            base
        } else if let Some(resource) = named() {
            resource
        } else if url
            .as_ref()
            .is_some_and(|url| url.host_str() == Some("json-schema.org"))
        {
            return Some(());
        } else {
            self.open(
                &percent_decode_str(address).decode_utf8_lossy(),
                at(),
                reader,
                findings,
            )?
        };
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let Some(target) = self.target(resource, &fragment) else {
            findings.push(self.dead_end(at(), &reference, resource, &fragment));
            return None;
        };
        if !self.subschemas.contains_key(&target) {
            let document = self.parts[target.0].document.clone();
            self.walk(
                document.root().nearest(&target.1),
                target.clone(),
                resource,
                false,
                &[],
                findings,
            );
        }
        self.refs.insert(from, target);
        Some(())
    }

    fn open(
        &mut self,
        written: &str,
        at: Node<'_>,
        reader: &mut Reader<'_>,
        findings: &mut Findings,
    ) -> Option<usize> {
        let file = reader.locate(written, at, findings)?;
        let is_file = |resource: &Resource| {
            resource.spot.1.is_empty()
                && self.parts[resource.spot.0].document.source.path == *file.path
        };
        if let Some(resource) = self.resources.iter().rposition(is_file) {
            return Some(resource);
        }
        if self.parts.len() >= MOST_FILES {
            findings.push(at.error(
                CODE,
                format!("the schema goes past the limit of {MOST_FILES} files"),
            ));
            return None;
        }
        if self.unreadable.contains(&*file.path) {
            return None;
        }
        let Some(document) = reader.properties.read(&file, findings) else {
            self.unreadable.insert(file.path.to_string());
            return None;
        };
        let resource = self.add_part(Arc::new(document), "", findings);
        let top = &self.resources[resource].spot;
        self.resources
            .iter()
            .rposition(|resource| resource.spot == *top)
    }

    fn target(&self, resource: usize, fragment: &str) -> Option<Spot> {
        let (part, start) = &self.resources[resource].spot;
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return self
                .anchors
                .get(&((*part, start.clone()), fragment.to_owned()))
                .cloned();
        }
        let pointer = format!("{start}{fragment}");
        let value = self.parts[*part].document.value.pointer(&pointer)?;
        (value.is_object() || value.is_boolean()).then_some((*part, pointer))
    }

    fn dead_end(
        &self,
        at: Node<'_>,
        reference: &str,
        resource: usize,
        fragment: &str,
    ) -> Diagnostic {
        let top = self.node(&self.resources[resource].spot);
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
