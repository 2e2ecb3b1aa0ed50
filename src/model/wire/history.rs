//! Turns any conversation into one that every provider accepts: user and model alternate from
//! first user turn to last, no turn is empty, and each tool call is followed by its result.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::tools::wire_name;
use crate::model::{Message, ModelChoice, Request, ToolCall};

pub enum Turn<'a> {
    /// It has no text only if the turn before has calls, whose results it then carries alone.
    User(String),
    Assistant(AssistantTurn<'a>),
}

pub struct AssistantTurn<'a> {
    /// Text that is only whitespace is made empty.
    pub text: Cow<'a, str>,
    pub calls: Vec<PastCall<'a>>,
    /// What this same model asked to have back, or null.
    pub state: &'a Value,
}

/// A tool call of an earlier turn, with its result.
pub struct PastCall<'a> {
    pub id: String,
    pub name: Cow<'a, str>,
    /// The arguments are an object, even if the model wrote something else.
    pub arguments: Value,
    /// The result is never blank, since providers refuse that.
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
                let said = if calls_as_text {
                    retold(text, tool_calls)
                } else {
                    let state = own_state(&request.model, provider_state.as_ref());
                    with_calls(text, tool_calls, state, position)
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

/// A turn whose calls count as not run until their results are found.
fn with_calls<'a>(
    text: &'a str,
    calls: &'a [ToolCall],
    own_state: Option<&'a Value>,
    position: usize,
) -> AssistantTurn<'a> {
    let calls = calls.iter().enumerate().map(|(index, call)| PastCall {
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
    AssistantTurn {
        text: text.into(),
        calls: calls.collect(),
        state: own_state.unwrap_or(&Value::Null),
    }
}

fn retold(text: &str, calls: &[ToolCall]) -> AssistantTurn<'static> {
    let mut story = String::new();
    add_paragraph(&mut story, text);
    for call in calls {
        add_paragraph(
            &mut story,
            &format!("I called the tool `{}` with {}", call.name, call.arguments),
        );
    }
    AssistantTurn {
        text: story.into(),
        calls: Vec::new(),
        state: &Value::Null,
    }
}

fn add_paragraph(text: &mut String, paragraph: &str) {
    if paragraph.trim().is_empty() {
        return;
    }
    if !text.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(paragraph);
}
