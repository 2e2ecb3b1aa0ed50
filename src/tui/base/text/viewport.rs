//! A window on a document. It is placed by a position in the text, never by a row number, so
//! nothing above or below it has to be measured.

use std::ops::Range;

use regex::Regex;

use super::doc::{Doc, Home, Underline};
use super::tint::Tint;
use super::wrap::{Segment, rows, segment_at, segment_from};

/// A longer underline is ruled only under its first row.
const RULED_BYTES: usize = 160;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Anchor {
    block: usize,
    offset: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scroll {
    /// Wherever the document's `home` says.
    #[default]
    Home,
    At(Anchor),
    /// A search match, kept near the top.
    Match(Anchor),
    Tail,
}

impl Scroll {
    pub const TOP: Self = Self::At(Anchor {
        block: 0,
        offset: 0,
    });
}

pub struct WrappedRow {
    pub(super) block: usize,
    pub(super) range: Range<usize>,
    pub(super) indent: usize,
    /// The underlines that are ruled on a line below it.
    pub(super) ruled: Vec<Underline>,
    pub(super) tints: Vec<Tint>,
}

impl WrappedRow {
    fn anchor(&self) -> Anchor {
        Anchor {
            block: self.block,
            offset: self.range.start,
        }
    }

    pub(super) fn has_a_line_below(&self) -> bool {
        !self.ruled.is_empty() || self.tints.iter().any(|tint| tint.is_pointed_at)
    }

    fn height(&self) -> usize {
        1 + usize::from(self.has_a_line_below())
    }
}

pub struct Viewport<'d, 'a> {
    pub doc: &'d Doc<'a>,
    pub width: usize,
    pub height: usize,
}

impl<'d, 'a> Viewport<'d, 'a> {
    pub fn new(doc: &'d Doc<'a>, area: ratatui::layout::Rect) -> Self {
        Self {
            doc,
            width: area.width.into(),
            height: area.height.into(),
        }
    }

    /// The rows on screen and, unless the whole document fits, how far down it they are, from 0
    /// to 1.
    pub fn visible(&self, scroll: Scroll) -> (Vec<WrappedRow>, Option<f64>) {
        let (top, last_top) = self.tops(scroll);
        let mut used = 0;
        let rows = self.rows_from(top).take_while(|row| {
            used += row.height();
            used - row.height() < self.height
        });
        let position = (last_top > Anchor::default())
            .then(|| self.bytes_before(top) as f64 / self.bytes_before(last_top) as f64);
        (rows.collect(), position)
    }

    /// This wraps the whole document.
    pub fn row_count(&self) -> usize {
        self.rows_from(Anchor::default()).count()
    }

    /// How many of the window's rows the document fills.
    pub fn rows_filled(&self) -> usize {
        self.rows_from(Anchor::default()).take(self.height).count()
    }

    /// How many rows are above the window. This wraps them all.
    pub fn rows_above(&self, scroll: Scroll) -> usize {
        let (top, _) = self.tops(scroll);
        self.rows_through(top).count().saturating_sub(1)
    }

    pub fn scrolled(&self, scroll: Scroll, by: isize) -> Scroll {
        let (top, last_top) = self.tops(scroll);
        let moved = match by {
            0.. => self.rows_from(top).take(by.unsigned_abs() + 1).last(),
            _ => self.rows_through(top).take(by.unsigned_abs() + 1).last(),
        };
        match moved.map(|row| row.anchor()) {
            Some(anchor) if anchor < last_top => Scroll::At(anchor),
            _ => Scroll::Tail,
        }
    }

    /// The match after the one that `from` shows, or the one before it. If `from` shows no match,
    /// it is the first or the last.
    pub fn find(&self, pattern: &Regex, from: Scroll, forward: bool) -> Option<Scroll> {
        let current = if let Scroll::Match(anchor) = from {
            Some(anchor)
        } else {
            None
        };
        let blocks = self.doc.blocks.iter().enumerate();
        let mut matches = blocks.flat_map(|(block, content)| {
            pattern.find_iter(content.text()).map(move |hit| Anchor {
                block,
                offset: hit.start(),
            })
        });
        let found = if forward {
            matches.find(|anchor| Some(*anchor) > current)
        } else {
            matches
                .take_while(|anchor| current.is_none_or(|current| *anchor < current))
                .last()
        };
        found.map(Scroll::Match)
    }

    /// As `find`, but it goes round to the other end of the document after the last match.
    pub fn find_round(&self, pattern: &Regex, from: Scroll, forward: bool) -> Option<Scroll> {
        self.find(pattern, from, forward)
            .or_else(|| self.find(pattern, Scroll::Home, forward))
    }

    /// The top row for `scroll`, and the lowest top row that still fills the window.
    fn tops(&self, scroll: Scroll) -> (Anchor, Anchor) {
        let end_of = |block| Anchor {
            block,
            offset: usize::MAX,
        };
        let last_top = self.top_that_shows(end_of(usize::MAX), self.height);
        let mut blocks = self.doc.blocks.iter().enumerate();
        let kept = blocks.find_map(|(block, content)| {
            let offset = content.keeps_in_view?;
            Some(Anchor { block, offset })
        });
        if let (Scroll::Home, Some(anchor)) = (scroll, kept) {
            let top = self.top_that_shows(anchor, self.height / 2 + 1);
            return (top.min(last_top), last_top);
        }
        let top = match (scroll, self.doc.home) {
            (Scroll::At(anchor), _) => anchor,
            (Scroll::Match(anchor), _) => self.top_that_shows(anchor, self.height / 3 + 1),
            (Scroll::Tail, _) | (Scroll::Home, Home::Tail) => last_top,
            (Scroll::Home, Home::Top) => Anchor::default(),
            (Scroll::Home, Home::Block(block)) => self
                .top_that_shows(end_of(block), self.height)
                .min(Anchor { block, offset: 0 }),
        };
        (top.min(last_top), last_top)
    }

    fn top_that_shows(&self, anchor: Anchor, within: usize) -> Anchor {
        let mut used = 0;
        let above = self
            .rows_through(anchor)
            .enumerate()
            .take_while(|(index, row)| {
                used += row.height();
                *index == 0 || used <= within
            });
        above
            .last()
            .map(|(_, row)| row.anchor())
            .unwrap_or_default()
    }

    fn bytes_before(&self, anchor: Anchor) -> usize {
        self.doc
            .blocks
            .iter()
            .take(anchor.block)
            .map(|block| block.text().len() + 1)
            .sum::<usize>()
            + anchor.offset
    }

    /// The rows from the one that holds `anchor` downwards.
    fn rows_from(&self, anchor: Anchor) -> impl Iterator<Item = WrappedRow> {
        let text = |block: usize| self.doc.blocks.get(block).map(|block| block.text());
        let first = text(anchor.block).map(|text| (anchor.block, segment_at(text, anchor.offset)));
        let segments =
            std::iter::successors(
                first,
                move |(block, segment): &(usize, Segment)| match segment.next {
                    Some(next) => Some((*block, segment_from(text(*block)?, next))),
                    None => Some((block + 1, segment_from(text(block + 1)?, 0))),
                },
            );
        segments.flat_map(move |(block, segment)| {
            let rows = self.wrap(block, &segment);
            let above = rows
                .iter()
                .rposition(|row| row.anchor() <= anchor)
                .unwrap_or(0);
            rows.into_iter().skip(above)
        })
    }

    /// The rows from the one that holds `anchor` upwards.
    fn rows_through(&self, anchor: Anchor) -> impl Iterator<Item = WrappedRow> {
        let at = |block: usize, offset| {
            Some((
                block,
                segment_at(self.doc.blocks.get(block)?.text(), offset),
            ))
        };
        let last = at(anchor.block, anchor.offset)
            .or_else(|| at(self.doc.blocks.len().checked_sub(1)?, usize::MAX));
        let segments =
            std::iter::successors(
                last,
                move |(block, segment): &(usize, Segment)| match segment.range.start {
                    0 => at(block.checked_sub(1)?, usize::MAX),
                    start => at(*block, start - 1),
                },
            );
        segments
            .flat_map(|(block, segment)| self.wrap(block, &segment).into_iter().rev())
            .skip_while(move |row| row.anchor() > anchor)
    }

    fn wrap(&self, index: usize, segment: &Segment) -> Vec<WrappedRow> {
        let block = &self.doc.blocks[index];
        let indent = block.indent.min(self.width / 3);
        let row = |(range, hang): (Range<usize>, usize)| {
            let is_ruled = |underline: &&Underline| {
                let overlaps =
                    underline.range.start < range.end && underline.range.end > range.start;
                overlaps
                    && (underline.range.len() <= RULED_BYTES
                        || underline.range.start >= range.start)
            };
            WrappedRow {
                block: index,
                ruled: block.underlines.iter().filter(is_ruled).cloned().collect(),
                tints: block.tints_in(&range),
                range,
                indent: indent + hang,
            }
        };
        rows(
            block.text(),
            segment.range.clone(),
            self.width - indent,
            block.hang,
        )
        .into_iter()
        .map(row)
        .collect()
    }
}
