//! A problem at a place in a file, and its compiler-style rendering.

use std::borrow::Cow;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::source::SYNTAX_ERROR;
use crate::location::Location;
use crate::redact::{HIDDEN, Redactor, holds_credential};
use crate::suggest::joined;
use crate::text::visible;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: &'static str,
    /// What is wrong. `full_message` adds `used_by` to it.
    pub message: String,
    /// For a fault in a schema file, the keys in other files that name the schema.
    pub used_by: Vec<Location>,
    pub location: Location,
    /// The JSON pointer of the value in its file.
    pub pointer: String,
    pub suggestion: Option<String>,
    /// The text of `location`'s line, or empty if there is none to quote.
    pub source_line: String,
    /// How many characters to underline from `location`'s column.
    pub width: usize,
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.full_message(), self.location)
    }
}

impl Diagnostic {
    /// An error about a file as a whole.
    pub(super) fn in_file(file: &str, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            message: message.into(),
            used_by: Vec::new(),
            location: Location {
                file: file.to_owned(),
                line: 1,
                column: 1,
            },
            pointer: String::new(),
            suggestion: None,
            source_line: String::new(),
            width: 0,
        }
    }

    pub(super) fn help(self, suggestion: impl Into<String>) -> Self {
        Self {
            suggestion: Some(suggestion.into()),
            ..self
        }
    }

    pub(super) fn lowered_to(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// `used_by` as a remark such as "(used by a.yaml:3 and b.yaml:3)", unless it is empty.
    pub fn users_remark(&self) -> Option<String> {
        if self.used_by.is_empty() {
            return None;
        }
        let users = self.used_by.iter().map(Location::to_string).collect();
        Some(format!("(used by {})", joined(users, "and")))
    }

    pub fn full_message(&self) -> Cow<'_, str> {
        match self.users_remark() {
            Some(users) => Cow::Owned(format!("{} {users}", self.message)),
            None => Cow::Borrowed(&self.message),
        }
    }

    pub(super) fn redacted(mut self, redactor: &Redactor) -> Self {
        // A file that does not parse has not told the redactor its secrets.
        if self.code == SYNTAX_ERROR
            && let Some(value) = credential_start(&self.source_line)
        {
            self.source_line
                .replace_range(value.., &format!(" {HIDDEN}"));
        }
        let texts = [&mut self.message, &mut self.pointer, &mut self.source_line];
        let users = self.used_by.iter_mut().map(|user| &mut user.file);
        for text in texts.into_iter().chain(&mut self.suggestion).chain(users) {
            if redactor.finds(text) {
                *text = redactor.text(text).into_owned();
            }
        }
        self
    }

    /// Renders the diagnostic as a compiler would, with control characters made visible.
    pub fn render(&self, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let Location { file, line, column } = &self.location;
        let message = self.full_message();
        let title = Group::with_title(level.primary_title(visible(&message)).id(self.code));
        let source = visible(&self.source_line);
        let mut group = if source.is_empty() {
            title.element(Origin::path(visible(file)).line(*line).char_column(*column))
        } else {
            let offset = |characters| {
                source
                    .char_indices()
                    .nth(characters)
                    .map_or(source.len(), |(at, _)| at)
            };
            let start = column.saturating_sub(1);
            let underline = AnnotationKind::Primary.span(offset(start)..offset(start + self.width));
            title.element(
                Snippet::source(&*source)
                    .line_start(*line)
                    .path(visible(file))
                    .annotation(underline),
            )
        };
        if let Some(suggestion) = &self.suggestion {
            group = group.element(Level::HELP.message(visible(suggestion)));
        }
        let renderer = if colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group])
    }
}

/// The offset of the first value on a line of YAML that may be a credential, or a URL with one.
fn credential_start(line: &str) -> Option<usize> {
    let is_credential = |(colon, _): &(usize, &str)| {
        let key = line[..*colon]
            .trim_end()
            .rsplit([' ', '\t', '{', ','])
            .next()
            .unwrap_or_default();
        let value = &line[colon + 1..];
        holds_credential(key) && !value.trim().is_empty()
            || value.starts_with("//") && value.contains('@')
    };
    line.match_indices(':')
        .find(is_credential)
        .map(|(colon, _)| colon + 1)
}
