//! OpenAI's Responses API, used so that the server keeps nothing between calls.

use serde_json::{Value, json};
use url::Url;

use super::history::{AssistantTurn, Turn};
use super::json::{Object, items_of, merge, pruned, remove, text_of};
use super::openai::CHAT_PATH;
use super::response_events::{is_commentary, read_event, words_of};
use super::tools::{declaration, wire_name};
use super::{Adaptation, Draft, Outgoing, Wire, extend_path, trim_path};
use crate::model::Request;

/// Options of chat completions that this API has nothing for.
const CHAT_OPTIONS: [&str; 9] = [
    "frequency_penalty",
    "logit_bias",
    "logprobs",
    "n",
    "prediction",
    "presence_penalty",
    "seed",
    "stop",
    "web_search_options",
];

pub struct Responses;

/// Whether a call that is written for chat completions at `base` is made with this API instead.
pub fn is_default(base: &Url, options: [&Object; 2]) -> bool {
    let host = base.host_str().unwrap_or_default();
    let needs_chat = |options: &Object| CHAT_OPTIONS.iter().any(|key| options.contains_key(*key));
    (host == "api.openai.com" || host.ends_with(".api.openai.com"))
        && !base.path().trim_end_matches('/').ends_with(CHAT_PATH)
        && !options.into_iter().any(needs_chat)
}

impl Wire for Responses {
    fn route(&self, url: &mut Url, _model: &str, _streaming: bool) {
        trim_path(url, CHAT_PATH);
        extend_path(url, "/responses");
    }

    fn write(&self, outgoing: &mut Outgoing) -> Value {
        let request = outgoing.request;
        let field = if outgoing.is_overridden("response_format") {
            "response_format"
        } else {
            "text.format"
        };
        let text = outgoing.schema(field).map(|copy| {
            let mut format = copy.named();
            format["type"] = "json_schema".into();
            json!({"format": format})
        });
        let instructions = outgoing.system();
        let turns = outgoing.turns();
        let declared = outgoing.lasting_tools(&turns);
        let tools = declared.iter().map(|tool| {
            let mut function = declaration(tool, "parameters");
            function["type"] = "function".into();
            // Left to itself, the API would make every parameter required.
            function["strict"] = false.into();
            function
        });
        let mut body = pruned(json!({
            "model": request.model.name,
            "stream": outgoing.dialect.streaming,
            "store": false,
            "include": ["reasoning.encrypted_content"],
            "reasoning": {"summary": "auto"},
            "temperature": request.model.temperature,
            "max_output_tokens": request.model.max_tokens,
            "instructions": instructions,
            "tools": tools.collect::<Vec<_>>(),
            "text": text,
        }));
        let options = outgoing.options(&[&CHAT_OPTIONS[..], &["top_k"]].concat());
        outgoing.customise(&mut body, &options);
        translate_chat_options(&mut body);
        if declared.len() > request.tools.len() {
            limit_tools(&mut body, request);
        }
        outgoing.withdraw_sampling(&mut body);
        outgoing.withdraw(&mut body, "include", Adaptation::NoEncryptedReasoning);
        if let Some(reasoning) = body.get_mut("reasoning") {
            outgoing.withdraw(reasoning, "summary", Adaptation::NoSummaries);
            if *reasoning == json!({}) {
                remove(&mut body, "reasoning");
            }
        }

        let mut input = Vec::new();
        for turn in turns {
            match turn {
                Turn::User(text) if text.is_empty() => {}
                Turn::User(text) => input.push(message("user", &text, &Value::Null)),
                Turn::Assistant(said) => add_assistant_items(&said, &mut input),
            }
        }
        body["input"] = input.into();
        body
    }

    fn read(&self, event: &Value, draft: &mut Draft) {
        read_event(event, draft);
    }

    fn ends_at_marker(&self) -> bool {
        false
    }
}

/// Moves the options that are written as for chat completions to where this API has them.
fn translate_chat_options(body: &mut Value) {
    let mut moved = Object::new();
    for key in ["max_tokens", "max_completion_tokens"] {
        if let Some(limit) = remove(body, key) {
            body["max_output_tokens"] = limit;
        }
    }
    if let Some(effort) = remove(body, "reasoning_effort") {
        moved.insert("reasoning".to_owned(), json!({"effort": effort}));
    }
    let mut text = Object::new();
    if let Some(verbosity) = remove(body, "verbosity") {
        text.insert("verbosity".to_owned(), verbosity);
    }
    if let Some(mut format) = remove(body, "response_format") {
        lift(&mut format, "json_schema");
        text.insert("format".to_owned(), format);
    }
    if !text.is_empty() {
        moved.insert("text".to_owned(), text.into());
    }
    merge(body, &moved);
    if let Some(choice) = body.get_mut("tool_choice") {
        lift(choice, "function");
    }
    if let Some(options) = body.get_mut("stream_options") {
        remove(options, "include_usage");
    }
}

/// Puts the fields of the object under `key` in its place.
fn lift(holder: &mut Value, key: &str) {
    if let Some(Value::Object(fields)) = remove(holder, key) {
        merge(holder, &fields);
    }
}

/// Keeps the model from calling the tools that are declared but withdrawn.
fn limit_tools(body: &mut Value, request: &Request) {
    if request.tools.is_empty() {
        body["tool_choice"] = "none".into();
    } else if body.get("tool_choice").is_none() {
        let names = request.tools.iter().map(|tool| wire_name(&tool.name));
        let tools: Vec<_> = names
            .map(|name| json!({"type": "function", "name": name}))
            .collect();
        body["tool_choice"] = json!({"type": "allowed_tools", "mode": "auto", "tools": tools});
    }
}

fn message(role: &str, text: &str, phase: &Value) -> Value {
    pruned(json!({"type": "message", "role": role, "content": text, "phase": phase}))
}

/// Adds an earlier reply and the results of its calls. Its state holds its items as they came,
/// because reasoning must go back in its place among them.
fn add_assistant_items(said: &AssistantTurn, input: &mut Vec<Value>) {
    let mut calls = said.calls.iter().map(|call| {
        json!({
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments.to_string(),
        })
    });
    let mut text = (!said.text.is_empty()).then_some(&*said.text);
    for item in items_of(said.state) {
        input.extend(match text_of(&item["type"]) {
            "function_call" => calls.next(),
            "message" if is_commentary(item) => {
                Some(message("assistant", &words_of(item), &item["phase"]))
            }
            "message" => text
                .take()
                .map(|text| message("assistant", text, &item["phase"])),
            // An id alone would name something that the server was told not to store.
            "reasoning"
                if item["encrypted_content"].is_string() || item["content"][0].is_object() =>
            {
                let mut reasoning = pruned(item.clone());
                reasoning["summary"] = items_of(&item["summary"]).into();
                remove(&mut reasoning, "status");
                Some(reasoning)
            }
            _ => None,
        });
    }
    input.extend(text.map(|text| message("assistant", text, &Value::Null)));
    input.extend(calls);
    for call in &said.calls {
        input.push(
            json!({"type": "function_call_output", "call_id": call.id, "output": call.result}),
        );
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::model::ModelChoice;
    use crate::model::wire::Dialect;
    use crate::model::wire::Family::{OpenAi, Responses};

    #[test]
    fn it_is_the_default_at_openais_own_host_alone() {
        for (base, options, family) in [
            ("https://api.openai.com/v1", json!({}), Responses),
            ("https://eu.api.openai.com/v1", json!({}), Responses),
            ("https://api.openai.com/v1", json!({"seed": 7}), OpenAi),
            (
                "https://api.openai.com/v1/chat/completions",
                json!({}),
                OpenAi,
            ),
            ("https://llm.example.com/v1", json!({}), OpenAi),
        ] {
            let model = ModelChoice {
                options: serde_json::from_value(options).unwrap(),
                ..ModelChoice::default()
            };
            let spoken = Dialect::of(OpenAi).family_at(&base.parse().unwrap(), &model);
            assert_eq!(spoken, family, "{base}");
        }
    }
}
