//! Text with inks, and what each ink looks like.

use std::ops::Range;

use ratatui::style::{Color, Modifier, Style};

use super::wrap::width;
use crate::report::{Report, Tone};

/// How a piece of text is drawn. The screen has more inks than a report has kinds of emphasis.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Ink {
    #[default]
    Plain,
    Dim,
    Strong,
    Accent,
    Good,
    Bad,
    Warn,
    Doubt,
    Key,
    Literal,
    Added,
    Removed,
}

impl Ink {
    /// The colours are mid-tones, which read on a light background as on a dark one.
    pub fn style(self) -> Style {
        let colour = |index| Style::new().fg(Color::Indexed(index));
        match self {
            Self::Plain => Style::new(),
            Self::Dim => colour(244),
            Self::Strong => Style::new().add_modifier(Modifier::BOLD),
            Self::Accent => colour(32).add_modifier(Modifier::BOLD),
            Self::Good => colour(35),
            Self::Bad => colour(167),
            Self::Warn => colour(172),
            Self::Doubt => colour(134),
            Self::Key => colour(32),
            Self::Literal => colour(30),
            Self::Added => colour(35).add_modifier(Modifier::BOLD),
            Self::Removed => colour(167).add_modifier(Modifier::CROSSED_OUT),
        }
    }
}

impl From<Tone> for Ink {
    fn from(of_report: Tone) -> Self {
        match of_report {
            Tone::Plain => Self::Plain,
            Tone::Dim => Self::Dim,
            Tone::Heading => Self::Strong,
            Tone::Good => Self::Good,
            Tone::Bad => Self::Bad,
            Tone::Warn => Self::Warn,
            Tone::Added => Self::Added,
            Tone::Removed => Self::Removed,
        }
    }
}

impl From<Report> for Styled {
    fn from(report: Report) -> Self {
        let mut styled = Self::default();
        for line in report.lines {
            for span in line {
                styled.push(span.text, span.tone);
            }
            styled.push("\n", Ink::Plain);
        }
        styled
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Styled {
    text: String,
    /// Where each ink starts.
    runs: Vec<(usize, Ink)>,
}

impl Styled {
    pub fn new(text: impl AsRef<str>, ink: impl Into<Ink>) -> Self {
        Self::default().with(text, ink)
    }

    pub fn with(mut self, text: impl AsRef<str>, ink: impl Into<Ink>) -> Self {
        self.push(text, ink);
        self
    }

    pub fn push(&mut self, text: impl AsRef<str>, ink: impl Into<Ink>) {
        let text = text.as_ref();
        let ink = ink.into();
        if !text.is_empty() && self.runs.last().is_none_or(|(_, last)| *last != ink) {
            self.runs.push((self.text.len(), ink));
        }
        self.text.push_str(text);
    }

    /// Adds `separator`, unless there is nothing before it yet.
    pub fn separate(&mut self, separator: &str, ink: Ink) {
        if !self.text.is_empty() {
            self.push(separator, ink);
        }
    }

    pub fn append(&mut self, other: &Self) {
        for (text, ink) in other.pieces(0..other.text.len()) {
            self.push(text, ink);
        }
    }

    pub fn then(mut self, other: &Self) -> Self {
        self.append(other);
        self
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn width(&self) -> usize {
        width(&self.text)
    }

    /// The parts of `range`, each in one ink.
    pub(super) fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = (&str, Ink)> {
        let first = self
            .runs
            .partition_point(|(start, _)| *start <= range.start)
            .saturating_sub(1);
        let runs = self
            .runs
            .iter()
            .enumerate()
            .skip(first)
            .take_while(move |(_, (start, _))| *start < range.end);
        runs.map(move |(index, (start, ink))| {
            let end = self
                .runs
                .get(index + 1)
                .map_or(self.text.len(), |(next, _)| *next);
            (
                &self.text[range.start.max(*start)..range.end.min(end)],
                *ink,
            )
        })
    }
}
