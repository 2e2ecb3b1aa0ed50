//! A reply while it is still arriving.

use std::fmt;

use serde_json::Value;

use super::json::text_of;
use crate::model::backend::Listener;
use crate::model::{Finish, Progress, Reply, ToolCall, Usage};

/// What each call or block counts for in the size, so that empty ones cannot pile up for ever.
const ITEM_SIZE: usize = 1024;

pub struct Draft<'a> {
    progress: Listener<'a>,
    text: String,
    reasoning: String,
    /// How much of the text and of the reasoning belongs to parts that have ended.
    ended_text: usize,
    ended_reasoning: usize,
    /// The next reasoning starts a paragraph.
    is_new_thought: bool,
    finish_reason: Option<String>,
    /// What the server says of its finish reason.
    finish_message: String,
    size: usize,
    /// The stream's end marker has come.
    pub ended: bool,
    /// The server may not show what the model is doing now, so any byte is a sign of life.
    pub is_thinking: bool,
    /// The text that is arriving is no part of the answer.
    pub(super) is_aside: bool,
    /// The open message began as commentary.
    pub(super) is_remark: bool,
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

/// A reply as the server gave it.
pub struct Reading {
    pub(super) reply: Reply,
    /// What the provider will want back, in the family's own form.
    pub(super) kept: Vec<Value>,
    /// The finish reason, if it says that there are calls.
    pub(super) promised_calls: Option<String>,
}

/// Why a stream that has stopped is no reply.
pub enum Unfinished {
    CutOff,
    /// The finish reason means a fault that another try may not have.
    Failed(Ending),
    /// No family is known to have the finish reason.
    Unknown(Ending),
}

/// A finish reason, and the server's words about it if it had any.
pub struct Ending {
    pub(super) reason: String,
    pub(super) message: String,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.reason)?;
        match self.message.trim().trim_end_matches('.') {
            "" => Ok(()),
            message => write!(f, " ({message})"),
        }
    }
}

impl<'a> Draft<'a> {
    pub fn new(progress: Listener<'a>) -> Self {
        Self {
            progress,
            text: String::new(),
            reasoning: String::new(),
            ended_text: 0,
            ended_reasoning: 0,
            is_new_thought: false,
            finish_reason: None,
            finish_message: String::new(),
            size: 0,
            ended: false,
            is_thinking: false,
            is_aside: false,
            is_remark: false,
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
        if text.is_empty() {
            return;
        }
        let starts_paragraph = std::mem::take(&mut self.is_new_thought);
        let piece = if starts_paragraph && !self.reasoning.is_empty() {
            format!("\n\n{text}")
        } else {
            text.to_owned()
        };
        self.grow(piece.len());
        self.reasoning.push_str(&piece);
        (self.progress)(Progress::Reasoning(piece));
    }

    pub(super) fn start_thought(&mut self) {
        self.is_new_thought = true;
    }

    /// Ends a part of the reasoning, which is `whole` unless it came in pieces.
    pub(super) fn end_thought(&mut self, whole: &str) {
        if self.reasoning.len() == self.ended_reasoning {
            self.start_thought();
            self.think(whole);
        }
        self.ended_reasoning = self.reasoning.len();
    }

    /// Replaces the pieces of the open part of the text with `whole`, if that says anything.
    pub(super) fn correct_text(&mut self, whole: &str) {
        if let Some(rest) = whole.strip_prefix(&self.text[self.ended_text..]) {
            self.say(rest);
        } else if !whole.is_empty() {
            self.retract_text();
            self.grow(whole.len());
            self.text.push_str(whole);
        }
    }

    /// Drops the open part of the text. A viewer has it until the reply ends.
    pub(super) fn retract_text(&mut self) {
        self.text.truncate(self.ended_text);
    }

    pub(super) fn end_text(&mut self) {
        self.ended_text = self.text.len();
    }

    pub(super) fn replace_text(&mut self, whole: String) {
        self.text = whole;
        self.end_text();
    }

    /// Reports a piece that is no part of the reply, since it may be part of a secret.
    pub(super) fn pass_over(&self, piece: &str) {
        if !piece.is_empty() {
            (self.progress)(Progress::Arguments(piece.to_owned()));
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

    /// Replaces the pieces of a call's arguments with `whole`, if that says anything.
    pub(super) fn end_arguments(&mut self, call: usize, whole: &Value) {
        let pieces = &mut self.calls[call].call.arguments;
        if pieces.is_empty() {
            self.add_arguments(call, whole);
        } else if !text_of(whole).is_empty() {
            text_of(whole).clone_into(pieces);
        }
    }

    /// Notes a finish reason. A later "stop" does not undo an earlier "length".
    pub(super) fn finish(&mut self, reason: &Value) {
        let is_settled = self
            .finish_reason
            .as_deref()
            .is_some_and(|old| meaning(old) != Some(Finish::Complete));
        let reason = text_of(reason);
        if !reason.is_empty() && !is_settled {
            self.finish_reason = Some(reason.to_owned());
        }
    }

    /// Notes what the server says of its finish reason, if it says anything.
    pub(super) fn explain(&mut self, message: &Value) {
        if let Some(message) = message.as_str() {
            message.clone_into(&mut self.finish_message);
        }
    }

    pub(super) fn into_reading(self) -> Result<Reading, Unfinished> {
        let ending = self.finish_reason.map(|reason| Ending {
            reason,
            message: self.finish_message,
        });
        let (finish, ending) = match ending {
            ending if self.is_refusal => (Finish::Refused, ending),
            Some(ending) => match meaning(&ending.reason) {
                Some(finish) => (finish, Some(ending)),
                None if is_passing_fault(&ending.reason) => return Err(Unfinished::Failed(ending)),
                None => return Err(Unfinished::Unknown(ending)),
            },
            None if self.ended || self.may_be_whole => (Finish::Complete, None),
            None => return Err(Unfinished::CutOff),
        };
        let mut reply = Reply {
            text: self.text,
            reasoning: self.reasoning,
            finish,
            usage: self.usage,
            ..Reply::default()
        };
        let mut promised_calls = None;
        match (finish, ending) {
            (Finish::Refused, Some(ending)) if reply.text.trim().is_empty() => {
                reply.text = format!("The provider stopped the reply with {ending}.");
            }
            (Finish::Refused, Some(ending)) if !ending.message.is_empty() => {
                reply.text += &format!("\n\n{}", ending.message);
            }
            (Finish::Complete, Some(ending)) if is_for_tools(&ending.reason) => {
                promised_calls = Some(ending.reason);
            }
            _ => {}
        }
        // The calls of an unfinished reply may be cut short, and must not run.
        if finish == Finish::Complete {
            for DraftCall { mut call, .. } in self.calls {
                if call.arguments.trim().is_empty() {
                    call.arguments = "{}".to_owned();
                }
                reply.tool_calls.push(call);
            }
        }
        Ok(Reading {
            reply,
            kept: self.kept,
            promised_calls,
        })
    }
}

fn is_for_tools(reason: &str) -> bool {
    ["tool_calls", "tool_use", "function_call"]
        .iter()
        .any(|name| name.eq_ignore_ascii_case(reason))
}

/// Reads the finish reasons of all families, since gateways pass on those of one to another.
fn meaning(reason: &str) -> Option<Finish> {
    match reason.to_lowercase().as_str() {
        "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" | "completed" => {
            Some(Finish::Complete)
        }
        reason if is_for_tools(reason) => Some(Finish::Complete),
        "length"
        | "max_tokens"
        | "max_output_tokens"
        | "model_length"
        | "model_context_window_exceeded"
        | "continuation" => Some(Finish::Truncated),
        "content_filter" | "refusal" | "safety" | "recitation" | "language" | "blocklist"
        | "prohibited_content" | "spii" | "model_armor" | "escalation" => Some(Finish::Refused),
        _ => None,
    }
}

fn is_passing_fault(reason: &str) -> bool {
    matches!(
        reason.to_lowercase().as_str(),
        "error"
            | "failed"
            | "insufficient_system_resource"
            | "malformed_function_call"
            | "malformed_response"
            | "unexpected_tool_call"
            | "schema_enforcement_failed"
    )
}
