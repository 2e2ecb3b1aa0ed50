//! The provider that makes its replies up, so that any workspace runs with no key and no script.
//!
//! It reads the request as a model would. It gives work to each child once, calls no skill, and
//! answers with a `sample` of the schema, whose strings come from `text`.

mod sample;
mod text;

use std::sync::Arc;

use serde_json::{Value, json};

use super::scripted::{ScriptedCall, ScriptedReply};
use super::{Message, Request};
use sample::sample;

const DELEGATE: &str = "delegate_to_";
const CREATE_PLAN: &str = "create-task-plan";
const CREATE_SCOPE: &str = "create-scope";
/// The words by which a judge with no schema of its own is asked for its verdict.
const VERDICT_REQUEST: &str = r#"one JSON object that has "verdict""#;

pub(super) fn reply(request: &Request) -> ScriptedReply {
    let mut reply = ScriptedReply::default();
    reply.calls = calls(request);
    if reply.calls.is_empty() {
        reply.text = answer(request);
    }
    reply
}

fn calls(request: &Request) -> Vec<ScriptedCall> {
    let input = request.messages.first().map_or("", |first| first.text());
    let task = match input.trim() {
        "" => "Do your part.",
        input => input,
    };
    let last = request.messages.last().map_or("", |last| last.text());
    let was_called = |name: &str| {
        let mut calls = request.messages.iter().flat_map(|one| one.tool_calls());
        calls.any(|call| call.name == name)
    };
    let mut calls = Vec::new();
    for tool in request.tools.iter().filter(|tool| !was_called(&tool.name)) {
        let arguments = match tool.name.as_str() {
            CREATE_PLAN => plan(&tool.description, task),
            CREATE_SCOPE if was_called(CREATE_PLAN) && last.contains(CREATE_SCOPE) => {
                sample(&tool.parameters)
            }
            name if name.starts_with(DELEGATE) => json!({"task": task}),
            _ => continue,
        };
        calls.push(ScriptedCall {
            call: tool.name.clone(),
            arguments,
        });
    }
    calls
}

/// A task for each agent that the plan tool lists, as `- id.` or `- id: what it does`.
fn plan(description: &str, task: &str) -> Value {
    let listed = description
        .lines()
        .filter_map(|line| line.strip_prefix("- "));
    let tasks = listed.map(|entry| {
        let id = match entry.split_once(": ") {
            Some((id, _)) => id,
            None => entry.trim_end_matches('.'),
        };
        json!({"id": id, "agent": id, "instruction": task})
    });
    json!({"tasks": tasks.collect::<Vec<_>>()})
}

fn answer(request: &Request) -> String {
    let asks_for_verdict = |message: &Arc<Message>| message.text().contains(VERDICT_REQUEST);
    match request.schema.as_ref().or(request.prompted_schema.as_ref()) {
        Some(schema) => sample(schema).to_string(),
        None if request.messages.iter().any(asks_for_verdict) => {
            json!({"verdict": "pass", "confidence": 1, "reasoning": "A mock passes all."})
                .to_string()
        }
        None => "This is a mock answer.".to_owned(),
    }
}
