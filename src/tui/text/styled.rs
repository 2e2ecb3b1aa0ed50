//! Text with tones, and what each tone looks like.

use std::ops::Range;

use ratatui::style::{Color, Modifier, Style};

use super::wrap::width;
use crate::gate::Outcome;
use crate::report::Report;
use crate::run::Status;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tone {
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

impl Tone {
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

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Passed => Self::Good,
            Status::Flagged => Self::Warn,
            Status::Unverified => Self::Doubt,
            Status::Failed | Status::Invalid | Status::Rejected => Self::Bad,
            Status::Cancelled | Status::Interrupted => Self::Dim,
        }
    }
}

impl From<Outcome> for Tone {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Good,
            Outcome::Fail | Outcome::NeedsRevision => Self::Warn,
            Outcome::Unrecognised | Outcome::Error => Self::Doubt,
        }
    }
}

impl From<Report> for Styled {
    fn from(report: Report) -> Self {
        let mut styled = Self::default();
        for line in report.lines {
            for span in line {
                let tone = match span.tone {
                    crate::report::Tone::Plain => Tone::Plain,
                    crate::report::Tone::Dim => Tone::Dim,
                    crate::report::Tone::Heading => Tone::Strong,
                    crate::report::Tone::Good => Tone::Good,
                    crate::report::Tone::Bad => Tone::Bad,
                    crate::report::Tone::Warn => Tone::Warn,
                    crate::report::Tone::Added => Tone::Added,
                    crate::report::Tone::Removed => Tone::Removed,
                };
                styled.push(span.text, tone);
            }
            styled.push("\n", Tone::Plain);
        }
        styled
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Styled {
    text: String,
    /// Where each tone starts.
    runs: Vec<(usize, Tone)>,
}

impl Styled {
    pub fn new(text: impl AsRef<str>, tone: impl Into<Tone>) -> Self {
        Self::default().with(text, tone)
    }

    pub fn with(mut self, text: impl AsRef<str>, tone: impl Into<Tone>) -> Self {
        self.push(text, tone);
        self
    }

    pub fn push(&mut self, text: impl AsRef<str>, tone: impl Into<Tone>) {
        let (text, tone) = (text.as_ref(), tone.into());
        if !text.is_empty() && self.runs.last().is_none_or(|(_, last)| *last != tone) {
            self.runs.push((self.text.len(), tone));
        }
        self.text.push_str(text);
    }

    pub fn append(&mut self, other: &Self) {
        other
            .pieces(0..other.text.len())
            .for_each(|(text, tone)| self.push(text, tone));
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

    /// The parts of `range`, each in one tone.
    pub(super) fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = (&str, Tone)> {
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
        runs.map(move |(index, (start, tone))| {
            let end = self
                .runs
                .get(index + 1)
                .map_or(self.text.len(), |(next, _)| *next);
            (
                &self.text[range.start.max(*start)..range.end.min(end)],
                *tone,
            )
        })
    }
}
