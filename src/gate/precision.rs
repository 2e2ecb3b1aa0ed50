//! Numbers with more digits than the validator's floats hold.
//!
//! Such a number lies between two floats, and is read as the nearer. So that rounding never carries
//! it inside a bound, the other one has to meet the schema too.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::json;

/// A float keeps any 15 digits.
pub(super) const KEPT_DIGITS: usize = 15;
/// From here on, every float is whole.
const ALL_WHOLE: f64 = 1.0 / f64::EPSILON;

static STRING_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).expect("a fixed pattern")
});

/// Whether reading the JSON number `written` changes it.
pub fn is_rounded(written: &str) -> bool {
    other_neighbour(written).is_some()
}

/// The JSON `written` with each number that was rounded as its other neighbour, if any was.
pub(super) fn rounded_the_other_way(written: &str) -> Option<Value> {
    if !may_hold_rounded_number(written) {
        return None;
    }
    let moved = STRING_OR_NUMBER.replace_all(written, |token: &Captures<'_>| {
        other_neighbour(&token[0])
            .map_or_else(|| token[0].to_owned(), |number| format!("{number:e}"))
    });
    if moved == written {
        return None;
    }
    json::parse(&moved).ok()
}

/// A quick test that spares most replies the pattern: is any number long, or very small?
fn may_hold_rounded_number(written: &str) -> bool {
    written
        .as_bytes()
        .split(|byte| !matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'-'))
        .filter(|token| matches!(token.first(), Some(b'0'..=b'9' | b'-')))
        .any(|token| {
            token.len() > KEPT_DIGITS
                || token
                    .windows(2)
                    .any(|pair| pair.eq_ignore_ascii_case(b"e-"))
        })
}

/// A rounded number in `written` that its neighbours cannot speak for: they can both be multiples,
/// or both be whole, when it is not.
pub(super) fn undecidable<'w>(schema: &Value, written: &'w str) -> Option<&'w str> {
    let schema = schema.to_string();
    let asks_multiple = schema.contains("\"multipleOf\"");
    let asks_whole = schema.contains("\"integer\"");
    let has_fraction =
        |number| magnitude(number).is_some_and(|(power, digits)| digits.len() as i64 > power);
    STRING_OR_NUMBER
        .find_iter(written)
        .map(|token| token.as_str())
        .find(|number| {
            other_neighbour(number).is_some_and(|other| {
                asks_multiple || asks_whole && other.abs() >= ALL_WHOLE && has_fraction(number)
            })
        })
}

/// The float on the far side of `number` from the one that it is read as, if it is rounded.
fn other_neighbour(number: &str) -> Option<f64> {
    let is_exact_integer = number.parse::<i64>().is_ok() || number.parse::<u64>().is_ok();
    if is_exact_integer {
        return None;
    }
    let read = number.parse::<f64>().ok()?;
    let size = match magnitude(number).cmp(&magnitude(&format!("{read:e}"))) {
        Ordering::Equal => return None,
        Ordering::Greater => read.abs().next_up(),
        Ordering::Less => read.abs().next_down(),
    };
    Some(size.copysign(read))
}

/// A number's size as its power of ten and its significant digits, which compare as the sizes do.
fn magnitude(number: &str) -> Option<(i64, String)> {
    let number = number.trim_start_matches(['-', '+']);
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let first = digits.find(|digit| digit != '0')?;
    let power = exponent
        .parse()
        .unwrap_or(i64::MIN)
        .saturating_add(whole.len() as i64 - first as i64);
    Some((power, digits[first..].trim_end_matches('0').to_owned()))
}
