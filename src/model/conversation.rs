//! Requests and replies in a form that belongs to no provider.

use std::ops::AddAssign;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::text::fingerprint;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelChoice {
    pub provider: String,
    pub name: String,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u64>,
    /// Provider-native options. They win over the fields above.
    pub options: Map<String, Value>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Request {
    pub model: ModelChoice,
    pub system: String,
    pub messages: Vec<Arc<Message>>,
    pub tools: Vec<ToolSpec>,
    /// Tools that earlier calls of this conversation offered, and that can no longer be called.
    #[serde(skip)]
    pub withdrawn_tools: Vec<ToolSpec>,
    /// The schema to ask for as native structured output. It is never set beside `tools`.
    pub schema: Option<Arc<Value>>,
    /// The schema that the answer must meet, where only `system` can ask for it.
    #[serde(skip)]
    pub prompted_schema: Option<Arc<Value>>,
    /// The agent or skill that makes the call.
    pub speaker: String,
    /// How many calls `speaker` has made before this one in the run.
    #[serde(skip)]
    pub turn: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Message {
    User(String),
    /// An earlier reply, which may be empty or come from another provider.
    Assistant {
        text: String,
        tool_calls: Vec<ToolCall>,
        provider_state: Option<Value>,
    },
    ToolResult {
        call_id: String,
        name: String,
        text: String,
        is_error: bool,
    },
}

impl Message {
    pub fn text(&self) -> &str {
        let (Self::User(text) | Self::Assistant { text, .. } | Self::ToolResult { text, .. }) =
            self;
        text
    }

    pub(super) fn tool_calls(&self) -> &[ToolCall] {
        match self {
            Self::Assistant { tool_calls, .. } => tool_calls,
            _ => &[],
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The arguments as the model wrote them, which need not be valid JSON.
    pub arguments: String,
}

impl ToolCall {
    /// An id that depends only on the call's place in the conversation, so that a rerun sends the
    /// same requests. Nine letters and digits is the one form that every provider takes.
    pub(super) fn id_at(message: usize, call: usize) -> String {
        fingerprint(format!("{message}.{call}"))[..9].to_owned()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// The answer, or the wording of a refusal.
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    pub finish: Finish,
    pub usage: Usage,
    /// Thinking blocks and signatures that the provider wants back unchanged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_state: Option<Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    #[default]
    Complete,
    Truncated,
    Refused,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// All the tokens that were read, including those from the cache.
    pub input_tokens: u64,
    /// All the tokens that were written, including those of reasoning.
    pub output_tokens: u64,
    /// How many of `input_tokens` came from the provider's cache.
    pub cached_tokens: u64,
    pub cost_usd: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cached_tokens += other.cached_tokens;
        if let Some(cost) = other.cost_usd {
            *self.cost_usd.get_or_insert_default() += cost;
        }
    }
}
