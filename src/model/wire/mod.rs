//! Wire formats: how each family of providers writes a request and reads a reply.
//!
//! `openai`, `anthropic`, `google` and `ollama` each implement [`Wire`]. To write, they draw on an
//! `outgoing` request, which gives them the `history`, `tools` and `schema` in a form that
//! providers accept, with any `adaptation` made. To read, they add each event to a `draft`.
//! Nothing here does I/O.

mod adaptation;
mod anthropic;
mod draft;
mod google;
mod history;
mod json;
mod ollama;
mod openai;
mod outgoing;
mod schema;
mod tools;

pub use adaptation::Adaptation;
pub use draft::{Draft, Unfinished};
use json::{Object, remove};
use outgoing::Outgoing;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use super::Request;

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

    pub fn write(
        &self,
        request: &Request,
        adaptations: &[Adaptation],
    ) -> Result<RequestBody, ToolsUnsupported> {
        if !self.tools && !request.tools.is_empty() {
            let speaker = request.speaker.clone();
            return Err(ToolsUnsupported { speaker });
        }
        let mut outgoing = Outgoing::new(self, request, adaptations);
        let mut body = self.family.wire().write(&mut outgoing);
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

/// Providers refuse settings about tools on a call that offers none.
fn drop_idle_tool_settings(body: &mut Value) {
    if body.get("tools").is_none() {
        for setting in ["tool_choice", "parallel_tool_calls", "toolConfig"] {
            remove(body, setting);
        }
    }
}
