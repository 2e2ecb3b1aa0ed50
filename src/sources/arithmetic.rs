//! Figures that follow in one step from the sourced figures of the same text.

use std::collections::HashMap;

use super::context::{self, has_stem};
use super::derive::converted_from;
use super::figure::{Figure, power};
use super::units::{Dimension, Unit};
use super::value::TextValue;

/// How many figures near a result may be its operands, and how many a sum or a mean may have.
const OPERANDS: usize = 8;
const TERMS: usize = 24;
/// The odds of a hit by luck at which the search stops: if a word or a sign announces the
/// operation, if amounts of one unit are added or subtracted, and otherwise.
const ANNOUNCED_LUCK: f64 = 0.1;
const LIKELY_LUCK: f64 = 0.02;
const UNLIKELY_LUCK: f64 = 0.002;

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Sum,
    Difference,
    Product,
    Ratio,
    Mean,
    Percentage,
}

impl Operation {
    /// The signs and the starts of words that announce this operation.
    fn cues(self) -> (&'static [char], &'static str) {
        match self {
            Self::Sum => (
                &['+', '='],
                "total subtotal sum together altogether combin overall plus",
            ),
            Self::Difference => (
                &['−', '='],
                "differ more less fewer remain left sav increas decreas drop fell rose gain gap \
                 extra additional faster slower longer shorter higher lower cheaper chang delta \
                 balance net refund minus reduc later earlier older younger",
            ),
            Self::Product => (&['×', '='], "total subtotal each per times multipl"),
            Self::Ratio => (&['÷', '='], "each per ratio times divid average"),
            Self::Mean => (&[], "average avg mean"),
            Self::Percentage => (&['%'], "percent pct rate share"),
        }
    }
}

struct Operand<'a> {
    start: usize,
    figure: &'a Figure,
    spelling: &'a str,
}

/// Finds the calculation that gives a figure from the sourced figures of the same text.
pub(super) struct Arithmetic<'a> {
    text: &'a str,
    operands: Vec<Operand<'a>>,
    /// A result is often repeated far from its operands.
    explained: HashMap<u64, (Figure, String)>,
}

impl<'a> Arithmetic<'a> {
    pub fn new(text: &'a str, sourced: impl Iterator<Item = &'a TextValue>) -> Self {
        let operand = |value: &'a TextValue| {
            Some(Operand {
                start: value.range.start,
                figure: value.figures().next()?,
                spelling: &value.spelling,
            })
        };
        Self {
            text,
            operands: sourced.filter_map(operand).collect(),
            explained: HashMap::new(),
        }
    }

    pub fn explain(&mut self, value: &TextValue) -> Option<String> {
        let result = value.figures().next()?;
        if let Some((earlier, working)) = self.explained.get(&result.size.to_bits())
            && earlier.unit_fits(result)
        {
            return Some(working.clone());
        }
        let working = format!("{} = {}", self.search(value, result)?, value.spelling);
        self.explained
            .insert(result.size.to_bits(), (*result, working.clone()));
        Some(working)
    }

    /// Tries the likeliest calculations first, until a hit could as well be luck.
    fn search(&self, value: &TextValue, result: &Figure) -> Option<String> {
        let middle = self
            .operands
            .partition_point(|it| it.start < value.range.start);
        let before = &self.operands[middle.saturating_sub(2 * TERMS)..middle];
        let after = &self.operands[middle..self.operands.len().min(middle + TERMS)];
        let mut search = Search::new(self.text, value, result);
        let mut nearest: Vec<_> = before.iter().chain(after).collect();
        nearest.sort_by_key(|operand| operand.start.abs_diff(value.range.start));
        nearest.truncate(OPERANDS);
        // The source may have left out the unit that the text gives its figure.
        let converts = |operand: &&&Operand| match (operand.figure.unit, result.unit) {
            (Some(from), Some(to)) if from != to && from.dimension() == to.dimension() => {
                converted_from(result).contains(&from.convert(operand.figure.size, to))
            }
            _ => false,
        };
        if let Some(operand) = nearest.iter().find(converts) {
            return Some(operand.spelling.to_owned());
        }
        search
            .run(before.iter().rev())
            .or_else(|| search.run(after.iter()))
            .or_else(|| {
                (1..nearest.len()).find_map(|far| {
                    (0..far).find_map(|near| search.pair(nearest[far], nearest[near]))
                })
            })
    }
}

struct Search<'a> {
    result: &'a Figure,
    announced: Vec<Operation>,
    /// The odds that one calculation of about the right size gives the result by luck.
    odds: f64,
    /// The calculations of about the right size that were tried.
    tried: Vec<f64>,
}

impl<'a> Search<'a> {
    fn new(text: &str, value: &TextValue, result: &'a Figure) -> Self {
        use Operation::*;
        let sides = context::sides(text, &value.range, &[". ", "\n", "\\n", ", \"", ",\""]);
        let sides = [sides[0], &value.spelling, sides[1]];
        let mut announced = vec![Sum, Difference, Product, Ratio, Mean, Percentage];
        announced.retain(|operation| {
            let (signs, stems) = operation.cues();
            sides.iter().any(|side| {
                side.contains(signs) || context::words(side).any(|word| has_stem(word, stems))
            })
        });
        if result.is_a(Dimension::Factor) {
            announced.push(Ratio);
        }
        let sizes = result.rounded_from();
        let width = (sizes.end - sizes.start).max(power(result.exponent.min(1)));
        Self {
            result,
            announced,
            odds: width / (result.size * 3.0),
            tried: Vec::new(),
        }
    }

    fn gives(&mut self, operation: Operation, size: f64) -> bool {
        let result = self.result;
        let is_announced = self.announced.contains(&operation);
        let allowed_luck = match (is_announced, result.unit) {
            (true, _) => ANNOUNCED_LUCK,
            (false, Some(_)) if matches!(operation, Operation::Sum | Operation::Difference) => {
                LIKELY_LUCK
            }
            (false, _) => UNLIKELY_LUCK,
        };
        let luck = (self.tried.len() + 1) as f64 * self.odds;
        let is_first_choice = is_announced && self.tried.len() < 2;
        if !(result.size / 3.0..result.size * 3.0).contains(&size)
            || (luck > allowed_luck && !is_first_choice)
        {
            return false;
        }
        if !self.tried.contains(&size) {
            self.tried.push(size);
        }
        result.stands_for(size)
    }

    /// The sum or the mean of three or more figures in a row that have the result's unit.
    fn run<'b>(&mut self, operands: impl Iterator<Item = &'b Operand<'b>>) -> Option<String> {
        let (mut terms, mut sum) = (Vec::new(), 0.0);
        let result = self.result;
        let is_term = |it: &&Operand| it.figure.unit == result.unit && !it.figure.is_year();
        for operand in operands.filter(is_term).take(TERMS) {
            terms.push(operand);
            sum += operand.figure.size;
            let count = terms.len();
            let is_sum = count > 2 && self.gives(Operation::Sum, sum);
            if is_sum || (count > 2 && self.gives(Operation::Mean, sum / count as f64)) {
                terms.sort_by_key(|term| term.start);
                let sum = Vec::from_iter(terms.iter().map(|term| term.spelling)).join(" + ");
                return Some(if is_sum {
                    sum
                } else {
                    format!("({sum}) ÷ {count}")
                });
            }
        }
        None
    }

    fn pair(&mut self, one: &Operand, other: &Operand) -> Option<String> {
        let (first, second) = if one.start < other.start {
            (one, other)
        } else {
            (other, one)
        };
        self.ordered(first, second)
            .or_else(|| self.ordered(second, first))
    }

    /// Tries each operation that the units of the operands and the result allow.
    fn ordered(&mut self, left: &Operand, right: &Operand) -> Option<String> {
        use Operation::*;
        let (result, a, b) = (self.result, left.figure, right.figure);
        let (x, y) = (left.spelling, right.spelling);
        let is_bare = result.unit.is_none();
        if a.is_year() || b.is_year() {
            let is_span = a.is_year() && b.is_year() && (is_bare || result.is_a(Dimension::Months));
            return (is_span && self.gives(Difference, a.size - b.size))
                .then(|| format!("{x} − {y}"));
        }
        let alike = a.unit == b.unit;
        let by_share = b.is_a(Dimension::Share);
        let is_relative = result.unit.is_some_and(Unit::is_relative);
        let adds = alike && a.unit_fits(result) && (a.unit.is_some() || !is_relative);
        let subtracts = adds || (alike && by_share && result.is_a(Dimension::Points));
        let compares = alike && (result.is_a(Dimension::Share) || is_bare);
        let scales =
            (a.unit == result.unit || is_bare) && (!alike || a.unit.is_none()) && b.size != 1.0;
        let divides =
            (scales && !by_share) || (alike && (result.is_a(Dimension::Factor) || is_bare));
        let factor = if by_share { b.size / 100.0 } else { b.size };
        let change = (b.size - a.size).abs() / a.size * 100.0;
        Some(if adds && self.gives(Sum, a.size + b.size) {
            format!("{x} + {y}")
        } else if subtracts && self.gives(Difference, a.size - b.size) {
            format!("{x} − {y}")
        } else if compares && self.gives(Percentage, change) {
            format!("the change from {x} to {y}")
        } else if compares && self.gives(Percentage, a.size / b.size * 100.0) {
            format!("{x} out of {y}")
        } else if scales && self.gives(Product, a.size * factor) {
            format!("{x} × {y}")
        } else if scales && by_share && self.gives(Difference, a.size * (1.0 - factor)) {
            format!("{x} less {y}")
        } else if scales && by_share && self.gives(Sum, a.size * (1.0 + factor)) {
            format!("{x} plus {y}")
        } else if divides && self.gives(Ratio, a.size / b.size) {
            format!("{x} ÷ {y}")
        } else if adds && self.gives(Mean, (a.size + b.size) / 2.0) {
            format!("({x} + {y}) ÷ 2")
        } else {
            return None;
        })
    }
}
