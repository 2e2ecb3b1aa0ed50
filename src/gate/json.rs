//! Reads JSON strictly, and explains why a text is not JSON.

use std::fmt;
use std::ops::Range;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub const CURLY_QUOTES: [char; 5] = ['“', '‘', '„', '”', '’'];
pub const INVISIBLE_SPACES: [char; 6] = [
    '\u{a0}', '\u{202f}', '\u{3000}', '\u{200b}', '\u{2060}', '\u{feff}',
];

/// Parses `text`, refusing a repeated key: readers disagree about which of the two counts.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str::<Strict>(text).map(|strict| strict.0)
}

/// Where and why a text is not JSON.
pub struct Explanation {
    /// The byte offset of the character to change.
    pub offset: usize,
    pub mistake: Mistake,
    /// The parser's own message, without its position.
    pub parser_message: String,
}

/// What the writer of some broken JSON probably did. The advice depends on who that is: the shape
/// gate gives it to a model, and the workspace to a person who is editing a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mistake {
    Unclosed,
    TrailingComma,
    CurlyQuote,
    SingleQuote,
    Comment,
    InvisibleSpace,
    CodeFence,
    NanOrInfinity,
    Other,
}

/// Explains the `error` that parsing `text` gave.
pub fn explain(error: &serde_json::Error, text: &str) -> Explanation {
    let mut parser_message = error.to_string();
    if let Some(position) = parser_message.rfind(" at line ") {
        parser_message.truncate(position);
    }
    let line_start: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let mut offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let (before, rest) = text.split_at(offset);
    let mistake = if error.is_eof() {
        Mistake::Unclosed
    } else if rest.starts_with(['}', ']']) && before.trim_end().ends_with(',') {
        offset = before.trim_end().len() - 1;
        Mistake::TrailingComma
    } else if rest.starts_with(CURLY_QUOTES) {
        Mistake::CurlyQuote
    } else if rest.starts_with('\'') {
        Mistake::SingleQuote
    } else if rest.starts_with(['/', '#']) {
        Mistake::Comment
    } else if rest.starts_with(INVISIBLE_SPACES) {
        Mistake::InvisibleSpace
    } else if rest.starts_with('`') {
        Mistake::CodeFence
    } else if rest.starts_with("NaN") || rest.starts_with("Infinity") {
        Mistake::NanOrInfinity
    } else {
        Mistake::Other
    };
    Explanation {
        offset,
        mistake,
        parser_message,
    }
}

/// An object's entries as they are written, repeated keys included.
pub(super) fn entries(object: &str) -> Option<Vec<(&str, &str)>> {
    let RawEntries(entries) = serde_json::from_str(object).ok()?;
    Some(
        entries
            .into_iter()
            .map(|(key, value)| (key.get(), value.get()))
            .collect(),
    )
}

/// The bytes of `whole` that its slice `part` covers.
pub fn range_within(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

struct RawEntries<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for RawEntries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(RawEntries(Vec::new()))
    }
}

impl<'de> Visitor<'de> for RawEntries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Strict)
    }
}

struct StrictVisitor;

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Strict(item)) = sequence.next_element()? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            match object.entry(key) {
                serde_json::map::Entry::Vacant(slot) => slot.insert(map.next_value::<Strict>()?.0),
                serde_json::map::Entry::Occupied(slot) => {
                    return Err(de::Error::custom(format_args!(
                        "the key {:?} is repeated",
                        slot.key()
                    )));
                }
            };
        }
        Ok(Value::Object(object))
    }
}
