//! A parsed file, with the place where each of its keys and values was written.

use std::sync::Arc;

use serde_json::Value;

use super::{SourceFile, SourceRange};

/// Where a value was written. Its children are in the order of the value's own.
#[derive(Debug, Clone, Default)]
pub struct Marks {
    pub key: Option<SourceRange>,
    pub value: SourceRange,
    /// The value is unquoted or comes from `${…}`, so its type may still be read from its text.
    pub untyped: bool,
    /// The name of the first `${NAME}` in the value that is not set.
    pub unresolved: Option<Box<str>>,
    /// If the whole value is one reference to a property, this is that property's text.
    pub filled: Option<Box<str>>,
    /// The value's place in a depth-first walk, from which its pointer is found on demand.
    pub order: u32,
    pub children: Vec<Marks>,
}

impl Marks {
    pub fn new(value: SourceRange, untyped: bool, children: Vec<Self>) -> Self {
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
        for child in &mut self.children {
            child.number(next);
        }
    }
}

#[derive(Debug)]
pub struct Document {
    pub source: Arc<SourceFile>,
    pub value: Value,
    pub marks: Marks,
    /// The secrets that `${…}` put into the document.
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
}
