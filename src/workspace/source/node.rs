//! A cursor into a document, which can report a problem at the place of its key or value.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::{Document, Marks, SourceRange};
use crate::location::{Excerpt, Location};
use crate::text::{child_pointer, shorten};
use crate::workspace::{Diagnostic, Severity};

/// Comparing this many keys is quicker than hashing one.
const FEW_KEYS: usize = 16;

impl Document {
    pub fn root(&self) -> Node<'_> {
        Node {
            document: self,
            value: &self.value,
            marks: &self.marks,
            on_key: false,
        }
    }
}

/// A value in a document. The methods that read the keys of an artifact are in `format::keys`.
#[derive(Debug, Clone, Copy)]
pub struct Node<'a> {
    pub document: &'a Document,
    pub value: &'a Value,
    pub marks: &'a Marks,
    on_key: bool,
}

impl<'a> Node<'a> {
    fn nth(self, index: usize, value: &'a Value) -> Self {
        // A list that `${…}` brought in has no marks of its own.
        Self {
            value,
            marks: self.marks.children.get(index).unwrap_or(self.marks),
            on_key: false,
            ..self
        }
    }

    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        let members = self.value.as_object().into_iter().flatten().enumerate();
        members.map(move |(index, (key, value))| (key.as_str(), self.nth(index, value)))
    }

    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(move |(index, value)| self.nth(index, value))
    }

    /// The elements of this list that are text, each with its node.
    pub fn texts(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.elements()
            .filter_map(|node| Some((node.as_str()?, node)))
    }

    /// The member or element `key`, even if it is null. This is for names that the format tables
    /// cannot declare: those that the user chose, and the keywords of JSON Schema.
    pub fn child(self, key: &str) -> Option<Self> {
        match self.value {
            Value::Object(map) if map.len() <= FEW_KEYS || map.contains_key(key) => self
                .members()
                .find(|(name, _)| *name == key)
                .map(|(_, node)| node),
            Value::Array(items) => key
                .parse()
                .ok()
                .and_then(|index| Some(self.nth(index, items.get(index)?))),
            _ => None,
        }
    }

    pub fn non_null(self) -> Option<Self> {
        if self.value.is_null() {
            None
        } else {
            Some(self)
        }
    }

    /// The node at a JSON pointer, or as near to it as the document goes.
    pub fn nearest(self, pointer: &str) -> Self {
        let mut node = self;
        for key in pointer.split('/').skip(1) {
            let Some(child) = node.child(&key.replace("~1", "/").replace("~0", "~")) else {
                break;
            };
            node = child;
        }
        node
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.value.as_str()
    }

    /// A number as it was spelled, such as `3.10` or `+49`.
    pub fn spelling(self) -> &'a str {
        self.marks
            .filled
            .as_deref()
            .unwrap_or_else(|| self.marks.value.text(&self.document.source))
    }

    /// Whether the value of this key has a YAML anchor that the file uses elsewhere.
    pub fn is_aliased(self) -> bool {
        let text = &self.document.source.text;
        let after_key = self.marks.key.and_then(|key| text.get(key.end as usize..));
        let anchor = after_key.and_then(|rest| {
            let value = rest.trim_start().strip_prefix(':')?.trim_start();
            value.strip_prefix('&')?.split_whitespace().next()
        });
        anchor.is_some_and(|name| text.contains(&format!("*{name}")))
    }

    /// This node and all below it, in the order of the file.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            let first = pending.len();
            pending.extend(
                node.members()
                    .map(|(_, member)| member)
                    .chain(node.elements()),
            );
            pending[first..].reverse();
            Some(node)
        })
    }

    /// Reads a type that another module defines, and reports its complaint at the right line.
    pub fn deserialize<T: DeserializeOwned>(
        self,
        code: &'static str,
    ) -> Result<T, Box<Diagnostic>> {
        serde_path_to_error::deserialize(self.value).map_err(|error| {
            let mut pointer = String::new();
            for segment in error.path() {
                match segment {
                    Segment::Seq { index } => pointer = format!("{pointer}/{index}"),
                    Segment::Map { key } | Segment::Enum { variant: key } => {
                        pointer = child_pointer(&pointer, key)
                    }
                    Segment::Unknown => {}
                }
            }
            let complaint = error.inner().to_string();
            Box::new(self.nearest(&pointer).error(code, shorten(&complaint, 400)))
        })
    }

    /// The same node, reported at its key.
    pub fn key(self) -> Self {
        Self {
            on_key: true,
            ..self
        }
    }

    pub fn file(self) -> &'a str {
        &self.document.source.path
    }

    /// What to underline: a scalar beside its key, else the key, else the start of the value.
    fn range(self) -> SourceRange {
        let Marks {
            key,
            value,
            children,
            ..
        } = self.marks;
        match key {
            Some(key) if self.on_key || key.line != value.line || !children.is_empty() => *key,
            _ if children.is_empty() => *value,
            _ => children[0].key.unwrap_or(*value),
        }
    }

    pub fn location(self) -> Location {
        self.range().location(&self.document.source)
    }

    pub fn excerpt(self) -> Excerpt {
        let source = &*self.document.source;
        let range = self.range();
        let text = match range.line_in(source) {
            Some(line) => line.to_owned(),
            None => {
                let rest = source.text.get(range.start as usize..).unwrap_or_default();
                shorten(rest, 120).into_owned()
            }
        };
        Excerpt {
            location: self.location(),
            text,
        }
    }

    pub fn pointer(self) -> String {
        let mut node = self.document.root();
        let mut pointer = String::new();
        while node.marks.order != self.marks.order {
            let children = &node.marks.children;
            let index = children.partition_point(|child| child.order <= self.marks.order) - 1;
            if let Value::Array(items) = node.value {
                pointer = format!("{pointer}/{index}");
                node = node.nth(index, &items[index]);
            } else if let Some((key, member)) = node.members().nth(index) {
                pointer = child_pointer(&pointer, key);
                node = member;
            } else {
                break;
            }
        }
        pointer
    }

    pub fn error(self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            pointer: self.pointer(),
            ..self.range().error(&self.document.source, code, message)
        }
    }

    pub fn warning(self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        self.error(code, message).lowered_to(Severity::Warning)
    }

    pub fn note(self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        self.error(code, message).lowered_to(Severity::Note)
    }
}
