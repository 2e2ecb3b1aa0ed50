//! Figures, and the other things that each may mean among its neighbours.

use std::ops::Range;

use super::affixes::{Amount, prefix};
use super::cursor::{Cursor, is_one_of};
use super::numerals::{numeral, spelled};
use super::words::Word;
use super::{Reader, Role};
use crate::sources::figure::{Figure, Noun, power};
use crate::sources::units::{Dimension, Unit};
use crate::sources::value::Meaning;

/// The highest count in words that is casual, and the highest number of a step or a cited text.
const CASUAL: f64 = 10.0;
const LABELS: f64 = 30.0;

impl Reader<'_> {
    /// Reads an amount in digits.
    pub(super) fn amount<'a>(&mut self, digits: Cursor<'a>) -> Option<Cursor<'a>> {
        let (mut figure, number_end) = numeral(digits)?;
        let start = prefix(digits, &mut figure);
        let mut amount = Amount::new(figure, number_end);
        amount.figure.is_label =
            amount.figure.is_year() && is_one_of(start.word_before().0, "in since during year");
        let role = if self.is_aside(digits, &amount) {
            Role::Implied
        } else {
            Role::Stated
        };
        self.add_amount(start, amount, role);
        if role == Role::Stated {
            self.other_forms(digits, start.to(amount.end), &amount);
        }
        Some(amount.end)
    }

    /// Reads an amount that starts with a word.
    pub(super) fn spelled<'a>(&mut self, start: Cursor<'a>, word: Word) -> Option<Cursor<'a>> {
        let (written, end) = start.word();
        let (figure, end) = match word {
            Word::Number(_) => spelled(start).map(|(value, end)| (Figure::whole(value), end))?,
            Word::Filler if is_one_of(written, "a an") => (Figure::whole(1), end),
            Word::Quantity(quarters) => {
                // The article of "half a million" and "a quarter of an hour" is no figure.
                let next = end.space().keyword("of").unwrap_or(end).joint();
                let article = if quarters < 4 {
                    next.keyword("a an")
                } else {
                    None
                };
                (
                    Figure::new(u64::from(quarters) * 25, -2),
                    article.unwrap_or(end),
                )
            }

            Word::Ordinal(rank) => (Figure::whole(rank.into()).with_unit(Unit::named("th")), end),
            Word::Multiple(halves) => {
                self.factor(start.to(end), Figure::new(u64::from(halves) * 5, -1));
                if halves == 4 {
                    self.add(
                        start.to(end),
                        Meaning::Figure(Figure::whole(2)),
                        Role::Alternative,
                    );
                }
                return Some(end);
            }
            _ => return None,
        };
        let half = end.joint().keyword("and").and_then(|next| {
            let next = next.joint();
            next.keyword("a")
                .map_or(next, Cursor::joint)
                .keyword("half")
        });
        let amount = match half {
            Some(end) => Amount::new(Figure::new(figure.size as u64 * 10 + 5, -1), end),
            None => Amount::new(figure, end),
        };
        let Figure { size, unit, .. } = amount.figure;
        let role = match word {
            Word::Filler if amount.end.at == end.at => return None,
            Word::Number(_) | Word::Filler | Word::Quantity(..4) if amount.scale > 0 => {
                Role::Stated
            }
            Word::Number(_) if size <= 1.0 && unit.is_none() => Role::Implied,
            Word::Number(_) if size <= 1.0 || (size <= CASUAL && unit.is_none()) => Role::Casual,
            Word::Number(_) => Role::Stated,
            _ => Role::Implied,
        };
        let role = if self.is_aside(start, &amount) {
            Role::Implied
        } else {
            role
        };
        self.add_amount(start, amount, role);
        Some(if word == Word::Filler && amount.scale == 0 {
            end
        } else {
            amount.end
        })
    }

    /// Reads a word such as "tenfold".
    pub(super) fn folded<'a>(&mut self, start: Cursor<'a>, number: &str) -> Option<Cursor<'a>> {
        let (value, _) = spelled(Cursor::new(number, 0))?;
        let end = start.word().1;
        self.factor(start.to(end), Figure::whole(value));
        Some(end)
    }

    fn factor(&mut self, range: Range<usize>, figure: Figure) {
        self.add(
            range,
            Meaning::Figure(figure.with_unit(Unit::named("x"))),
            Role::Casual,
        );
    }

    /// Whether a number is about the text or its scale, and says nothing of the subject.
    fn is_aside(&mut self, start: Cursor, amount: &Amount) -> bool {
        let Amount { figure, end, .. } = *amount;
        if let Some(label_end) = self.label_end
            && figure.unit.is_none()
            && figure.size <= LABELS
            && let Some(between) = start.text.get(label_end..start.at)
            && between.len() < 8
            && matches!(
                between.trim_matches([' ', ',', '#']),
                "" | "-" | "–" | "&" | "and" | "or" | "to"
            )
            && (between == " " || !figure.counts_things())
        {
            self.label_end = Some(end.at);
            return true;
        }
        // The top of a scale, as in "4 out of 5".
        let is_top = matches!(figure.count(), Some(5 | 10 | 100))
            && (start.before().ends_with("out of ") || start.back(1) == b'/');
        // The length of the reply itself, as in "a summary in 80 words".
        let counts_words = figure
            .noun
            .is_some_and(|noun| noun.stem == Noun::new("word").stem)
            || ["Word count: ", "Word Count: "]
                .iter()
                .any(|label| start.before().ends_with(label));
        let is_length = self.is_reply
            && counts_words
            && (0.25..3.5).contains(&(figure.size / self.words as f64));
        is_top || is_length
    }

    /// Adds an amount. The start of a range shares the scale and the unit of its end: surely in
    /// "10-20%", and perhaps in "10 to 20%".
    fn add_amount(&mut self, start: Cursor, amount: Amount, role: Role) {
        let (range, mut figure) = (start.to(amount.end), amount.figure);
        let mut other = None;
        if amount.end.at == amount.number_end.at
            && let Some(next) = amount.end.range_joint()
            && let next = next.eat_any(&["$", "€", "£"]).unwrap_or(next)
            && let Some((last, last_end)) = numeral(next)
                .or_else(|| spelled(next).map(|(value, end)| (Figure::whole(value), end)))
        {
            let last = Amount::new(last.with_unit(figure.unit), last_end);
            let shared = Figure {
                unit: last.figure.unit,
                noun: last.figure.noun,
                ..figure.scaled(last.scale)
            };
            if last.scale == 0 && next.at - amount.end.at <= 3 && next.back(1) != b' ' {
                figure = shared;
            } else if last.end.at > last_end.at {
                other = Some(shared);
            }
        }
        let whole = self.completed_by(start, &figure);
        if let Some((first_part, whole)) = &whole {
            self.add(
                first_part.clone(),
                Meaning::Figure(*whole),
                Role::Alternative,
            );
        }
        self.add(range.clone(), Meaning::Figure(figure), role);
        let role = if role == Role::Implied {
            role
        } else {
            Role::Alternative
        };
        let written = start.text[amount.number_end.to(amount.end)].trim_start_matches([' ', '-']);
        let others = match written {
            "m" if amount.scale == 0 => [
                Some(figure.with_unit(Unit::named("min"))),
                Some(figure.scaled(6).with_unit(None)),
            ],
            "CAD" | "AUD" => [Some(figure.with_unit(Unit::named("$"))), None],
            "pound" | "pounds" => [Some(figure.with_unit(Unit::named("£"))), None],
            "s" if is_decade(start, &amount) => {
                let year = if figure.size < 100.0 { 1900.0 } else { 0.0 } + figure.size;
                [
                    Some(figure.with_unit(None)),
                    Some(Figure::whole(year as u64)),
                ]
            }
            // As in "3 x 4", it may be the sign of a product.
            "x" | "×" if matches!(amount.end.space().byte(), b'0'..=b'9' | b'$') => {
                [Some(figure.with_unit(None)), None]
            }
            "" if amount.end.space().keyword("times").is_some() => {
                [Some(figure.with_unit(Unit::named("x"))), None]
            }
            _ => [other, None],
        };
        for other in others
            .into_iter()
            .chain([whole.map(|(_, whole)| whole)])
            .flatten()
        {
            self.add(range.clone(), Meaning::Figure(other), role);
        }
    }

    /// The amount just before `start`, if it is the larger part of one such as "1 hour 30 minutes"
    /// or "1亿2000万", and what the two come to.
    fn completed_by(&self, start: Cursor, rest: &Figure) -> Option<(Range<usize>, Figure)> {
        let last = self.found.readings[self.first_of_prose..].last()?;
        let (Meaning::Figure(first), "" | " " | " and ") =
            (last.meaning, start.text.get(last.range.end..start.at)?)
        else {
            return None;
        };
        let (size, step) = match (first.unit, rest.unit) {
            (Some(large), Some(small))
                if large != small && large.dimension() == small.dimension() =>
            {
                (large.convert(first.size, small), large.convert(1.0, small))
            }
            (None, _) if first.last_place > 0 => (first.size, power(first.last_place)),
            _ => return None,
        };
        let whole = Figure::new(
            ((size + rest.size) / power(rest.last_place)).round() as u64,
            rest.last_place,
        );
        let is_part = rest.size < step && step > 1.0 && !rest.is_a(Dimension::Temperature);
        is_part.then(|| (last.range.clone(), whole.with_unit(rest.unit)))
    }

    /// Adds what the digits mean if they are cells of a table, or the short end of a span of years.
    fn other_forms(&mut self, digits: Cursor, range: Range<usize>, amount: &Amount) {
        let written = &digits.text[digits.to(amount.number_end)];
        if written.len() == 2
            && let Some(before) = digits.before().strip_suffix(['-', '–', '/'])
            && let Some(century) = before.get(before.len().saturating_sub(4)..)
            && let Ok(first @ 1800..2100) = century.parse::<u64>()
        {
            let year = Figure::whole(first / 100 * 100 + amount.figure.size as u64);
            self.add(range, Meaning::Figure(year), Role::Alternative);
            return;
        }
        let end = amount.number_end;
        let is_in_a_row = digits.back(1) == b','
            || (end.byte() == b',' && end.peek(1) > b' ')
            || (digits.back(1) == b'\n' && matches!(end.byte(), b'\n' | b'\r' | 0));
        if is_in_a_row && written.contains(',') {
            let mut at = digits.at;
            for cell in written.split(',') {
                if let Some((figure, _)) = numeral(Cursor::new(cell, 0)) {
                    self.add(at..at + cell.len(), Meaning::Figure(figure), Role::Implied);
                }
                at += cell.len() + 1;
            }
        }
    }
}

/// Whether the "s" after a number makes a decade, as in "the 1970s" and "her 40s".
fn is_decade(start: Cursor, amount: &Amount) -> bool {
    amount.figure.with_unit(None).is_year()
        || start.before().ends_with(['\'', '’'])
        || is_one_of(start.word_before().0, "his her their early mid late")
}
