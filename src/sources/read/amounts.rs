//! A number with its sign, currency, scale and unit.

use std::ops::Range;

use super::calendar::ordinal_end;
use super::cursor::{Cursor, is_one_of};
use super::numerals::{numeral, spelled};
use super::words::Word;
use super::{Reader, Role};
use crate::sources::figure::{Figure, Noun, Sign};
use crate::sources::units::{Dimension, Unit};
use crate::sources::value::Meaning;

/// The highest count in words that is casual, and the highest number of a step or a cited text.
const CASUAL: f64 = 10.0;
const LABELS: f64 = 20.0;

#[derive(Clone, Copy)]
struct Amount<'a> {
    figure: Figure,
    scale: i16,
    /// Where its number ends, and where its scale and unit do.
    number_end: Cursor<'a>,
    end: Cursor<'a>,
}

impl Reader<'_> {
    /// Reads an amount in digits.
    pub(super) fn amount<'a>(&mut self, digits: Cursor<'a>) -> Option<Cursor<'a>> {
        let (mut figure, number_end) = numeral(digits)?;
        let start = prefix(digits, &mut figure);
        let amount = Amount::new(figure, number_end);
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
            Word::Quantity(quarters) => (Figure::new(u64::from(quarters) * 25, -2), end),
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
        let half = end
            .joint()
            .keyword("and")
            .and_then(|next| next.joint().keyword("a")?.joint().keyword("half"));
        let amount = match half {
            Some(end) => Amount::new(Figure::new(figure.size as u64 * 10 + 5, -1), end),
            None => Amount::new(figure, end),
        };
        let Figure { size, unit, .. } = amount.figure;
        let role = match word {
            Word::Filler if amount.end.at == end.at => return None,
            Word::Number(_) | Word::Filler if amount.scale > 0 => Role::Stated,
            Word::Number(_) if size <= 1.0 && unit.is_none() => Role::Implied,
            Word::Number(_) if size <= CASUAL && unit.is_none() => Role::Casual,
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
            && !figure.counts_things()
        {
            self.label_end = Some(end.at);
            return true;
        }
        // The top of a scale, as in "4 out of 5".
        let is_top = matches!(figure.count(), Some(5 | 10 | 100))
            && (start.before().ends_with("out of ") || start.back(1) == b'/');
        // The length of the reply itself, as in "a summary in 80 words".
        let is_length = figure
            .noun
            .is_some_and(|noun| noun.stem == Noun::new("word").stem)
            && (end.byte() == b'-' || is_one_of(start.word_before().0, "in within under"));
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
            "pound" | "pounds" => [Some(figure.with_unit(Unit::named("£"))), None],
            // These are also decades, the sides of a rectangle, and counts.
            "s" if figure.exponent > 0 => [Some(figure.with_unit(None)), None],
            "x" | "×" => [Some(figure.with_unit(None)), None],
            "" if amount.end.space().keyword("times").is_some() => {
                [Some(figure.with_unit(Unit::named("x"))), None]
            }
            _ => [other, None],
        };
        for other in others.into_iter().flatten() {
            self.add(range.clone(), Meaning::Figure(other), role);
        }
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

impl<'a> Amount<'a> {
    /// Takes in the scales, the unit and the noun that follow a number.
    fn new(figure: Figure, number_end: Cursor<'a>) -> Self {
        let mut amount = Self {
            figure,
            scale: 0,
            number_end,
            end: number_end,
        };
        if matches!(number_end.byte(), 0 | b',' | b'.' | b'\n') {
            return amount;
        }
        let rank_end = ordinal_end(number_end);
        if rank_end.at > number_end.at {
            (amount.figure.unit, amount.end) = (Unit::named("th"), rank_end);
            return amount;
        }
        while amount.scale < 12
            && let Some((scale, end)) = amount.next_scale()
        {
            (amount.scale, amount.end) = (amount.scale + scale, end);
        }
        if amount.scale > 0 {
            amount.figure = figure.scaled(amount.scale);
        }
        let next = amount.end.eat("+").unwrap_or(amount.end);
        let noun = next.joint().word().0;
        if let Some((unit, end)) = unit(next)
            && figure.unit.is_none_or(|own| own == unit)
        {
            (amount.figure.unit, amount.end) = (Some(unit), end);
        }
        if noun.len() > 2 && Word::of(noun).is_none_or(|word| word == Word::Label) {
            amount.figure.noun = Some(Noun::new(noun));
        }
        amount
    }

    fn next_scale(&self) -> Option<(i16, Cursor<'a>)> {
        const SIGNS: [(&str, i16); 7] = [
            ("百", 2),
            ("千", 3),
            ("万", 4),
            ("萬", 4),
            ("亿", 8),
            ("億", 8),
            ("兆", 12),
        ];
        let next = self.end.joint();
        if !next.byte().is_ascii() && next.eat_any(&["千米", "千克"]).is_none() {
            return SIGNS
                .iter()
                .find_map(|(sign, scale)| Some((*scale, next.eat(sign)?)));
        }
        let (word, end) = next.word();
        let is_money = self.figure.unit.is_some_and(Unit::is_money);
        let touches = next.at == self.end.at;
        // 5M and $5m are millions, but 5m may be metres or minutes.
        let scale = match word {
            "M" | "MM" => 6,
            "m" | "mm" if is_money => 6,
            "B" if touches => 9,
            "b" if touches && is_money => 9,
            "T" | "t" if touches && is_money => 12,
            _ => match Word::of(word)? {
                Word::Scale(scale) => scale,
                _ => return None,
            },
        };
        Some((scale, end))
    }
}

/// The unit that follows a number, by its longest name.
pub(super) fn unit(number_end: Cursor) -> Option<(Unit, Cursor)> {
    let start = number_end.joint();
    let (mut end, mut longest) = (start, None);
    for step in 0..3 {
        let (word, after) = end.word();
        end = match end.rest().chars().next() {
            _ if !word.is_empty() => after.eat("²").unwrap_or(after),
            Some(sign) if sign == '%' || (sign == '$' && step == 0) || !sign.is_ascii() => {
                end.skip(sign.len_utf8())
            }
            _ => break,
        };
        let name = &start.text[start.to(end)];
        let unit = match name {
            "F" | "C" if start.at - number_end.at <= 1 => {
                Unit::named(if name == "F" { "°f" } else { "°c" })
            }
            // Capitals make these the names of things, as in 5G.
            "G" | "S" | "H" | "th" => None,
            _ => Unit::named(name),
        };
        if let Some(unit) = unit {
            // A currency sign before digits starts the next amount, and 12 in "12 h264" has no unit.
            let starts_next =
                end.byte().is_ascii_digit() && start.at > number_end.at && start.byte() < 0xe3;
            let is_second = name == "second"
                && number_end.byte() != b'-'
                && unit.dimension() == Dimension::Duration
                && !number_end.back(1).is_ascii_digit();
            if !starts_next && !is_second {
                longest = Some((unit, end));
            }
        }
        if matches!(end.byte(), b' ' | b'/') {
            end = end.skip(1);
        }
    }
    longest
}

/// Takes in the currency and the sign before the digits, and returns where they start.
fn prefix<'a>(digits: Cursor<'a>, figure: &mut Figure) -> Cursor<'a> {
    let mut start = digits;
    if let Some((sign, before)) = sign_before(start) {
        (figure.sign, start) = (sign, before);
    }
    if let Some((currency, before)) = currency_before(start) {
        (figure.unit, start) = (Some(currency), before);
        if let Some((sign, before)) = sign_before(start) {
            (figure.sign, start) = (sign, before);
        }
    }
    start
}

fn sign_before(start: Cursor) -> Option<(Sign, Cursor)> {
    let before = start.before().strip_suffix(['-', '+', '−', '–'])?;
    // Between two things, a dash makes a range or joins words.
    let is_free = match before.chars().next_back() {
        Some('$' | '€' | '£') => !Cursor::new(before, before.len()).back(2).is_ascii_digit(),
        Some(' ') => !before
            .trim_end_matches(' ')
            .ends_with(|c: char| c.is_ascii_digit()),
        Some(other) => "\n\t([:=,*|~".contains(other),
        None => true,
    };
    let sign = if start.back(1) == b'+' {
        Sign::Plus
    } else {
        Sign::Minus
    };
    is_free.then_some((sign, Cursor::new(start.text, before.len())))
}

fn currency_before(start: Cursor) -> Option<(Unit, Cursor)> {
    let before = start.before().strip_suffix(' ').unwrap_or(start.before());
    let name = match before.chars().next_back()? {
        '.' if before.ends_with("Rs.") => {
            return Some((
                Unit::named("rs")?,
                Cursor::new(start.text, before.len() - 3),
            ));
        }
        'A'..='Z' | 's' => start.word_before().0,
        sign @ ('$' | '£' | '¥' | '€' | '₹' | '₩' | '₽' | '￥') => {
            &before[before.len() - sign.len_utf8()..]
        }
        _ => return None,
    };
    let currency = Unit::named(name)?;
    let name_start = Cursor::new(start.text, before.len() - name.len());
    // In "5 USD 6 EUR" the currency belongs to the figure before.
    let is_taken = before.len() < start.at
        && name_start
            .before()
            .trim_end_matches(' ')
            .ends_with(|c: char| c.is_ascii_digit());
    (currency.is_money() && name.len() <= 3 && !is_taken).then_some((currency, name_start))
}
