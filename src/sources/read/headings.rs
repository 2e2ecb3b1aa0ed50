//! Scales that a key or a heading gives to the figures under it, as in `Revenue ($M)`.

use std::ops::Range;

use super::cursor::is_one_of;
use super::words::Word;
use super::{Reader, Reading, Role};
use crate::sources::context::words;
use crate::sources::figure::Figure;
use crate::sources::units::Unit;
use crate::sources::value::Meaning;

/// The most bytes between the brackets of a heading.
const LONGEST_NOTE: usize = 32;

impl Reader<'_> {
    /// Scales the figures of `text` that follow a heading in its row, or stand in its column.
    pub(super) fn scale_under_headings(&mut self, text: &str) {
        if bracketed_scale(text).is_none() {
            return;
        }
        let cells = scaled_cells(text);
        self.scale_from(self.first_of_prose, |at| {
            let (cell, scale) = cells.get(cells.partition_point(|(cell, _)| cell.end <= at))?;
            cell.contains(&at).then_some(*scale)
        });
    }

    /// Adds a scaled reading to each plain figure from `first` on, at a place that has a scale.
    pub(super) fn scale_from(&mut self, first: usize, scale_at: impl Fn(usize) -> Option<i16>) {
        for reading in self.found.readings.split_off(first) {
            let Reading {
                range,
                meaning,
                role,
            } = reading;
            self.add(range.clone(), meaning, role);
            if let (Meaning::Figure(figure), Role::Stated) = (meaning, role)
                && figure.last_place <= 0
                && figure.unit.is_none_or(Unit::is_money)
                && let Some(scale) = scale_at(range.start)
            {
                let scaled = Figure {
                    noun: None,
                    ..figure.scaled(scale)
                };
                self.add(range, Meaning::Figure(scaled), Role::Alternative);
            }
        }
    }
}

/// The scale that a key such as `revenue_millions` names. `last` is its last word.
pub(super) fn key_scale(key: &str, last: &str) -> Option<i16> {
    // In `cases_per_million` the word scales nothing, nor does the letter in `top_k`.
    if words(key).any(|word| is_one_of(word, "per")) || key.contains("Per") {
        return None;
    }
    let named = words(key).chain([last]).find_map(word_scale);
    named.or_else(|| bracketed_scale(key))
}

fn word_scale(word: &str) -> Option<i16> {
    match Word::of(word.strip_suffix('s').unwrap_or(word))? {
        Word::Scale(scale) if word.len() > 1 => Some(scale),
        _ => None,
    }
}

/// The first scale in `text` that is noted like `($M)` or `(in thousands of USD)`.
fn bracketed_scale(text: &str) -> Option<i16> {
    memchr::memchr_iter(b'(', text.as_bytes()).find_map(|at| {
        let near = &text[at + 1..text.floor_char_boundary(at + LONGEST_NOTE)];
        let (note, _) = near.split_once(')')?;
        let is_currency = |word: &str| Unit::named(word).is_some_and(Unit::is_money);
        let is_money = note.contains(['$', '€', '£', '¥', '₹']) || words(note).any(is_currency);
        let mut rest =
            words(note).filter(|word| !is_one_of(word, "in of us") && !is_currency(word));
        match (rest.next()?, rest.next()) {
            (_, Some(_)) => None,
            ("000s", _) => Some(3),
            ("k" | "K" | "000", _) if is_money => Some(3),
            ("m" | "M" | "MM", _) if is_money => Some(6),
            ("b" | "B", _) if is_money => Some(9),
            (word, _) => word_scale(word),
        }
    })
}

/// The cells that have a scale, in order. A blank line ends a table.
fn scaled_cells(text: &str) -> Vec<(Range<usize>, i16)> {
    let (mut cells, mut columns, mut at) = (Vec::new(), Vec::new(), 0);
    for line in text.split('\n') {
        if line.trim().is_empty() {
            columns.clear();
        }
        let separator = ['|', '\t'].into_iter().find(|it| line.contains(*it));
        let mut row = None;
        for (column, cell) in line.split(separator.unwrap_or(',')).enumerate() {
            if column == columns.len() {
                columns.push(None);
            }
            if let Some(scale) = bracketed_scale(cell) {
                row = Some(scale);
                if cell.trim_end_matches([' ', '*', '"', '\r']).ends_with(')') {
                    columns[column] = row;
                }
            }
            if let Some(scale) = row.or(columns[column]) {
                cells.push((at..at + cell.len(), scale));
            }
            at += cell.len() + 1;
        }
    }
    cells
}
