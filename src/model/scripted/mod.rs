//! The provider that plays a script. It keeps no state: the request alone picks the reply.

mod script;

use std::sync::Arc;
use std::time::Duration;

use script::Entry;
pub use script::Script;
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
    pub pace: Pace,
}

impl Scripted {
    pub fn script(&self) -> Result<&Script, ModelError> {
        let missing = || {
            format!(
                "provider `{SCRIPTED}` needs this topology's replies, in replies/<topology>.yaml"
            )
        };
        self.script.as_deref().ok_or_else(|| ModelError(missing()))
    }

    fn entry(&self, request: &Request) -> Result<&Entry, ModelError> {
        let last_message = request.messages.last().map_or("", |message| message.text());
        self.script()?
            .entry(&request.speaker, request.turn, last_message)
            .map_err(ModelError)
    }

    pub fn identity(&self, request: &Request) -> String {
        format!(
            "{SCRIPTED} {}",
            fingerprint(json!(self.entry(request).ok()).to_string())
        )
    }

    pub async fn complete(
        &self,
        request: &Request,
        progress: Listener<'_>,
    ) -> Result<Reply, ModelError> {
        let entry = self.entry(request)?;
        let Request {
            model,
            system,
            tools,
            schema,
            messages,
            ..
        } = request;
        let body = json!({"model": model, "system": system, "tools": tools, "schema": schema, "messages": messages});
        progress(Progress::Sent(Sent {
            url: SCRIPTED.to_owned(),
            headers: Vec::new(),
            body: body.to_string(),
            notes: vec![
                "Nothing was sent: the reply is scripted, and its token counts are estimates."
                    .to_owned(),
            ],
        }));
        self.play(entry, progress).await;

        let calls = entry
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
            .chain([&*entry.text, &*entry.reasoning]);
        Ok(Reply {
            usage: Usage {
                input_tokens: tokens(asked),
                output_tokens: tokens(said),
                ..Usage::default()
            },
            text: entry.text.clone(),
            reasoning: entry.reasoning.clone(),
            tool_calls,
            ..Reply::default()
        })
    }

    async fn play(&self, entry: &Entry, progress: Listener<'_>) {
        let parts = [
            (&entry.reasoning, Progress::Reasoning as fn(_) -> _),
            (&entry.text, Progress::Text),
        ];
        let parts = parts.into_iter().filter(|(text, _)| !text.is_empty());
        if self.pace == Pace::Instant {
            return parts.for_each(|(text, event)| progress(event(text.clone())));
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
}

fn tokens<'a>(texts: impl Iterator<Item = &'a str>) -> u64 {
    texts
        .map(|text| text.chars().count())
        .sum::<usize>()
        .div_ceil(CHARACTERS_PER_TOKEN) as u64
}
