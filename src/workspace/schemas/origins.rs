//! Leads from a place in a bundled schema back to the line where it was written.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::gate::SchemaSource;
use crate::location::Excerpt;
use crate::workspace::source::{Document, Node};

/// A stretch of the bundle that was copied from a file.
struct CopiedSchema {
    /// Its pointer in the bundle.
    pointer: String,
    document: Arc<Document>,
    /// Its pointer in `document`.
    original: String,
}

#[derive(Default)]
pub struct Origins {
    /// A copy may lie inside an earlier one, so the later ones are tried first.
    copies: Vec<CopiedSchema>,
    /// The pointer in the bundle of each absolute `$id`.
    ids: HashMap<String, String>,
    /// Excerpts by pointer, because a recheck asks for the same lines for every stored output.
    excerpts: Mutex<HashMap<String, Excerpt>>,
}

impl Origins {
    /// Records that `pointer` in the bundle is a copy of `original` in `document`.
    pub fn add_copy(&mut self, pointer: &str, document: &Arc<Document>, original: &str) {
        self.copies.push(CopiedSchema {
            pointer: pointer.to_owned(),
            document: document.clone(),
            original: original.to_owned(),
        });
    }

    pub fn add_id(&mut self, id: String, pointer: String) {
        self.ids.insert(id, pointer);
    }

    pub fn copies_at(&self, pointer: &str) -> usize {
        self.copies
            .iter()
            .filter(|copy| copy.pointer == pointer)
            .count()
    }

    /// Where `pointer` in the bundle was written, or as near to that as a file goes.
    pub fn node(&self, pointer: &str) -> Option<Node<'_>> {
        let mut candidates = self.copies.iter().rev().filter_map(|copy| {
            let rest = pointer.strip_prefix(&copy.pointer)?;
            let is_inside = rest.is_empty() || rest.starts_with('/');
            is_inside.then(|| (&copy.document, format!("{}{rest}", copy.original)))
        });
        let innermost = candidates.clone().next();
        let exact =
            candidates.find(|(document, pointer)| document.value.pointer(pointer).is_some());
        let (document, pointer) = exact.or(innermost)?;
        Some(document.root().nearest(&pointer))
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
