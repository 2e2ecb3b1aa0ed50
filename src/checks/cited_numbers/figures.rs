//! Finding the figures in a text, and telling when two say the same thing.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::vocabulary::{self, POINTS, TIMES, Unit};

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        # Links and footnote marks.
        https?://\S+ | \[[0-9]{1,2}\]
        # Dates.
        | [0-9]{4}-[0-9]{2}-[0-9]{2}
        # Numerals, times and versions.
        | \d+ (?:[.,:\u2009\u202f]\d+)* (?:[eE][+-]?[0-9]{1,3}\b)?
        | \B\.[0-9]+
        | (?i:per\x20cent)\b | \b(?:USD|EUR|GBP|JPY)
        # Words, and names such as p95 or v2.1.
        | [A-Za-zµμ][A-Za-z_]* (?:[0-9](?:[0-9A-Za-z_]|\.[0-9])*)?
        | [%％×$€£¥+\-−–]";
    Regex::new(pattern).expect("the pattern is valid")
});

static DECIMAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"^([0-9]*|[1-9][0-9]{0,2}(?:[,\u2009\u202f][0-9]{3})+)(?:\.([0-9]+))?(?:e([+-]?[0-9]+))?$";
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) struct Figure<'a> {
    pub written: &'a str,
    /// What it may mean. Two figures agree when any of their readings do.
    pub readings: Vec<Reading>,
    /// False for what can support a claim but does not make one, such as the word "one".
    pub is_claimed: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct Reading {
    pub magnitude: Magnitude,
    negative: bool,
    unit: Option<Unit>,
}

/// Exactly `digits` times ten to the `exponent`. A date, time or version is its text in `digits`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Magnitude {
    digits: String,
    exponent: i64,
}

impl Magnitude {
    fn new(numeral: &str, scale: i32) -> Self {
        let Some(parts) = DECIMAL.captures(numeral) else {
            return Self {
                digits: numeral.to_owned(),
                exponent: scale.into(),
            };
        };
        let part = |index| parts.get(index).map_or("", |found| found.as_str());
        let all: String = part(1)
            .chars()
            .filter(char::is_ascii_digit)
            .chain(part(2).chars())
            .collect();
        let significant = all.trim_end_matches('0');
        let exponent = part(3).parse().unwrap_or(0)
            + i64::from(scale)
            + (all.len() - significant.len()) as i64
            - part(2).len() as i64;
        let digits = significant.trim_start_matches('0').to_owned();
        Self {
            exponent: if digits.is_empty() { 0 } else { exponent },
            digits,
        }
    }
}

impl Reading {
    pub fn agrees_with(&self, other: &Self) -> bool {
        let units_agree = match (self.unit, other.unit) {
            (Some(Unit::Measure(_)), None) | (None, Some(Unit::Measure(_))) => true,
            (ours, theirs) => ours == theirs,
        };
        units_agree && self.magnitude == other.magnitude && self.negative == other.negative
    }
}

pub(super) fn figures_in(text: &str) -> Vec<Figure<'_>> {
    let tokens = Tokens::of(text);
    let mut amounts = Vec::new();
    let mut next = 0;
    while next < tokens.all.len() {
        match tokens.amount_at(next) {
            Some(amount) => {
                next = amount.tokens.end;
                amounts.push(amount);
            }
            None => next += 1,
        }
    }
    let in_decline = tokens.in_clauses_of_decline();
    let mut figures = Vec::new();
    for (index, amount) in amounts.iter().enumerate() {
        let mut readings = tokens.readings(amount, amounts.get(index + 1));
        if in_decline[amount.tokens.start] && amount.sign.is_none() {
            readings.extend(readings.clone().into_iter().map(|reading| Reading {
                negative: true,
                ..reading
            }));
        }
        let written = &text[tokens.all[amount.tokens.start].span.start
            ..tokens.all[amount.tokens.end - 1].span.end];
        let is_bare_word =
            written.eq_ignore_ascii_case("one") || written.eq_ignore_ascii_case("zero");
        figures.push(Figure {
            written,
            readings,
            is_claimed: !is_bare_word,
        });
        // A date supports a claim about its year.
        if let [year, _, _] = amount.numeral.split('-').collect::<Vec<_>>()[..] {
            let reading = Reading {
                magnitude: Magnitude::new(year, 0),
                negative: false,
                unit: None,
            };
            figures.push(Figure {
                written,
                readings: vec![reading],
                is_claimed: false,
            });
        }
    }
    figures
}

/// A figure as it is written, before its neighbours are considered.
struct Amount {
    tokens: Range<usize>,
    /// Whether a written sign is a minus.
    sign: Option<bool>,
    numeral: String,
    scale: i32,
    unit: Option<Unit>,
}

struct Token {
    span: Range<usize>,
    lower: String,
}

struct Tokens<'a> {
    text: &'a str,
    all: Vec<Token>,
}

impl<'a> Tokens<'a> {
    fn of(text: &'a str) -> Self {
        let token = |found: regex::Match<'_>| Token {
            span: found.range(),
            lower: found.as_str().to_ascii_lowercase().replace(' ', ""),
        };
        Self {
            text,
            all: TOKEN.find_iter(text).map(token).collect(),
        }
    }

    /// For each token, whether its clause has a word that can do the work of a minus sign.
    fn in_clauses_of_decline(&self) -> Vec<bool> {
        let is_amount = |index: usize| {
            self.all
                .get(index)
                .is_some_and(|token| !token.lower.starts_with(char::is_alphabetic))
        };
        let continues = |_: &usize, next: &usize| {
            let word = self.all[*next].lower.as_str();
            !self
                .gap(*next)
                .is_some_and(|gap| gap.contains([',', ';', '.', '\n']))
                && !vocabulary::starts_clause(word)
                && (word != "and" || is_amount(next + 1))
        };
        let indices = Vec::from_iter(0..self.all.len());
        let declines = |clause: &[usize]| {
            clause
                .iter()
                .any(|index| vocabulary::is_decline(&self.all[*index].lower))
        };
        indices
            .chunk_by(continues)
            .flat_map(|clause| std::iter::repeat_n(declines(clause), clause.len()))
            .collect()
    }

    /// The text between the token at `index` and the one before it.
    fn gap(&self, index: usize) -> Option<&str> {
        Some(
            &self.text
                [self.all.get(index.checked_sub(1)?)?.span.end..self.all.get(index)?.span.start],
        )
    }

    /// The token at `index`, if no more than a space separates it from the one before.
    fn near(&self, index: usize) -> Option<&str> {
        let is_near = matches!(
            self.gap(index)?,
            "" | " " | "\u{a0}" | "\u{2009}" | "\u{202f}"
        );
        is_near.then(|| self.all[index].lower.as_str())
    }

    /// The word at `index` that continues a figure after a space or a hyphen, and the next index.
    fn continuation(&self, index: usize) -> Option<(&str, usize)> {
        let is_hyphen = self.near(index)? == "-"
            && self.gap(index) == Some("")
            && self.gap(index + 1) == Some("");
        let index = index + usize::from(is_hyphen);
        Some((self.near(index)?, index + 1))
    }

    /// The token that touches the one at `index` from the left.
    fn touching(&self, index: usize) -> Option<&str> {
        self.gap(index)?
            .is_empty()
            .then(|| self.all[index - 1].lower.as_str())
    }

    fn amount_at(&self, index: usize) -> Option<Amount> {
        let word = &self.all[index].lower;
        let mut amount = Amount {
            tokens: index..index + 1,
            sign: None,
            numeral: word.clone(),
            scale: 0,
            unit: None,
        };
        if let Some(factor) = vocabulary::multiple(word) {
            return Some(Amount {
                numeral: factor,
                unit: Some(TIMES),
                ..amount
            });
        }
        if let Some((value, end)) = self.spelled_at(index) {
            amount.numeral = value.to_string();
            amount.tokens.end = end;
        } else if !word.starts_with(|c: char| c.is_numeric() || c == '.') {
            return None;
        }
        let follows_a_name = self.read_prefix(&mut amount);
        self.read_suffix(&mut amount);
        // INC-1234 is a name, but sub-100ms is a figure.
        if follows_a_name && amount.unit.is_none() {
            return None;
        }
        Some(amount)
    }

    /// A number below a thousand in words, or the "a" of "a million", and the index after it.
    fn spelled_at(&self, index: usize) -> Option<(usize, usize)> {
        let word = self.all[index].lower.as_str();
        let is_article = word == "a"
            && self
                .near(index + 1)
                .is_some_and(|next| next.len() > 2 && vocabulary::scale(next).is_some());
        let (value, end) = if is_article {
            (1, index + 1)
        } else {
            self.below_hundred(word, index + 1)?
        };
        let rest = self
            .continuation(end)
            .filter(|(next, _)| *next == "hundred")
            .and_then(|(_, after)| {
                let (next, after) =
                    self.continuation(after + usize::from(self.near(after) == Some("and")))?;
                self.below_hundred(next, after)
            });
        Some(rest.map_or((value, end), |(rest, end)| (100 * value + rest, end)))
    }

    fn below_hundred(&self, word: &str, end: usize) -> Option<(usize, usize)> {
        let value = vocabulary::spelled(word)?;
        match self
            .continuation(end)
            .map(|(next, after)| (value, vocabulary::spelled(next), after))
        {
            Some((20.., Some(ones @ 1..10), after)) => Some((value + ones, after)),
            _ => Some((value, end)),
        }
    }

    /// Takes in a currency and a sign, and returns whether a hyphen joins the numeral to a name.
    fn read_prefix(&self, amount: &mut Amount) -> bool {
        if let Some(currency) = self
            .touching(amount.tokens.start)
            .and_then(vocabulary::currency)
        {
            amount.unit = Some(currency);
            amount.tokens.start -= 1;
        }
        let Some(sign @ ("+" | "-" | "−" | "–")) = self.touching(amount.tokens.start) else {
            return false;
        };
        let before_sign = self.touching(amount.tokens.start - 1);
        if let Some(word) = before_sign {
            // In 10ms-20 and 30$-40$ the word ends another figure, and the hyphen makes a range.
            if self.touching(amount.tokens.start - 2).is_some() {
                return false;
            }
            // Only a currency may stand before a sign, as in $-40.
            let Some(currency) = vocabulary::currency(word) else {
                return sign == "-" && word.starts_with(char::is_alphabetic);
            };
            amount.unit = amount.unit.or(Some(currency));
            amount.tokens.start -= 1;
        }
        amount.sign = Some(sign != "+");
        amount.tokens.start -= 1;
        false
    }

    /// Takes in the scales and the unit that follow the numeral.
    fn read_suffix(&self, amount: &mut Amount) {
        while let Some((word, after)) = self.continuation(amount.tokens.end) {
            // 5M and $5m are millions, but 5m may be metres or minutes.
            let is_large = amount.unit.is_some()
                || self.text[self.all[after - 1].span.start..].starts_with(['M', 'B']);
            let scale = match word {
                "m" | "mm" if is_large => Some(6),
                "t" | "tn" if amount.unit.is_some() && self.gap(after - 1) == Some("") => Some(12),
                "b" if is_large && self.gap(after - 1) == Some("") => Some(9),
                _ => vocabulary::scale(word),
            };
            if let Some(scale) = scale {
                amount.scale = amount.scale.saturating_add(scale);
                amount.tokens.end = after;
                continue;
            }
            if word == "percentage" && matches!(self.near(after), Some("point" | "points")) {
                amount.unit = Some(POINTS);
                amount.tokens.end = after + 1;
            } else if amount.unit.is_none()
                && !matches!(word, "$" | "£" | "¥")
                && let Some(unit) = vocabulary::unit(word)
            {
                amount.unit = Some(unit);
                amount.tokens.end = after;
            }
            break;
        }
    }

    /// What `amount` may mean. The start of a range shares the scale and unit of its end: surely in
    /// "10-20%", and perhaps in "10 to 20%". "3 times" and "twice" may be a factor or a count.
    fn readings(&self, amount: &Amount, following: Option<&Amount>) -> Vec<Reading> {
        let reading = |scale, unit| Reading {
            magnitude: Magnitude::new(&amount.numeral, scale),
            negative: amount.sign == Some(true),
            unit,
        };
        let own = reading(amount.scale, amount.unit);
        let end = amount.tokens.end;
        if self.near(end) == Some("times") || self.all[end - 1].lower == "twice" {
            return vec![
                reading(amount.scale, Some(TIMES)),
                reading(amount.scale, None),
            ];
        }
        let range_end = match following {
            Some(next) if next.tokens.start == end + 1 && amount.scale == 0 => next,
            _ => return vec![own],
        };
        let shared = reading(range_end.scale, amount.unit.or(range_end.unit));
        match self.near(end) {
            Some("-" | "–") if range_end.scale == 0 && self.gap(end) == Some("") => vec![shared],
            Some("-" | "–" | "to" | "and") => vec![own, shared],
            _ => vec![own],
        }
    }
}
