//! Turns any conversation into one that every provider accepts: user and model alternate from
//! first user turn to last, no turn is empty, and each tool call is followed by its result.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::tools::wire_name;
use crate::model::{Message, ModelChoice, Request, ToolCall};

pub enum Turn<'a> {
    /// Has no text only if the turn before has calls, whose results it then carries alone.
    User(String),
    Assistant(Said<'a>),
}

pub struct Said<'a> {
    /// Empty if it is blank.
    pub text: Cow<'a, str>,
    pub calls: Vec<Call<'a>>,
    /// What this same model asked to have back, or null.
    pub state: &'a Value,
}

pub struct Call<'a> {
    pub id: String,
    pub name: Cow<'a, str>,
    /// Always an object.
    pub arguments: Value,
    /// Never blank.
    pub result: &'a str,
    pub is_error: bool,
}

/// Marks `state` as that of `model`, the only one that it may go back to.
pub fn stamped(model: &ModelChoice, state: Value) -> Value {
    json!({"provider": model.provider, "model": model.name, "state": state})
}

fn own_state<'a>(model: &ModelChoice, stamped: Option<&'a Value>) -> Option<&'a Value> {
    stamped
        .filter(|stamp| stamp["provider"] == *model.provider && stamp["model"] == *model.name)?
        .get("state")
}

/// With `calls_as_text`, tool calls and their results are retold as ordinary messages.
pub fn turns(request: &Request, calls_as_text: bool) -> Vec<Turn<'_>> {
    let mut turns = Vec::new();
    let mut user_text = String::new();
    // The ids, as the engine knows them, of the last turn's calls that have no result yet.
    let mut unanswered: Vec<Option<&str>> = Vec::new();
    for (position, message) in request.messages.iter().enumerate() {
        match &**message {
            Message::User(text) => add_paragraph(&mut user_text, text),
            Message::ToolResult {
                call_id,
                name,
                text,
                is_error,
            } => {
                match (
                    unanswered.iter().position(|id| *id == Some(call_id)),
                    turns.last_mut(),
                ) {
                    (Some(index), Some(Turn::Assistant(said))) => {
                        unanswered[index] = None;
                        said.calls[index].result = if text.trim().is_empty() {
                            "(no output)"
                        } else {
                            text
                        };
                        said.calls[index].is_error = *is_error;
                    }
                    _ => {
                        let kind = if *is_error { "Error from" } else { "Result of" };
                        add_paragraph(
                            &mut user_text,
                            &format!("{kind} the tool `{name}`:\n{text}"),
                        );
                    }
                }
            }
            Message::Assistant {
                text,
                tool_calls,
                provider_state,
            } => {
                let said = match calls_as_text {
                    true => retold(text, tool_calls),
                    false => said(
                        text,
                        tool_calls,
                        own_state(&request.model, provider_state.as_ref()),
                        position,
                    ),
                };
                if !said.text.is_empty() || !said.calls.is_empty() {
                    end_user_turn(&mut turns, std::mem::take(&mut user_text));
                    unanswered = tool_calls
                        .iter()
                        .take(said.calls.len())
                        .map(|call| Some(&*call.id))
                        .collect();
                    turns.push(Turn::Assistant(said));
                }
            }
        }
    }
    end_user_turn(&mut turns, user_text);
    turns
}

fn end_user_turn(turns: &mut Vec<Turn>, text: String) {
    turns.push(Turn::User(match turns.last() {
        _ if !text.is_empty() => text,
        Some(Turn::Assistant(said)) if !said.calls.is_empty() => text,
        Some(_) => "Continue.".to_owned(),
        None => "(no input)".to_owned(),
    }));
}

fn said<'a>(
    text: &'a str,
    calls: &'a [ToolCall],
    own_state: Option<&'a Value>,
    position: usize,
) -> Said<'a> {
    let calls = calls.iter().enumerate().map(|(index, call)| Call {
        // Providers disagree on what an id may look like.
        id: if own_state.is_some() {
            call.id.clone()
        } else {
            ToolCall::id_at(position, index)
        },
        name: wire_name(&call.name),
        arguments: match serde_json::from_str(&call.arguments) {
            Ok(object @ Value::Object(_)) => object,
            _ => json!({"unreadable_arguments": call.arguments}),
        },
        result: "This call was not run.",
        is_error: true,
    });
    let text = if text.trim().is_empty() { "" } else { text };
    Said {
        text: text.into(),
        calls: calls.collect(),
        state: own_state.unwrap_or(&Value::Null),
    }
}

fn retold(text: &str, calls: &[ToolCall]) -> Said<'static> {
    let mut story = String::new();
    add_paragraph(&mut story, text);
    for call in calls {
        add_paragraph(
            &mut story,
            &format!("I called the tool `{}` with {}", call.name, call.arguments),
        );
    }
    Said {
        text: story.into(),
        calls: Vec::new(),
        state: &Value::Null,
    }
}

fn add_paragraph(text: &mut String, paragraph: &str) {
    if !paragraph.trim().is_empty() {
        text.extend([if text.is_empty() { "" } else { "\n\n" }, paragraph]);
    }
}
