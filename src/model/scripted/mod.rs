//! The provider that plays a script. It keeps no state: the request alone picks the reply.
//!
//! `script` reads the file and chooses a reply, by a cue in the last message or by the speaker's
//! turn. This file streams it at a [`Pace`], with the progress that a real call would report.

mod script;

use std::sync::Arc;
use std::time::Duration;

pub use script::Script;
pub(super) use script::{ScriptedCall, ScriptedReply};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::backend::Listener;
use super::{ModelError, Progress, Reply, Request, SCRIPTED, Sent, ToolCall, Usage};
use crate::text::fingerprint;

const OPENING_PAUSE: Duration = Duration::from_millis(120);
const CHARACTERS_PER_SECOND: f64 = 450.0;
const CHARACTERS_PER_TOKEN: usize = 4;

/// How fast scripted replies stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Readable,
    Instant,
}

pub(super) struct Scripted {
    pub script: Option<Arc<Script>>,
}

impl Scripted {
    pub fn script(&self) -> Result<&Script, ModelError> {
        self.script.as_deref().ok_or(ModelError::NoScript)
    }

    pub fn reply(&self, request: &Request) -> Result<&ScriptedReply, ModelError> {
        let last_message = request.messages.last().map_or("", |message| message.text());
        self.script()?
            .reply(&request.speaker, request.turn, last_message)
    }

    pub fn identity(&self, request: &Request) -> String {
        format!(
            "{SCRIPTED} {}",
            fingerprint(json!(self.reply(request).ok()).to_string())
        )
    }
}

/// Streams `reply` as the answer to `request`.
pub(super) async fn perform(
    reply: &ScriptedReply,
    request: &Request,
    pace: Pace,
    progress: Listener<'_>,
) -> Reply {
    let Request {
        model,
        system,
        tools,
        schema,
        messages,
        ..
    } = request;
    let body = json!({
        "model": model,
        "system": system,
        "tools": tools,
        "schema": schema,
        "messages": messages,
    });
    progress(Progress::Sent(Sent {
        url: model.provider.clone(),
        headers: Vec::new(),
        body: body.to_string(),
        notes: vec![
            "Nothing was sent: the reply is scripted, and its token counts are estimates."
                .to_owned(),
        ],
        ..Sent::default()
    }));
    play(reply, pace, progress).await;

    let calls = reply
        .calls
        .iter()
        .enumerate()
        .map(|(index, call)| ToolCall {
            id: ToolCall::id_at(messages.len(), index),
            name: call.call.clone(),
            // A string stands for itself, so that a script can show broken arguments.
            arguments: match &call.arguments {
                Value::String(raw) => raw.clone(),
                arguments => arguments.to_string(),
            },
        });
    let tool_calls: Vec<_> = calls.collect();
    let asked = messages
        .iter()
        .map(|message| message.text())
        .chain([system.as_str()]);
    let said = tool_calls
        .iter()
        .map(|call| &*call.arguments)
        .chain([&*reply.text, &*reply.reasoning]);
    Reply {
        usage: Usage {
            input_tokens: tokens(asked),
            output_tokens: tokens(said),
            ..Usage::default()
        },
        text: reply.text.clone(),
        reasoning: reply.reasoning.clone(),
        tool_calls,
        ..Reply::default()
    }
}

async fn play(reply: &ScriptedReply, pace: Pace, progress: Listener<'_>) {
    let parts = [
        (&reply.reasoning, Progress::Reasoning as fn(_) -> _),
        (&reply.text, Progress::Text),
    ];
    let parts = parts.into_iter().filter(|(text, _)| !text.is_empty());
    if pace == Pace::Instant {
        for (text, event) in parts {
            progress(event(text.clone()));
        }
        return;
    }
    let mut due = Instant::now() + OPENING_PAUSE;
    sleep_until(due).await;
    for (text, event) in parts {
        // Compact JSON has few spaces, so its commas end words too.
        for word in text.split_inclusive([' ', '\n', ',', '，', '。']) {
            progress(event(word.to_owned()));
            due += Duration::from_secs_f64(word.chars().count() as f64 / CHARACTERS_PER_SECOND);
            sleep_until(due).await;
        }
    }
}

fn tokens<'a>(texts: impl Iterator<Item = &'a str>) -> u64 {
    texts
        .map(|text| text.chars().count())
        .sum::<usize>()
        .div_ceil(CHARACTERS_PER_TOKEN) as u64
}
