//! Values that no source holds, but that follow in one step from some that do.

use std::collections::HashMap;

use super::context::{self, has_stem};
use super::figure::{Figure, power};
use super::index::{MAX_CANDIDATES, SourceIndex};
use super::read::List;
use super::read::plain::unescaped;
use super::units::{Dimension, Unit};
use super::value::{Date, Meaning, TextValue};

/// How many figures near a result may be its operands, and how many a sum or a mean may have.
const OPERANDS: usize = 8;
const TERMS: usize = 24;
/// How many bytes may lie between a count and the list that it announces.
const LIST_REACH: usize = 300;
/// With lists of more lengths than this, a count would match one by chance.
const FEW_LENGTHS: usize = 3;

/// The working of a conversion, a list's length, or a date whose year is given apart.
pub(super) fn from_sources(value: &TextValue, sources: &[&SourceIndex]) -> Option<String> {
    value.meanings.iter().find_map(|meaning| match meaning {
        Meaning::Figure(figure) => sources
            .iter()
            .find_map(|source| converted(figure, source))
            .map(|from| format!("{from} = {}", value.spelling))
            .or_else(|| list_length(figure, sources)),
        Meaning::Date(date) => dated(*date, sources),
        _ => None,
    })
}

/// The working of a count of the items that the text itself lists next.
pub(super) fn from_own_list(value: &TextValue, lists: &[List]) -> Option<String> {
    let count = value.figures().next()?.count()?;
    let next = lists.get(lists.partition_point(|list| list.range.start < value.range.end))?;
    let is_announced = next.length == count && next.range.start - value.range.end <= LIST_REACH;
    is_announced.then(|| format!("the list that follows has {count} items"))
}

/// The figure of `source`, as it is written, that is `ours` in another unit.
fn converted(ours: &Figure, source: &SourceIndex) -> Option<String> {
    let percent = Unit::named("%")?;
    // Each unit that the source may use, and what the figure's size is in it.
    let convert = |size: f64, to: Option<Unit>| match (ours.unit, to) {
        (Some(from), Some(to)) => from.convert(size, to),
        (Some(_), None) => size / 100.0,
        (None, _) => size * 100.0,
    };
    let units: Vec<_> = match ours.unit {
        Some(unit) if unit == percent && ours.size < 100.0 => vec![None],
        Some(unit) => unit.relatives().map(Some).collect(),
        None if ours.size < 1.0 => vec![Some(percent)],
        None => Vec::new(),
    };
    let mut sizes = ours.rounded_from();
    // Kitchens and forecasts round a converted temperature to the nearest five degrees.
    if ours.is_a(Dimension::Temperature) && ours.size >= 100.0 && ours.size % 5.0 == 0.0 {
        sizes = ours.size - 5.0..ours.size + 5.0;
    }
    let (_, range) = units.into_iter().find_map(|unit| {
        let mut near = source.figures(convert(sizes.start, unit)..=convert(sizes.end, unit));
        near.find(|(theirs, _)| theirs.unit == unit && theirs.size > 0.0)
    })?;
    Some(unescaped(&source.text[range.clone()]))
}

fn list_length(figure: &Figure, sources: &[&SourceIndex]) -> Option<String> {
    let (count, noun) = (figure.with_unit(None).count()?, figure.noun?);
    let lists = || {
        sources
            .iter()
            .flat_map(|source| source.lists.iter().take(MAX_CANDIDATES))
    };
    let is_listed = if lists().any(|list| list.is_of(noun)) {
        lists().any(|list| list.is_of(noun) && list.length == count)
    } else {
        let mut lengths: Vec<_> = lists().map(|list| list.length).collect();
        lengths.sort_unstable();
        lengths.dedup();
        figure.counts_things() && lengths.len() <= FEW_LENGTHS && lengths.contains(&count)
    };
    is_listed.then(|| format!("a list in a source has a length of {count}"))
}

fn dated(date: Date, sources: &[&SourceIndex]) -> Option<String> {
    let yearless = Meaning::Date(Date { year: 0, ..date });
    let day = sources.iter().find_map(|source| {
        let reading = source
            .around(&yearless, 1)
            .find(|it| it.meaning == yearless)?;
        Some(unescaped(&source.text[reading.range.clone()]))
    })?;
    let year = Meaning::Figure(Figure::whole(date.year.into()));
    let is_given = sources
        .iter()
        .any(|source| source.matching(&year).is_some());
    is_given.then(|| format!("{day} in {}", date.year))
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Sum,
    Difference,
    Product,
    Ratio,
    Mean,
    Percentage,
    Change,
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
            Self::Percentage | Self::Change => (&['%'], "percent pct rate share"),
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
        let mut announced = vec![Sum, Difference, Product, Ratio, Mean, Percentage, Change];
        announced.retain(|operation| {
            let (signs, stems) = operation.cues();
            sides.iter().any(|side| {
                side.contains(signs) || context::words(side).any(|word| has_stem(word, stems))
            })
        });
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
            (true, _) => 0.1,
            (false, Some(_)) if matches!(operation, Operation::Sum | Operation::Difference) => 0.02,
            (false, _) => 0.002,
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
        use Operation::*;
        let (first, second) = if one.start < other.start {
            (one, other)
        } else {
            (other, one)
        };
        let result = self.result;
        for (left, right) in [(first, second), (second, first)] {
            let (a, b) = (left.figure, right.figure);
            let (x, y) = (left.spelling, right.spelling);
            let has_years = a.is_year() || b.is_year();
            let alike = a.unit == b.unit && !has_years;
            let adds_up = alike
                && (a.unit == result.unit
                    || a.unit.is_none() != result.unit.is_none() && a.unit_fits(result));
            let subtracts = adds_up
                || (a.is_year()
                    && b.is_year()
                    && (result.unit.is_none() || result.is_a(Dimension::Months)))
                || (alike && a.is_a(Dimension::Share) && result.is_a(Dimension::Points));
            let is_share = result.is_a(Dimension::Share)
                || (result.unit.is_none() && self.announced.contains(&Percentage));
            let scales = !has_years
                && (a.unit == result.unit || result.unit.is_none())
                && (a.unit != b.unit || a.unit.is_none())
                && b.size != 1.0;
            let by_share = b.is_a(Dimension::Share);
            let factor = if by_share { b.size / 100.0 } else { b.size };
            let is_factor = alike && (result.is_a(Dimension::Factor) || result.unit.is_none());
            let change = (b.size - a.size).abs() / a.size * 100.0;
            let working = if adds_up && self.gives(Sum, a.size + b.size) {
                format!("{x} + {y}")
            } else if subtracts && self.gives(Difference, a.size - b.size) {
                format!("{x} − {y}")
            } else if alike && is_share && self.gives(Change, change) {
                format!("the change from {x} to {y}")
            } else if alike && is_share && self.gives(Percentage, a.size / b.size * 100.0) {
                format!("{x} out of {y}")
            } else if scales && self.gives(Product, a.size * factor) {
                format!("{x} × {y}")
            } else if scales && by_share && self.gives(Difference, a.size * (1.0 - factor)) {
                format!("{x} less {y}")
            } else if scales && by_share && self.gives(Sum, a.size * (1.0 + factor)) {
                format!("{x} plus {y}")
            } else if (is_factor || scales && !by_share) && self.gives(Ratio, a.size / b.size) {
                format!("{x} ÷ {y}")
            } else if adds_up && self.gives(Mean, (a.size + b.size) / 2.0) {
                format!("({x} + {y}) ÷ 2")
            } else {
                continue;
            };
            return Some(working);
        }
        None
    }
}
