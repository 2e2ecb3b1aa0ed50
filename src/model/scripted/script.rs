//! The format of `replies/<topology>.yaml`.

use std::fmt;

use indexmap::IndexMap;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

/// The contents of a `replies/<topology>.yaml` file.
#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Script {
    by_speaker: IndexMap<String, Entries>,
}

impl Script {
    /// The agents and skills that have replies.
    pub fn speakers(&self) -> Vec<&str> {
        self.by_speaker.keys().map(String::as_str).collect()
    }

    /// What `speaker` says to `last_message`, after `turn` earlier calls.
    pub(super) fn entry(
        &self,
        speaker: &str,
        turn: usize,
        last_message: &str,
    ) -> Result<&Entry, String> {
        let Some(Entries(entries)) = self.by_speaker.get(speaker) else {
            return Err(format!("the script has no replies for `{speaker}`"));
        };
        let is_cued = |entry: &&Entry| {
            entry
                .when
                .as_ref()
                .is_some_and(|cue| last_message.contains(cue))
        };
        let in_turn = || {
            entries
                .iter()
                .filter(|entry| entry.when.is_none())
                .take(turn.saturating_add(1))
                .last()
        };
        entries.iter().find(is_cued).or_else(in_turn).ok_or_else(|| {
            format!("no `when` of `{speaker}` is in the last message, and it has no reply without `when`")
        })
    }
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Entry {
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<Call>,
    #[serde(skip)]
    when: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `call` and `arguments`")]
pub(super) struct Call {
    pub call: String,
    #[serde(default = "no_arguments")]
    pub arguments: Value,
}

fn no_arguments() -> Value {
    json!({})
}

/// An entry that is written as a map.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    text: Option<String>,
    #[serde(default, deserialize_with = "even_null")]
    json: Option<Value>,
    call: Option<String>,
    arguments: Option<Value>,
    calls: Option<Vec<Call>>,
    #[serde(default)]
    reasoning: String,
    when: Option<String>,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Fields {
    fn into_entry(self) -> Result<Entry, &'static str> {
        if self.arguments.is_some() && self.call.is_none() {
            return Err("`arguments` belongs beside `call`");
        }
        let arguments = self.arguments.unwrap_or_else(no_arguments);
        let (text, calls) = match (self.text, self.json, self.call, self.calls) {
            (Some(text), None, None, None) => (text, Vec::new()),
            (None, Some(value), None, None) => (value.to_string(), Vec::new()),
            (None, None, Some(call), None) => (String::new(), vec![Call { call, arguments }]),
            (None, None, None, Some(calls)) => (String::new(), calls),
            _ => return Err("a reply needs exactly one of `text`, `json`, `call` and `calls`"),
        };
        Ok(Entry {
            text,
            calls,
            reasoning: self.reasoning,
            when: self.when,
        })
    }
}

// These visitors stand in for `#[serde(untagged)]`, which would hide what is wrong and where.
struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = Entry;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string, or a map with `text`, `json`, `call` or `calls`")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Entry, E> {
        Ok(Entry {
            text: text.to_owned(),
            ..Entry::default()
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Entry, A::Error> {
        Fields::deserialize(MapAccessDeserializer::new(map))?
            .into_entry()
            .map_err(Error::custom)
    }
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntryVisitor)
    }
}

#[derive(Debug)]
struct Entries(Vec<Entry>);

struct EntriesVisitor;

impl<'de> Visitor<'de> for EntriesVisitor {
    type Value = Vec<Entry>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a reply, or a list of one or more")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vec<Entry>, E> {
        Ok(vec![EntryVisitor.visit_str(text)?])
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<Entry>, A::Error> {
        Ok(vec![EntryVisitor.visit_map(map)?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<Entry>, A::Error> {
        let entries: Vec<_> =
            std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>()?;
        if entries.is_empty() {
            Err(Error::invalid_length(0, &self))
        } else {
            Ok(entries)
        }
    }
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntriesVisitor).map(Self)
    }
}
