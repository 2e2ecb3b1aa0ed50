//! A reply while it is still arriving.

use std::collections::HashSet;

use serde_json::Value;

use super::history::stamped;
use super::json::text_of;
use super::tools::wire_name;
use crate::model::backend::Listener;
use crate::model::{Finish, Progress, Reply, Request, ToolCall, Usage};

/// What each call or block counts for in the size, so that empty ones cannot pile up for ever.
const ITEM_SIZE: usize = 1024;

pub struct Draft<'a> {
    progress: Listener<'a>,
    text: String,
    reasoning: String,
    finish_reason: Option<String>,
    size: usize,
    /// The stream's end marker has come.
    pub ended: bool,
    /// A whole message has come, so the body may end here with no finish reason.
    pub(super) may_be_whole: bool,
    pub(super) is_refusal: bool,
    pub(super) calls: Vec<DraftCall>,
    pub(super) usage: Usage,
    /// What the provider will want back, in the family's own form.
    pub(super) kept: Vec<Value>,
}

pub(super) struct DraftCall {
    /// The number by which later events refer to this call.
    pub index: Option<u64>,
    pub call: ToolCall,
}

/// Why a stream that has stopped is no reply.
pub enum Unfinished {
    CutOff,
    /// This finish reason means a fault that another try may not have.
    Failed(String),
    /// No family is known to have this finish reason.
    Unknown(String),
}

impl<'a> Draft<'a> {
    pub fn new(progress: Listener<'a>) -> Self {
        Self {
            progress,
            text: String::new(),
            reasoning: String::new(),
            finish_reason: None,
            size: 0,
            ended: false,
            may_be_whole: false,
            is_refusal: false,
            calls: Vec::new(),
            usage: Usage::default(),
            kept: Vec::new(),
        }
    }

    /// Roughly the bytes held. It grows with everything that the model says.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn has_finish_reason(&self) -> bool {
        self.finish_reason.is_some()
    }

    pub(super) fn grow(&mut self, bytes: usize) {
        self.size += bytes;
    }

    pub(super) fn say(&mut self, text: &str) {
        if !text.is_empty() {
            self.grow(text.len());
            self.text.push_str(text);
            (self.progress)(Progress::Text(text.to_owned()));
        }
    }

    pub(super) fn think(&mut self, text: &str) {
        if !text.is_empty() {
            self.grow(text.len());
            self.reasoning.push_str(text);
            (self.progress)(Progress::Reasoning(text.to_owned()));
        }
    }

    pub(super) fn keep(&mut self, item: Value) {
        self.grow(item.to_string().len().max(ITEM_SIZE));
        self.kept.push(item);
    }

    pub(super) fn start_call(&mut self, index: Option<u64>, id: &str, name: &str) -> usize {
        self.grow(ITEM_SIZE + id.len() + name.len());
        let call = ToolCall {
            id: id.to_owned(),
            name: name.to_owned(),
            arguments: String::new(),
        };
        self.calls.push(DraftCall { index, call });
        self.calls.len() - 1
    }

    /// `arguments` is a piece of JSON text, or the whole value.
    pub(super) fn add_arguments(&mut self, call: usize, arguments: &Value) {
        let piece = match arguments {
            Value::Null => return,
            Value::String(piece) => piece.clone(),
            whole => whole.to_string(),
        };
        self.grow(piece.len());
        self.calls[call].call.arguments.push_str(&piece);
        (self.progress)(Progress::Arguments(piece));
    }

    /// Notes a finish reason. A later "stop" does not undo an earlier "length".
    pub(super) fn finish(&mut self, reason: &Value) {
        let is_settled = self
            .finish_reason
            .as_deref()
            .is_some_and(|old| !matches!(meaning(old), Ok(Finish::Complete)));
        let reason = text_of(reason);
        if !reason.is_empty() && !is_settled {
            self.finish_reason = Some(reason.to_owned());
        }
    }

    pub fn into_reply(self, request: &Request) -> Result<Reply, Unfinished> {
        let finish = match &self.finish_reason {
            _ if self.is_refusal => Finish::Refused,
            // The words before a call that was lost are not an answer.
            Some(reason)
                if is_for_tools(reason) && self.calls.is_empty() && !request.tools.is_empty() =>
            {
                return Err(Unfinished::Failed(format!("{reason}, and no call")));
            }
            Some(reason) => meaning(reason)?,
            None if self.ended || self.may_be_whole => Finish::Complete,
            None => return Err(Unfinished::CutOff),
        };
        // The calls of an unfinished reply may be cut short, and must not run.
        let tool_calls = if finish == Finish::Complete {
            settled(self.calls, request)
        } else {
            Vec::new()
        };
        // Providers want their reasoning back only in conversations with tool calls.
        let uses_tools = !tool_calls.is_empty()
            || request
                .messages
                .iter()
                .any(|message| !message.tool_calls().is_empty());
        let text = match self.finish_reason {
            Some(reason) if finish == Finish::Refused && self.text.trim().is_empty() => {
                format!("The provider stopped the reply with `{reason}`.")
            }
            _ => self.text,
        };
        Ok(Reply {
            text,
            reasoning: self.reasoning,
            tool_calls,
            finish,
            usage: self.usage,
            provider_state: uses_tools.then(|| stamped(&request.model, self.kept.into())),
        })
    }
}

fn is_for_tools(reason: &str) -> bool {
    ["tool_calls", "tool_use", "function_call"]
        .iter()
        .any(|name| name.eq_ignore_ascii_case(reason))
}

/// Reads the finish reasons of all families, since gateways pass on those of one to another.
fn meaning(reason: &str) -> Result<Finish, Unfinished> {
    match reason.to_lowercase().as_str() {
        "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" => Ok(Finish::Complete),
        reason if is_for_tools(reason) => Ok(Finish::Complete),
        "length"
        | "max_tokens"
        | "model_length"
        | "model_context_window_exceeded"
        | "continuation" => Ok(Finish::Truncated),
        "content_filter" | "refusal" | "safety" | "recitation" | "language" | "blocklist"
        | "prohibited_content" | "spii" | "model_armor" => Ok(Finish::Refused),
        "error"
        | "insufficient_system_resource"
        | "malformed_function_call"
        | "malformed_response"
        | "unexpected_tool_call"
        | "schema_enforcement_failed" => Err(Unfinished::Failed(reason.to_owned())),
        _ => Err(Unfinished::Unknown(reason.to_owned())),
    }
}

/// The calls under the tools' own names, each with arguments and an id that no other has.
fn settled(calls: Vec<DraftCall>, request: &Request) -> Vec<ToolCall> {
    let earlier = request
        .messages
        .iter()
        .flat_map(|message| message.tool_calls());
    let mut ids: HashSet<String> = earlier.map(|call| call.id.clone()).collect();
    let settle = |(index, DraftCall { mut call, .. })| {
        if call.id.is_empty() || !ids.insert(call.id.clone()) {
            call.id = ToolCall::id_at(request.messages.len(), index);
        }
        if let Some(tool) = request
            .tools
            .iter()
            .find(|tool| wire_name(&tool.name) == call.name)
        {
            call.name.clone_from(&tool.name);
        }
        if call.arguments.trim().is_empty() {
            call.arguments = "{}".to_owned();
        }
        call
    };
    calls.into_iter().enumerate().map(settle).collect()
}
