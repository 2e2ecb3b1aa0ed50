//! The format of `replies/<topology>.yaml`.

use std::fmt;

use indexmap::IndexMap;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::model::ModelError;

/// The contents of a `replies/<topology>.yaml` file.
#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Script {
    by_speaker: IndexMap<String, ScriptedReplies>,
}

impl Script {
    /// The agents and skills that have replies.
    pub fn speakers(&self) -> Vec<&str> {
        self.by_speaker.keys().map(String::as_str).collect()
    }

    /// What `speaker` says to `last_message`, after `turn` earlier calls.
    pub(super) fn reply(
        &self,
        speaker: &str,
        turn: usize,
        last_message: &str,
    ) -> Result<&ScriptedReply, ModelError> {
        let Some(ScriptedReplies(replies)) = self.by_speaker.get(speaker) else {
            let speaker = speaker.to_owned();
            return Err(ModelError::SpeakerNotInScript { speaker });
        };
        let is_cued = |reply: &&ScriptedReply| {
            reply
                .when
                .as_ref()
                .is_some_and(|cue| last_message.contains(cue))
        };
        let in_turn = || {
            replies
                .iter()
                .filter(|reply| reply.when.is_none())
                .take(turn.saturating_add(1))
                .last()
        };
        replies
            .iter()
            .find(is_cued)
            .or_else(in_turn)
            .ok_or_else(|| ModelError::NoReplyCued {
                speaker: speaker.to_owned(),
            })
    }
}

/// One reply. Its serialised form is hashed into the backend's identity, so it must not change.
#[derive(Debug, Default, Serialize)]
pub struct ScriptedReply {
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<ScriptedCall>,
    #[serde(skip)]
    when: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `call` and `arguments`")]
pub struct ScriptedCall {
    pub call: String,
    #[serde(default = "no_arguments")]
    pub arguments: Value,
}

fn no_arguments() -> Value {
    json!({})
}

/// Why a map is not a reply.
#[derive(Debug, thiserror::Error)]
enum ReplyError {
    #[error("`arguments` belongs beside `call`")]
    ArgumentsWithoutCall,
    #[error("a reply needs exactly one of `text`, `json`, `call` and `calls`")]
    NotExactlyOneKind,
}

/// A reply that is written as a map.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReplyFields {
    text: Option<String>,
    #[serde(default, deserialize_with = "even_null")]
    json: Option<Value>,
    call: Option<String>,
    arguments: Option<Value>,
    calls: Option<Vec<ScriptedCall>>,
    #[serde(default)]
    reasoning: String,
    when: Option<String>,
}

/// Reads `json: null` as a reply of `null`, and not as a missing key.
fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl ReplyFields {
    fn into_reply(self) -> Result<ScriptedReply, ReplyError> {
        if self.arguments.is_some() && self.call.is_none() {
            return Err(ReplyError::ArgumentsWithoutCall);
        }
        let arguments = self.arguments.unwrap_or_else(no_arguments);
        let (text, calls) = match (self.text, self.json, self.call, self.calls) {
            (Some(text), None, None, None) => (text, Vec::new()),
            (None, Some(value), None, None) => (value.to_string(), Vec::new()),
            (None, None, Some(call), None) => {
                (String::new(), vec![ScriptedCall { call, arguments }])
            }
            (None, None, None, Some(calls)) => (String::new(), calls),
            _ => return Err(ReplyError::NotExactlyOneKind),
        };
        Ok(ScriptedReply {
            text,
            calls,
            reasoning: self.reasoning,
            when: self.when,
        })
    }
}

// These visitors stand in for `#[serde(untagged)]`, which would hide what is wrong and where.
struct ReplyVisitor;

impl<'de> Visitor<'de> for ReplyVisitor {
    type Value = ScriptedReply;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string, or a map with `text`, `json`, `call` or `calls`")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<ScriptedReply, E> {
        Ok(ScriptedReply {
            text: text.to_owned(),
            ..ScriptedReply::default()
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<ScriptedReply, A::Error> {
        ReplyFields::deserialize(MapAccessDeserializer::new(map))?
            .into_reply()
            .map_err(Error::custom)
    }
}

impl<'de> Deserialize<'de> for ScriptedReply {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ReplyVisitor)
    }
}

#[derive(Debug)]
struct ScriptedReplies(Vec<ScriptedReply>);

struct RepliesVisitor;

impl<'de> Visitor<'de> for RepliesVisitor {
    type Value = Vec<ScriptedReply>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a reply, or a list of one or more")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vec<ScriptedReply>, E> {
        Ok(vec![ReplyVisitor.visit_str(text)?])
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<ScriptedReply>, A::Error> {
        Ok(vec![ReplyVisitor.visit_map(map)?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<ScriptedReply>, A::Error> {
        let mut replies = Vec::new();
        while let Some(reply) = list.next_element()? {
            replies.push(reply);
        }
        if replies.is_empty() {
            Err(Error::invalid_length(0, &self))
        } else {
            Ok(replies)
        }
    }
}

impl<'de> Deserialize<'de> for ScriptedReplies {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RepliesVisitor).map(Self)
    }
}
