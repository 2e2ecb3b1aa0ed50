//! A number with its unit, and when two of them say the same thing.

use std::ops::Range;

use super::units::{Dimension, Unit};
use super::value::hash;

/// How far a rounding may move a figure, as a share of it: unannounced, and after "about".
const PLAIN_ROUNDING: f64 = 0.05;
const HEDGED_ROUNDING: f64 = 0.15;
/// The slack for the error of binary arithmetic.
const NOISE: f64 = 1e-12;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Figure {
    /// Without its sign.
    pub size: f64,
    /// The significant digits, which tell apart long numbers that share a `size`.
    pub digits: u64,
    /// The power of ten of the last significant digit, and of the last written one.
    pub exponent: i16,
    pub last_place: i16,
    pub sign: Sign,
    pub unit: Option<Unit>,
    pub noun: Option<Noun>,
    pub hedge: Hedge,
    /// Whether a word such as "fell" does the work of a minus sign.
    pub falls: bool,
    /// A year, or the digits of an id, names something. It has no unit and is never rounded.
    pub is_label: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) enum Sign {
    #[default]
    Unstated,
    Plus,
    Minus,
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) enum Hedge {
    #[default]
    None,
    About,
    Over,
    Under,
}

/// What a figure is of: the word after it, or the name of its field.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Noun {
    pub stem: u32,
    /// A plural shows that the figure counts things, and so has no unit.
    pub is_plural: bool,
    /// As the name of a field, a plural such as `sales` may well hold an amount.
    pub is_field: bool,
}

impl Noun {
    pub fn new(word: &str) -> Self {
        let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
        let stem = singular.trim_end_matches(['e', 'i', 'y']);
        Self {
            stem: hash(stem.bytes().map(|byte| byte.to_ascii_lowercase())) as u32,
            is_plural: word.len() > 3 && singular != word && !singular.ends_with(['s', 'u', 'i']),
            is_field: false,
        }
    }
}

impl Figure {
    /// `digits` times ten to the power of `last_place`.
    pub fn new(mut digits: u64, last_place: i16) -> Self {
        let mut exponent = last_place;
        while digits != 0 && digits.is_multiple_of(10) {
            digits /= 10;
            exponent += 1;
        }
        let size = match exponent {
            _ if digits == 0 => 0.0,
            0 => digits as f64,
            1.. => digits as f64 * power(exponent),
            _ => digits as f64 / power(-exponent),
        };
        Self {
            size,
            digits,
            exponent,
            last_place,
            ..Self::default()
        }
    }

    pub fn whole(number: u64) -> Self {
        Self::new(number, 0)
    }

    pub fn fraction(numerator: u64, denominator: u64) -> Self {
        Self::new(numerator * 1_000_000 / denominator, -6)
    }

    pub fn with_unit(self, unit: Option<Unit>) -> Self {
        Self { unit, ..self }
    }

    pub fn into_label(self) -> Self {
        Self {
            is_label: true,
            ..self
        }
    }

    /// This figure times ten to the power of `scale`.
    pub fn scaled(self, scale: i16) -> Self {
        let moved = Self::new(self.digits, self.exponent + scale);
        Self {
            size: moved.size,
            exponent: moved.exponent,
            last_place: self.last_place + scale,
            ..self
        }
    }

    /// The figure as a count of things, if it can be one.
    pub fn count(&self) -> Option<usize> {
        let is_count = self.unit.is_none() && self.last_place == 0 && self.sign == Sign::Unstated;
        is_count.then_some(self.size as usize)
    }

    pub fn is_year(&self) -> bool {
        matches!(self.count(), Some(1800..=2100)) && !self.counts_things()
    }

    pub fn counts_things(&self) -> bool {
        self.unit.is_none() && self.last_place >= 0 && self.noun.is_some_and(|noun| noun.is_plural)
    }

    pub fn has_the_size_of(&self, other: &Self) -> bool {
        self.size == other.size && self.digits == other.digits
    }

    /// Whether this is `given` in another format: with fewer decimals, or moved between a share
    /// and a percentage, or between cents and whole money.
    pub fn reformats(&self, given: &Self) -> bool {
        let is_cut = (given.last_place + 1..0).contains(&self.last_place);
        let is_moved = self.digits == given.digits && self.exponent.abs_diff(given.exponent) == 2;
        let has_decimals = self.last_place.min(given.last_place) < 0;
        let is_in_cents = given.unit.is_some_and(Unit::is_money) && self.unit != given.unit;
        (is_cut && self.stands_for(given.size)) || (is_moved && (has_decimals || is_in_cents))
    }

    /// Whether the units could be the same. One may go unstated, as in a table.
    pub fn unit_fits(&self, other: &Self) -> bool {
        match (self.unit, other.unit) {
            (Some(ours), Some(theirs)) => ours == theirs,
            (Some(unit), None) => unit.may_go_unstated_by(other),
            (None, Some(unit)) => unit.may_go_unstated_by(self),
            (None, None) => true,
        }
    }

    pub fn is_a(&self, dimension: Dimension) -> bool {
        self.unit.is_some_and(|unit| unit.dimension() == dimension)
    }

    /// The sizes of which this figure is an honest rounding.
    pub fn rounded_from(&self) -> Range<f64> {
        // Zeros that end a whole number may be exact, so they round only where that is likely.
        let is_round = self.digits >= 10 && self.exponent >= 2;
        let zeros_round = self.last_place >= 0 && (is_round || self.hedge != Hedge::None);
        let step = power(if zeros_round {
            self.exponent
        } else {
            self.last_place
        });
        let (plain, hedged) = (self.size * PLAIN_ROUNDING, self.size * HEDGED_ROUNDING);
        let (below, above) = match self.hedge {
            _ if self.is_year() => (0.0, 0.0),
            Hedge::None => (plain.min(step / 2.0), plain.min(step / 2.0)),
            Hedge::About => (hedged.min(step / 2.0), hedged.min(step / 2.0)),
            Hedge::Over => (0.0, (2.0 * hedged).min(step)),
            Hedge::Under => (hedged.min(step), self.size * NOISE * 2.0),
        };
        (self.size - below) * (1.0 - NOISE)..(self.size + above) * (1.0 - NOISE)
    }

    /// Whether this figure is what a calculation that gave `size` would be written as.
    pub fn stands_for(&self, size: f64) -> bool {
        (size - self.size).abs() <= self.size * NOISE || self.rounded_from().contains(&size)
    }
}

pub(super) fn power(exponent: i16) -> f64 {
    10f64.powi(exponent.into())
}
