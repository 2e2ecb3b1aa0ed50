//! What an `output_schema` made of a reply.

use super::{Label, Phrase, Quote};
use crate::gate::{Shape, ShapeError};
use crate::text::counted;

/// It needs no run, so it also serves for a stored reply that today's schema has judged.
#[derive(Debug, Clone, Copy)]
pub struct ShapeNode<'a> {
    pub record: &'a Shape,
}

impl<'a> ShapeNode<'a> {
    pub const NAME: &'static str = "output_schema";

    pub fn new(record: &'a Shape) -> Self {
        Self { record }
    }

    pub fn state(self) -> Label {
        Label::of_test(self.record.is_valid())
    }

    /// "output_schema", or "output_schema: 2 errors".
    pub fn long_name(self) -> String {
        match self.record.errors.len() {
            0 => Self::NAME.to_owned(),
            errors => format!("{}: {}", Self::NAME, counted(errors, "error")),
        }
    }

    /// The packaging that was taken off the reply before it was judged: "without a and b".
    pub fn removed(self) -> Option<String> {
        let names: Vec<&str> = self.record.removed.iter().map(|part| part.name()).collect();
        (!names.is_empty()).then(|| format!("without {}", names.join(" and ")))
    }

    pub fn findings(self) -> impl Iterator<Item = FindingNode<'a>> {
        self.record.errors.iter().map(FindingNode::new)
    }
}

/// One way in which a text does not meet its schema.
#[derive(Debug, Clone, Copy)]
pub struct FindingNode<'a> {
    pub record: &'a ShapeError,
}

impl<'a> FindingNode<'a> {
    pub fn new(record: &'a ShapeError) -> Self {
        Self { record }
    }

    pub fn state(self) -> Label {
        Label::of_test(false)
    }

    /// Its kind and its place, without a word of the reply's values.
    pub fn headline(self) -> Phrase {
        Phrase(self.record.headline())
    }

    /// Its kind, its place and what is wrong.
    pub fn description(self) -> Phrase {
        Phrase(self.record.to_string())
    }

    /// As [`Self::description`], to stand under the marked text, where it needs no line and column.
    pub fn note(self) -> Phrase {
        let error = self.record;
        if error.pointer.is_empty() {
            Phrase(format!("{}: {}", error.kind.name(), error.message))
        } else {
            self.description()
        }
    }

    /// The file and line of the schema's rule that objects.
    pub fn rule_location(self) -> Option<Phrase> {
        let rule = self.record.rule.as_ref()?;
        Some(Phrase(rule.location.to_string()))
    }

    /// The line of the schema that objects.
    pub fn rule_text(self) -> Option<Quote<'a>> {
        let rule = self.record.rule.as_ref()?;
        Some(Quote(rule.text.trim()))
    }
}
