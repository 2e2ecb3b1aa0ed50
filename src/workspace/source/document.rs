//! A parsed file, and a cursor into it that can say where each key and value was written.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::SourceFile;
use crate::location::{Excerpt, Location};
use crate::text::{child_pointer, shorten};
use crate::workspace::{Diagnostic, Severity};

/// A longer line, as in minified JSON, is not quoted.
const LONGEST_QUOTED_LINE: usize = 2000;
/// Comparing this many keys is quicker than hashing one.
const FEW_KEYS: usize = 16;

/// A stretch of a file: byte offsets, and the line and column of its start.
#[derive(Debug, Clone, Copy, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub line: u32,
    pub column: u32,
}

impl Span {
    pub fn text(self, source: &SourceFile) -> &str {
        source
            .text
            .get(self.start as usize..self.end as usize)
            .unwrap_or_default()
    }

    fn location(self, source: &SourceFile) -> Location {
        Location {
            file: source.path.clone(),
            line: self.line.max(1) as usize,
            column: self.column.max(1) as usize,
        }
    }

    pub fn line_in(self, source: &SourceFile) -> Option<&str> {
        let (bytes, at) = (source.text.as_bytes(), self.start as usize);
        let window =
            at.saturating_sub(LONGEST_QUOTED_LINE)..bytes.len().min(at + LONGEST_QUOTED_LINE);
        let start = memchr::memrchr2(b'\n', b'\r', bytes.get(window.start..at)?)
            .map_or(0, |i| window.start + i + 1);
        let end =
            memchr::memchr2(b'\n', b'\r', &bytes[at..window.end]).map_or(bytes.len(), |i| at + i);
        source
            .text
            .get(start..end)
            .filter(|line| line.len() <= LONGEST_QUOTED_LINE)
    }

    pub fn error(
        self,
        source: &SourceFile,
        code: &'static str,
        message: impl Into<String>,
    ) -> Diagnostic {
        let underlined = self
            .text(source)
            .chars()
            .take_while(|c| !matches!(c, '\n' | '\r'));
        Diagnostic {
            location: self.location(source),
            source_line: self.line_in(source).unwrap_or_default().to_owned(),
            width: underlined.take(LONGEST_QUOTED_LINE).count().max(1),
            ..Diagnostic::in_file("", code, message)
        }
    }
}

/// Where a value was written. Its children are in the order of the value's own.
#[derive(Debug, Clone, Default)]
pub struct Marks {
    pub key: Option<Span>,
    pub value: Span,
    /// Unquoted or the result of `${…}`, so its type may still be read from its text.
    pub untyped: bool,
    /// The first `${NAME}` in it that has no value.
    pub unresolved: Option<Box<str>>,
    /// The text of the property that it is one whole reference to.
    pub filled: Option<Box<str>>,
    /// Its place in a depth-first walk, from which its pointer is found when one is needed.
    pub order: u32,
    pub children: Vec<Marks>,
}

impl Marks {
    pub fn new(value: Span, untyped: bool, children: Vec<Self>) -> Self {
        Self {
            value,
            untyped,
            children,
            ..Self::default()
        }
    }

    fn number(&mut self, next: &mut u32) {
        self.order = *next;
        *next += 1;
        self.children
            .iter_mut()
            .for_each(|child| child.number(next));
    }
}

#[derive(Debug)]
pub struct Document {
    pub source: Arc<SourceFile>,
    pub value: Value,
    pub marks: Marks,
    /// The secrets that `${…}` put into it.
    pub secrets: Vec<String>,
}

impl Document {
    pub fn new(source: Arc<SourceFile>, value: Value, mut marks: Marks) -> Self {
        marks.number(&mut 0);
        Self {
            source,
            value,
            marks,
            secrets: Vec::new(),
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node {
            document: self,
            value: &self.value,
            marks: &self.marks,
            on_key: false,
        }
    }
}

/// A value in a document. The methods that take a `path` follow `/`-separated keys, and treat
/// a value of the wrong type as absent, because the format check has already reported it.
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

    /// The member or element `key`, even if it is null.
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

    pub fn get(self, path: &str) -> Option<Self> {
        path.split('/')
            .try_fold(self, Self::child)
            .filter(|node| !node.value.is_null())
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

    /// A text, with its node for reporting on it.
    pub fn named(self, path: &str) -> Option<(&'a str, Self)> {
        self.get(path).and_then(|node| Some((node.as_str()?, node)))
    }

    pub fn text(self, path: &str) -> Option<&'a str> {
        self.get(path)?.as_str()
    }

    pub fn string(self, path: &str) -> Option<String> {
        self.text(path).map(str::to_owned)
    }

    pub fn flag(self, path: &str) -> Option<bool> {
        self.get(path)?.value.as_bool()
    }

    pub fn whole(self, path: &str) -> Option<u64> {
        self.get(path)?.value.as_u64()
    }

    pub fn number(self, path: &str) -> Option<f64> {
        self.get(path)?.value.as_f64()
    }

    pub fn object(self, path: &str) -> serde_json::Map<String, Value> {
        self.get(path)
            .and_then(|node| node.value.as_object())
            .cloned()
            .unwrap_or_default()
    }

    pub fn items(self, path: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get(path).into_iter().flat_map(Self::elements)
    }

    pub fn entries(self, path: &str) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        self.get(path).into_iter().flat_map(Self::members)
    }

    pub fn names(self, path: &str) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        self.items(path)
            .filter_map(|node| Some((node.as_str()?, node)))
    }

    pub fn strings(self, path: &str) -> Vec<String> {
        self.names(path).map(|(name, _)| name.to_owned()).collect()
    }

    /// This node and all below it.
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
            let pointer =
                error
                    .path()
                    .iter()
                    .fold(String::new(), |pointer, segment| match segment {
                        Segment::Seq { index } => format!("{pointer}/{index}"),
                        Segment::Map { key } | Segment::Enum { variant: key } => {
                            child_pointer(&pointer, key)
                        }
                        Segment::Unknown => pointer,
                    });
            Box::new(
                self.nearest(&pointer)
                    .error(code, shorten(&error.inner().to_string(), 400)),
            )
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

    fn span(self) -> Span {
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
        self.span().location(&self.document.source)
    }

    pub fn excerpt(self) -> Excerpt {
        let (source, span) = (&*self.document.source, self.span());
        let rest = || {
            shorten(
                source.text.get(span.start as usize..).unwrap_or_default(),
                120,
            )
            .into_owned()
        };
        Excerpt {
            location: self.location(),
            text: span.line_in(source).map_or_else(rest, str::to_owned),
        }
    }

    pub fn pointer(self) -> String {
        let (mut node, mut pointer) = (self.document.root(), String::new());
        while node.marks.order != self.marks.order {
            let index = node
                .marks
                .children
                .partition_point(|child| child.order <= self.marks.order)
                - 1;
            (pointer, node) = match node.value {
                Value::Array(items) => {
                    (format!("{pointer}/{index}"), node.nth(index, &items[index]))
                }
                _ => match node.members().nth(index) {
                    Some((key, member)) => (child_pointer(&pointer, key), member),
                    None => break,
                },
            };
        }
        pointer
    }

    pub fn error(self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            pointer: self.pointer(),
            ..self.span().error(&self.document.source, code, message)
        }
    }

    pub fn warning(self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        self.error(code, message).lowered_to(Severity::Warning)
    }

    pub fn note(self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        self.error(code, message).lowered_to(Severity::Note)
    }
}
