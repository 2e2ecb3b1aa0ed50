//! OpenAI's Responses API, used so that the server keeps nothing between calls.

use serde_json::{Value, json};
use url::Url;

use super::history::{AssistantTurn, Turn};
use super::json::{Object, count_of, items_of, merge, pruned, remove, text_of};
use super::openai::{CHAT_PATH, cost_in};
use super::tools::{declaration, wire_name};
use super::{Adaptation, Draft, Outgoing, Wire, extend_path, trim_path};
use crate::model::{Request, Usage};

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
        let (delta, index) = (&event["delta"], event["output_index"].as_u64());
        match text_of(&event["type"]) {
            "response.output_item.added" => start_item(index, &event["item"], draft),
            "response.output_item.done" => end_item(&event["item"], draft),
            "response.output_text.delta" if !draft.is_aside => draft.say(text_of(delta)),
            "response.output_text.delta"
            | "response.reasoning_summary_text.delta"
            | "response.reasoning_text.delta" => draft.think(text_of(delta)),
            "response.reasoning_summary_part.added" => draft.start_thought(),
            "response.refusal.delta" => {
                draft.is_refusal = true;
                draft.say(text_of(delta));
            }
            "response.function_call_arguments.delta" => {
                if let Some(call) = draft.calls.iter().rposition(|call| call.index == index) {
                    draft.add_arguments(call, delta);
                }
            }
            kind @ ("response.completed" | "response.incomplete" | "response.failed") => {
                let response = &event["response"];
                let status = response["status"].as_str();
                read_ending(
                    response,
                    status.unwrap_or(&kind["response.".len()..]),
                    draft,
                );
            }
            _ if event["output"].is_array() => {
                read_ending(
                    event,
                    event["status"].as_str().unwrap_or("completed"),
                    draft,
                );
            }
            _ => {}
        }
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

/// Whether `item` is a remark on the way to the answer, which is then shown as reasoning.
fn is_commentary(item: &Value) -> bool {
    item["phase"] == "commentary"
}

fn is_thought(item: &Value) -> bool {
    item["type"] == "reasoning" || is_commentary(item)
}

fn words_of(item: &Value) -> String {
    let parts = items_of(&item["content"]).iter();
    parts
        .flat_map(|part| [text_of(&part["text"]), text_of(&part["refusal"])])
        .collect()
}

fn start_item(index: Option<u64>, item: &Value, draft: &mut Draft) {
    draft.is_thinking = is_thought(item);
    draft.is_aside = is_commentary(item);
    if draft.is_thinking {
        draft.start_thought();
    } else if item["type"] == "function_call" {
        draft.start_call(index, text_of(&item["call_id"]), text_of(&item["name"]));
    }
}

/// Reads a whole item, of which a stream may have brought all, some or nothing.
fn end_item(item: &Value, draft: &mut Draft) {
    match text_of(&item["type"]) {
        "function_call" => {
            // Calls end in the order in which they began, unless their ids say otherwise.
            let id = text_of(&item["call_id"]);
            let ended = draft
                .kept
                .iter()
                .filter(|kept| kept["type"] == item["type"]);
            let (ended, begun) = (ended.count(), draft.calls.len());
            let position = match draft.calls.iter().rposition(|one| one.call.id == id) {
                _ if ended >= begun => draft.start_call(None, id, text_of(&item["name"])),
                Some(position) if !id.is_empty() => position,
                _ => ended,
            };
            draft.end_arguments(position, &item["arguments"]);
        }
        _ if is_thought(item) => {
            let parts = [&item["summary"], &item["content"]].map(items_of).concat();
            let texts: Vec<_> = parts.iter().map(|part| text_of(&part["text"])).collect();
            draft.end_thought(&texts.join("\n\n"));
        }
        "message" => {
            let parts = items_of(&item["content"]);
            draft.is_refusal |= parts.iter().any(|part| part["type"] == "refusal");
            draft.end_text(&words_of(item));
        }
        _ => return,
    }
    draft.is_aside = false;
    draft.keep(item.clone());
}

fn read_ending(response: &Value, status: &str, draft: &mut Draft) {
    // Some servers give an item another id here, so items are matched by their kind and order.
    let mut ended: Vec<_> = draft.kept.iter().map(|item| item["type"].clone()).collect();
    for item in items_of(&response["output"]) {
        match ended.iter().position(|kind| *kind == item["type"]) {
            Some(position) => drop(ended.remove(position)),
            None => end_item(item, draft),
        }
    }
    let usage = &response["usage"];
    draft.usage = Usage {
        input_tokens: count_of(&usage["input_tokens"]),
        output_tokens: count_of(&usage["output_tokens"]),
        cached_tokens: count_of(&usage["input_tokens_details"]["cached_tokens"]),
        cost_usd: cost_in(usage),
    };
    draft.finish(&response["incomplete_details"]["reason"]);
    // Ollama calls a reply completed even if it was cut off at the limit.
    let limit = response["max_output_tokens"].as_u64();
    if limit.is_some_and(|limit| (1..=draft.usage.output_tokens).contains(&limit)) {
        draft.finish(&"max_output_tokens".into());
    }
    draft.finish(&status.into());
    draft.ended = true;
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
