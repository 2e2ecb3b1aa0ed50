//! The sign, currency, scale and unit around a number.

use super::calendar::ordinal_end;
use super::cursor::Cursor;
use super::words::Word;
use crate::sources::figure::{Figure, Noun, Sign};
use crate::sources::units::Unit;

#[derive(Clone, Copy)]
pub(super) struct Amount<'a> {
    pub figure: Figure,
    pub scale: i16,
    /// Where its number ends, and where its scale and unit do.
    pub number_end: Cursor<'a>,
    pub end: Cursor<'a>,
}

impl<'a> Amount<'a> {
    /// Takes in the scales, the unit and the noun that follow a number.
    pub fn new(figure: Figure, number_end: Cursor<'a>) -> Self {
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
        let (noun, noun_end) = next.joint().word();
        if let Some((unit, end)) = unit(next)
            && figure.unit.is_none_or(|own| own == unit)
        {
            (amount.figure.unit, amount.end) = (Some(unit), end);
        }
        if noun.len() > 2 && Word::of(noun).is_none_or(|word| word == Word::Label) {
            // In "3 late orders" and "10 more minutes" the second word is the noun.
            let (first, second) = (Noun::new(noun), noun_end.space().word().0);
            let is_adjective = !first.is_plural
                && amount.figure.unit.is_none()
                && Noun::new(second).is_plural
                && Word::of(second).is_none()
                && !amount.figure.is_year();
            amount.figure.noun = Some(first);
            if is_adjective {
                amount.figure.noun = Some(Noun::new(second));
                amount.figure.unit = Unit::named(second);
            }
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
            // In "5 $6" the sign starts the next amount, and "a second" is seldom a time.
            let starts_next = end.byte().is_ascii_digit() && start.at > number_end.at;
            let is_rank = name == "second" && number_end.back(1).is_ascii_alphabetic();
            if !starts_next && !is_rank {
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
pub(super) fn prefix<'a>(digits: Cursor<'a>, figure: &mut Figure) -> Cursor<'a> {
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
        Some(other) => " \n\t([:=,*|~".contains(other),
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
