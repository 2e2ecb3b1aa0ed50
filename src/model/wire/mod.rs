//! Wire formats: how each family of providers writes a request and reads a reply.
//!
//! `openai`, `responses`, `anthropic`, `google` and `ollama` each implement [`Wire`], and hold all
//! that is known of their format. To write, they draw on an `outgoing` request, which gives them
//! the `history`, `tools`, `parameters` and `schema` in a form that providers accept, with any
//! `adaptation` made. To read, a `reader` cuts a body into `frames`, stops at a `fault`, and has
//! the format add each event to a `draft`. Only `settle`, which comes last, needs the request.
//! Nothing here does I/O.

mod adaptation;
mod anthropic;
mod draft;
mod fault;
mod frames;
mod google;
mod history;
mod json;
mod ollama;
mod openai;
mod outgoing;
mod parameters;
mod reader;
mod response_events;
mod responses;
mod schema;
mod settle;
mod tools;

pub use adaptation::Adaptation;
pub use draft::{Draft, Unfinished};
pub use fault::Fault;
pub use json::items_of;
use json::{Object, remove};
use outgoing::Outgoing;
pub use reader::{Interruption, Reader};
pub use schema::{both, written_out};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use super::{ModelChoice, Request};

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

    /// Whether `[DONE]` is enough to say that a reply is whole.
    fn ends_at_marker(&self) -> bool {
        true
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    #[serde(rename = "openai-compatible")]
    OpenAi,
    #[serde(rename = "openai-responses")]
    Responses,
    Anthropic,
    Google,
    Ollama,
}

impl Family {
    pub const ALL: [Self; 5] = [
        Self::OpenAi,
        Self::Responses,
        Self::Anthropic,
        Self::Google,
        Self::Ollama,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai-compatible",
            Self::Responses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::Google => "google",
            Self::Ollama => "ollama",
        }
    }

    pub fn wire(self) -> &'static dyn Wire {
        match self {
            Self::OpenAi => &openai::OpenAi,
            Self::Responses => &responses::Responses,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Google => &google::Google,
            Self::Ollama => &ollama::Ollama,
        }
    }
}

/// A family's format as one provider speaks it. Its serialised form is hashed into the backend's
/// identity, so it must not change.
#[derive(Debug, Clone, Serialize)]
pub struct Dialect {
    pub family: Family,
    pub tools: bool,
    pub streaming: bool,
    pub structured_output: bool,
    pub extra_body: Object,
    /// The options that Ollama takes beside `options` and not inside it, if not the usual ones.
    pub root_options: Option<Vec<String>>,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("`{speaker}` needs tools, and this provider has `capabilities.tools: false`")]
pub struct ToolsUnsupported {
    speaker: String,
}

pub struct RequestBody {
    pub json: String,
    /// What was changed for this provider, for a person to read.
    pub notes: Vec<String>,
    /// What could still be changed if the provider refuses this body.
    pub adaptable: Vec<Adaptation>,
    pub is_streamed: bool,
    pub asks_for_json: bool,
}

impl Dialect {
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

    /// The format that a call of `model` at `base` starts in.
    pub fn family_at(&self, base: &Url, model: &ModelChoice) -> Family {
        let options = [&model.options, &self.extra_body];
        match self.family {
            Family::OpenAi if responses::is_default(base, options) => Family::Responses,
            family => family,
        }
    }

    /// `request` in the format of `family`, which is this dialect's own or takes its place.
    pub fn write(
        &self,
        family: Family,
        request: &Request,
        adaptations: &[Adaptation],
    ) -> Result<RequestBody, ToolsUnsupported> {
        if !self.tools && !request.tools.is_empty() {
            let speaker = request.speaker.clone();
            return Err(ToolsUnsupported { speaker });
        }
        let mut outgoing = Outgoing::new(self, family, request, adaptations);
        if family == Family::OpenAi || adaptations.contains(&Adaptation::ResponsesApi) {
            outgoing.adapts(Adaptation::ResponsesApi);
        }
        let mut body = family.wire().write(&mut outgoing);
        drop_idle_tool_settings(&mut body);
        Ok(outgoing.finish(&body))
    }
}

/// Adds `path` to a base URL that may already hold the start of it, such as `/v1`.
fn extend_path(url: &mut Url, path: &str) {
    let base = url.path().trim_end_matches('/');
    let cuts = path.rmatch_indices('/').map(|(cut, _)| cut);
    let shared = std::iter::once(path.len())
        .chain(cuts)
        .find(|cut| base.ends_with(&path[..*cut]))
        .unwrap_or(0);
    url.set_path(&format!("{base}{}", &path[shared..]));
}

/// Takes `ending` off a base URL that was meant for another format of the same server.
fn trim_path(url: &mut Url, ending: &str) {
    let base = url.path().trim_end_matches('/').trim_end_matches(ending);
    let base = base.to_owned();
    url.set_path(&base);
}

/// Providers refuse settings about tools on a call that offers none.
fn drop_idle_tool_settings(body: &mut Value) {
    if body.get("tools").is_none() {
        for setting in ["tool_choice", "parallel_tool_calls", "toolConfig"] {
            remove(body, setting);
        }
    }
}
