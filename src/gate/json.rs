//! Strict JSON reading, and finding a value's place in the text that it came from.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// Parses `text`, refusing a repeated key: readers disagree about which of the two counts.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str::<Strict>(text).map(|strict| strict.0)
}

/// A parse error's message without its position, and its byte offset in `text`.
pub(super) fn explain(error: &serde_json::Error, text: &str) -> (String, usize) {
    let message = error.to_string();
    let message = message
        .rsplit_once(" at line ")
        .map_or(message.as_str(), |(head, _)| head);
    let line_start: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    match message {
        "trailing comma" => (
            "a trailing comma".to_owned(),
            text[..offset].rfind(',').unwrap_or(offset),
        ),
        _ if error.is_eof() => ("it ends before the value is closed".to_owned(), offset),
        _ if text[offset..].starts_with(['“', '”', '‘', '’', '\'']) => {
            ("JSON takes only straight double quotes".to_owned(), offset)
        }
        _ if ["NaN", "Infinity"]
            .iter()
            .any(|word| text[offset..].starts_with(word)) =>
        {
            ("NaN and Infinity are not JSON numbers".to_owned(), offset)
        }
        _ => (message.to_owned(), offset),
    }
}

/// An object's entries as they are written, repeated keys included.
pub(super) fn entries(object: &str) -> Option<Vec<(&str, &str)>> {
    let Entries(entries) = serde_json::from_str(object).ok()?;
    Some(
        entries
            .into_iter()
            .map(|(key, value)| (key.get(), value.get()))
            .collect(),
    )
}

/// Where a value is written: its key, if it has one, and the value itself.
pub(super) struct Place {
    pub key: Option<Range<usize>>,
    pub value: Range<usize>,
}

/// A value as it is written, after its key if it has one.
type Member<'a> = (Option<&'a str>, &'a str);

/// Finds pointers in a JSON text, and reads each array and object once however many lead through it.
pub(super) struct Locator<'a> {
    text: &'a str,
    /// By where the array or object starts.
    members: BTreeMap<usize, Vec<Member<'a>>>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            members: BTreeMap::new(),
        }
    }

    pub fn locate(&mut self, pointer: &str) -> Option<Place> {
        let text = self.text;
        let (mut key, mut value) = (None, text.trim());
        for step in pointer.split('/').skip(1) {
            let members = self.members.entry(range_within(text, value).start);
            let members = members.or_insert_with(|| members_of(value).unwrap_or_default());
            (key, value) = *if value.starts_with('[') {
                members.get(step.parse::<usize>().ok()?)?
            } else {
                members
                    .iter()
                    .find(|(key, _)| key.is_some_and(|key| is_step(key, step)))?
            };
        }
        Some(Place {
            key: key.map(|key| range_within(text, key)),
            value: range_within(text, value),
        })
    }
}

fn members_of(value: &str) -> Option<Vec<Member<'_>>> {
    if value.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(value).ok()?;
        return Some(items.into_iter().map(|item| (None, item.get())).collect());
    }
    Some(
        entries(value)?
            .into_iter()
            .map(|(key, value)| (Some(key), value))
            .collect(),
    )
}

/// Whether a key, with its quotes and escapes, is the one that a pointer's step names.
fn is_step(key: &str, step: &str) -> bool {
    if !key.contains('\\') && !step.contains('~') {
        return &key[1..key.len() - 1] == step;
    }
    serde_json::from_str::<String>(key)
        .is_ok_and(|key| key == step.replace("~1", "/").replace("~0", "~"))
}

/// The bytes of `whole` that its slice `part` covers.
pub(super) fn range_within(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

struct Entries<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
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
