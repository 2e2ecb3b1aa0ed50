//! Numbers in digits and in words, before any scale or unit.

use super::cursor::Cursor;
use super::words::Word;
use crate::sources::figure::Figure;

/// Digits are kept until the number that they make is this large.
const ENOUGH_DIGITS: u64 = 1_000_000_000_000_000_000;

/// The number in digits at `start`.
pub(super) fn numeral(start: Cursor) -> Option<(Figure, Cursor)> {
    if let Some((numerator, denominator, end)) = fraction(start) {
        return Some((Figure::fraction(numerator, denominator), end));
    }
    let (whole_end, mark) = match (
        grouped(start, &[",", "\u{2009}", "\u{202f}"]),
        grouped(start, &["."]),
    ) {
        (Some(end), _) => (end, b'.'),
        (_, Some(end)) if end.byte() == b',' && end.peek(1).is_ascii_digit() => (end, b','),
        _ => {
            let end = start.digits().1;
            (
                end,
                if has_decimal_comma(start, end) {
                    b','
                } else {
                    b'.'
                },
            )
        }
    };
    let has_decimals = whole_end.byte() == mark && whole_end.peek(1).is_ascii_digit();
    let mut end = if has_decimals {
        whole_end.skip(1).digits().1
    } else {
        whole_end
    };
    let (mut digits, mut place) = (0, 0i16);
    for at in start.to(end) {
        let byte = start.text.as_bytes()[at];
        let is_decimal = at > whole_end.at;
        if byte.is_ascii_digit() && digits < ENOUGH_DIGITS && place > -100 {
            digits = digits * 10 + u64::from(byte - b'0');
            place -= i16::from(is_decimal);
        } else if byte.is_ascii_digit() && !is_decimal && place < 100 {
            place += 1;
        }
    }
    if let Some(sign) = end.eat_any(&["e", "E"])
        && let Some((exponent, after)) = sign.eat_any(&["+", "-"]).unwrap_or(sign).number(1..3)
    {
        place += if sign.byte() == b'-' {
            -(exponent as i16)
        } else {
            exponent as i16
        };
        end = after;
    } else if !has_decimals
        && digits < 1000
        && let Some((numerator, denominator, after)) = fraction(end.joint())
    {
        return Some((
            Figure::fraction(digits * denominator + numerator, denominator),
            after,
        ));
    }
    (end.at > start.at).then(|| (Figure::new(digits, place), end))
}

/// The end of digits in groups, as in 1,200,000 and the Indian 12,00,000.
fn grouped<'a>(start: Cursor<'a>, separators: &[&str]) -> Option<Cursor<'a>> {
    let (_, mut end) = start.number(1..4)?;
    let mut last_group = 0;
    while last_group != 1
        && end.at - start.at < 40
        && let Some(next) = end.eat_any(separators)
        && next.byte().is_ascii_digit()
    {
        let (digits, after) = next.digits();
        last_group = match digits.len() {
            2 if last_group != 3 => 2,
            3 => 3,
            _ => 1,
        };
        end = after;
    }
    (last_group == 3 && start.byte() != b'0').then_some(end)
}

/// Whether the comma after these digits is a decimal mark, as in 49,90 € and 3,5%.
fn has_decimal_comma(start: Cursor, whole_end: Cursor) -> bool {
    let Some((_, end)) = whole_end.eat(",").and_then(|next| next.number(1..3)) else {
        return false;
    };
    let goes_on = matches!(end.byte(), b',' | b'.') && end.peek(1) > b' ';
    let is_in_a_row = start.back(1) == b',' || goes_on;
    let has_unit =
        super::affixes::unit(end).is_some() || start.before().trim_end_matches(' ').ends_with('€');
    !is_in_a_row && has_unit
}

/// A common fraction, with its numerator and denominator.
fn fraction(start: Cursor) -> Option<(u64, u64, Cursor)> {
    const SIGNS: [(&str, u64, u64); 6] = [
        ("½", 1, 2),
        ("¼", 1, 4),
        ("¾", 3, 4),
        ("⅓", 1, 3),
        ("⅔", 2, 3),
        ("⅛", 1, 8),
    ];
    if !start.byte().is_ascii() {
        return SIGNS
            .iter()
            .find_map(|(sign, above, below)| Some((*above, *below, start.eat(sign)?)));
    }
    let (above, end) = start.number(1..2)?;
    let (below, end) = end.eat_any(&["/", "⁄"])?.number(1..3)?;
    let is_common = matches!(below, 2 | 3 | 4 | 8 | 16) && (1..below).contains(&above);
    (is_common && end.byte() != b'/').then_some((above.into(), below.into(), end))
}

/// A number below a thousand in words.
pub(super) fn spelled(start: Cursor) -> Option<(u64, Cursor)> {
    let (value, end) = below_hundred(start)?;
    let rest = end.joint().keyword("hundred").and_then(|after| {
        let next = after.joint();
        below_hundred(next.keyword("and").map_or(next, Cursor::space))
    });
    Some(rest.map_or((value, end), |(rest, end)| (100 * value + rest, end)))
}

fn below_hundred(start: Cursor) -> Option<(u64, Cursor)> {
    let (word, end) = start.word();
    let Some(Word::Number(value)) = Word::of(word) else {
        return None;
    };
    let (next, after) = end.joint().word();
    match (value, Word::of(next)) {
        (20.., Some(Word::Number(ones @ 1..10))) => Some(((value + ones).into(), after)),
        _ => Some((value.into(), end)),
    }
}
