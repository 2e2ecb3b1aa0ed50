//! Wire formats: how each family of providers writes a request and reads a reply.

mod adaptation;
mod anthropic;
mod draft;
mod google;
mod history;
mod ollama;
mod openai;
mod outgoing;
mod schema;
mod tools;

pub use adaptation::Adaptation;
pub use draft::{Draft, Unfinished};
use outgoing::Outgoing;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use super::Request;

type Object = Map<String, Value>;

pub trait Wire: Sync {
    /// The header that carries the key, and the word before the key.
    fn key_header(&self) -> (&'static str, &'static str) {
        ("authorization", "Bearer")
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Turns a base URL into that of a call.
    fn route(&self, url: &mut Url, model: &str, streaming: bool);

    /// The body. Its conversation comes last, so that one request is a prefix of the next.
    fn write(&self, outgoing: &mut Outgoing) -> Value;

    /// Adds one event of a stream, or a whole reply, to `draft`.
    fn read(&self, event: &Value, draft: &mut Draft);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    #[serde(rename = "openai-compatible")]
    OpenAi,
    Anthropic,
    Google,
    Ollama,
}

impl Family {
    pub const ALL: [Self; 4] = [Self::OpenAi, Self::Anthropic, Self::Google, Self::Ollama];

    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai-compatible",
            Self::Anthropic => "anthropic",
            Self::Google => "google",
            Self::Ollama => "ollama",
        }
    }

    pub fn wire(self) -> &'static dyn Wire {
        match self {
            Self::OpenAi => &openai::OpenAi,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Google => &google::Google,
            Self::Ollama => &ollama::Ollama,
        }
    }
}

/// A family's format as one provider speaks it.
#[derive(Debug, Clone, Serialize)]
pub struct Format {
    pub family: Family,
    pub tools: bool,
    pub streaming: bool,
    pub structured_output: bool,
    pub extra_body: Object,
    /// The options that Ollama takes beside `options` and not inside it, if not the usual ones.
    pub root_options: Option<Vec<String>>,
}

pub struct Written {
    pub body: String,
    pub notes: Vec<String>,
    /// What could still be changed if the provider refuses this body.
    pub adaptable: Vec<Adaptation>,
}

impl Format {
    pub fn of(family: Family) -> Self {
        Self {
            family,
            tools: true,
            streaming: true,
            structured_output: true,
            extra_body: Map::new(),
            root_options: None,
        }
    }

    pub fn write(&self, request: &Request, adaptations: &[Adaptation]) -> Result<Written, String> {
        if !self.tools && !request.tools.is_empty() {
            return Err(format!(
                "`{}` needs tools, and this provider has `capabilities.tools: false`",
                request.speaker
            ));
        }
        let mut outgoing = Outgoing::new(self, request, adaptations);
        let mut body = self.family.wire().write(&mut outgoing);
        drop_idle_tool_settings(&mut body);
        Ok(outgoing.into_written(&body))
    }
}

/// Adds `path` to a base URL that may already hold the start of it, such as `/v1`.
fn extend_path(url: &mut Url, path: &str) {
    let base = url.path().trim_end_matches('/');
    let mut cuts = path.rmatch_indices('/').map(|(cut, _)| cut);
    let shared = if base.ends_with(path) {
        Some(path.len())
    } else {
        cuts.find(|cut| base.ends_with(&path[..*cut]))
    };
    url.set_path(&format!("{base}{}", &path[shared.unwrap_or(0)..]));
}

/// Lays `patch` over `target`, key by key. A null removes its key, and an object with a `type`
/// replaces the old one, whose fields would belong to another type.
fn merge(target: &mut Value, patch: &Object) {
    if !target.is_object() {
        *target = Map::new().into();
    }
    for (key, value) in patch {
        match value {
            Value::Null => drop(remove(target, key)),
            Value::Object(inner) if target[key].is_object() && !inner.contains_key("type") => {
                merge(&mut target[key], inner)
            }
            _ => target[key] = value.clone(),
        }
    }
}

fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(key)
}

/// Providers refuse settings about tools on a call that offers none.
fn drop_idle_tool_settings(body: &mut Value) {
    if body.get("tools").is_none() {
        for setting in ["tool_choice", "parallel_tool_calls", "toolConfig"] {
            remove(body, setting);
        }
    }
}

/// `object` without the fields that are null or an empty list.
fn pruned(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| {
            !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
        });
    }
    object
}

// Servers leave out, or set to null, whatever has nothing to say.

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A token count. The bound keeps sums of them from overflowing.
fn count_of(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default().min(u32::MAX.into())
}

/// Adds `piece` to the string in `slot`, which may be missing.
fn append(slot: &mut Value, piece: &str) {
    match slot {
        Value::String(text) => text.push_str(piece),
        _ => *slot = piece.into(),
    }
}
