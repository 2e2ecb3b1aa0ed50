//! Text with tones, which the command line prints and the inspector draws. A tone only ever
//! repeats what the words and marks say.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::tree::{Label, Meaning};
use crate::redact::Redactor;

use crate::text::visible;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Dim,
    Heading,
    Good,
    Bad,
    Warn,
    Added,
    Removed,
}

/// A stretch of a line in one tone. Its text is on one line, with no tab and no other control
/// character.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    pub tone: Tone,
    pub text: String,
}

pub type Line = Vec<Span>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    pub lines: Vec<Line>,
}

impl Tone {
    pub fn of(self, text: impl AsRef<str>) -> Span {
        let mut text = visible(text.as_ref()).into_owned();
        if memchr::memchr2(b'\n', b'\t', text.as_bytes()).is_some() {
            text = text.replace('\n', " ").replace('\t', "    ");
        }
        Span { tone: self, text }
    }
}

impl From<Meaning> for Tone {
    fn from(meaning: Meaning) -> Self {
        match meaning {
            Meaning::Neutral | Meaning::Busy => Self::Plain,
            Meaning::Quiet => Self::Dim,
            Meaning::Good => Self::Good,
            Meaning::Bad | Meaning::Objection => Self::Bad,
            Meaning::Warning | Meaning::Doubt | Meaning::Stopped => Self::Warn,
        }
    }
}

impl From<Label> for Span {
    fn from(label: Label) -> Self {
        Tone::from(label.meaning).of(label.to_string())
    }
}

impl Span {
    /// A label's mark and a space, to open a line.
    pub(super) fn mark_of(label: Label) -> Self {
        Tone::from(label.meaning).of(format!("{} ", label.mark))
    }

    /// A tick or a cross and a space, to open a line.
    pub(crate) fn mark(is_good: bool) -> Self {
        Self::mark_of(Label::of_test(is_good))
    }
}

impl Report {
    pub fn line(&mut self, indent: usize, spans: impl IntoIterator<Item = Span>) {
        let mut line = Line::new();
        if indent > 0 {
            line.push(Tone::Plain.of(" ".repeat(indent)));
        }
        line.extend(spans);
        self.lines.push(line);
    }

    pub fn redacted(mut self, redactor: &Redactor) -> Self {
        for span in self.lines.iter_mut().flatten() {
            if redactor.finds(&span.text) {
                span.text = redactor.text(&span.text).into_owned();
            }
        }
        self
    }

    /// Adds an empty line, unless there is one already or nothing has been said.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(Line::new());
        }
    }

    pub fn heading(&mut self, text: impl AsRef<str>) {
        self.gap();
        self.line(0, [Tone::Heading.of(text)]);
    }

    /// Adds someone else's words behind a bar, so that no line of theirs can pass for one of ours.
    pub fn quote(&mut self, indent: usize, text: impl AsRef<str>) {
        for line in text.as_ref().lines() {
            self.line(indent, [Tone::Dim.of("│ "), Tone::Plain.of(line)]);
        }
    }

    /// Adds rows with their cells lined up in columns.
    pub fn table(&mut self, indent: usize, rows: Vec<Line>) {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let width = |column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &Span| cell.text.width())
                .max()
        };
        let widths: Vec<usize> = (0..columns).filter_map(width).collect();
        for mut row in rows {
            while row.pop_if(|cell| cell.text.is_empty()).is_some() {}
            // The last cell of a row needs no padding.
            for (cell, width) in row.iter_mut().zip(&widths).rev().skip(1) {
                cell.text += &" ".repeat(width - cell.text.width() + 2);
            }
            self.line(indent, row);
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.lines {
            for span in line {
                f.write_str(&span.text)?;
            }
            f.write_str("\n")?;
        }
        Ok(())
    }
}
