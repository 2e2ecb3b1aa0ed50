//! A call to a tool.

use super::{Label, Meaning, Phrase, Quote};
use crate::run::ToolUse;

#[derive(Debug, Clone, Copy)]
pub struct ToolNode<'a> {
    pub record: &'a ToolUse,
}

impl<'a> ToolNode<'a> {
    pub fn new(record: &'a ToolUse) -> Self {
        Self { record }
    }

    pub fn name(self) -> Quote<'a> {
        Quote(&self.record.start.name)
    }

    pub fn state(self) -> Label {
        match &self.record.end {
            Some(end) if end.error.is_some() => Label::new("!", "failed", Meaning::Bad),
            Some(_) => Label::new("→", "called", Meaning::Quiet),
            None if self.record.span.is_open() => Label::RUNNING,
            None => Label::new("■", "cut short", Meaning::Stopped),
        }
    }

    /// JSON text.
    pub fn arguments(self) -> Quote<'a> {
        Quote(&self.record.start.arguments)
    }

    /// What it returned, once it has ended.
    pub fn result(self) -> Option<Quote<'a>> {
        self.record.end.as_ref().map(|end| Quote(&end.result))
    }

    pub fn error(self) -> Option<Quote<'a>> {
        self.record.end.as_ref()?.error.as_deref().map(Quote)
    }

    /// The error and the result together, as the agent was given them.
    pub fn as_told(self) -> Option<Phrase> {
        self.record.end.as_ref().map(|end| Phrase(end.as_told()))
    }

    /// "replayed", if the result is an earlier run's.
    pub fn source(self) -> Option<&'static str> {
        self.record.end.as_ref()?.replayed.then_some("replayed")
    }
}
