//! Anthropic's Messages API.

use indexmap::IndexSet;
use serde_json::{Value, json};
use url::Url;

use super::history::{AssistantTurn, Turn};
use super::json::{append, count_of, items_of, pruned, remove, text_of};
use super::tools::declaration;
use super::{Adaptation, Draft, Outgoing, Wire, extend_path};

/// The API requires `max_tokens`, and has no default. A thinking budget comes on top of this.
const DEFAULT_MAX_TOKENS: u64 = 8192;
/// The default for a model that decides for itself how long to think.
const THINKING_MAX_TOKENS: u64 = 64_000;
/// From this generation on, Claude thinks unless it is told not to.
const FIRST_TO_THINK: u32 = 5;

pub struct Anthropic;

impl Wire for Anthropic {
    fn key_header(&self) -> (&'static str, &'static str) {
        ("x-api-key", "")
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[("anthropic-version", "2023-06-01")]
    }

    fn route(&self, url: &mut Url, _model: &str, _streaming: bool) {
        extend_path(url, "/v1/messages");
    }

    fn write(&self, outgoing: &mut Outgoing) -> Value {
        let request = outgoing.request;
        let options = outgoing.options(&[]);
        let output_config = outgoing
            .schema("output_config.format")
            .map(|copy| json!({"format": {"type": "json_schema", "schema": copy.schema}}));
        let system = outgoing.system();
        let turns = outgoing.turns();
        let declared = outgoing.lasting_tools(&turns);
        let tools = declared
            .iter()
            .map(|tool| declaration(tool, "input_schema"));
        let mut body = pruned(json!({
            "model": request.model.name,
            "stream": outgoing.dialect.streaming,
            "max_tokens": request.model.max_tokens,
            "temperature": request.model.temperature,
            "thinking": thinks_unasked(&request.model.name).then(|| json!({"type": "adaptive"})),
            "cache_control": {"type": "ephemeral"},
            "system": system,
            "tools": tools.collect::<Vec<_>>(),
            "output_config": output_config,
        }));
        outgoing.customise(&mut body, &options);
        outgoing.withdraw_sampling(&mut body);
        outgoing.withdraw(&mut body, "cache_control", Adaptation::NoCache);
        make_room_to_think(&mut body, outgoing);
        if request.tools.is_empty() && !declared.is_empty() {
            body["tool_choice"] = json!({"type": "none"});
        }

        let mut messages = Vec::new();
        let mut results = Vec::new();
        let mut called = IndexSet::new();
        for turn in turns {
            match turn {
                Turn::User(text) => {
                    let mut content = std::mem::take(&mut results);
                    if let Some(block) = text_block(&text) {
                        content.push(block);
                    }
                    messages.push(json!({"role": "user", "content": content}));
                }
                Turn::Assistant(said) => {
                    messages.push(json!({"role": "assistant", "content": assistant_blocks(&said)}));
                    for call in said.calls {
                        results.push(json!({
                            "type": "tool_result",
                            "tool_use_id": call.id,
                            "content": call.result,
                            "is_error": call.is_error,
                        }));
                        called.insert(call.name);
                    }
                }
            }
        }
        if body.get("tools").is_none() && !called.is_empty() {
            outgoing.note(
                "Tools that were called earlier are declared, as the API requires, \
                 but cannot be called.",
            );
            body["tools"] = called
                .iter()
                .map(|name| json!({"name": name, "input_schema": {"type": "object"}}))
                .collect();
            body["tool_choice"] = json!({"type": "none"});
        }
        body["messages"] = messages.into();
        body
    }

    fn read(&self, event: &Value, draft: &mut Draft) {
        let kind = text_of(&event["type"]);
        // Only text is sure to be streamed as it is written. Elsewhere, only pings may come.
        match kind {
            "message_start" | "content_block_stop" => draft.is_thinking = true,
            "content_block_start" => draft.is_thinking = event["content_block"]["type"] != "text",
            _ => {}
        }
        match kind {
            "message_start" => read_usage(&event["message"]["usage"], draft),
            "content_block_start" => {
                start_block(event["index"].as_u64(), &event["content_block"], draft)
            }
            "content_block_delta" => {
                continue_block(event["index"].as_u64(), &event["delta"], draft)
            }
            "message_delta" => read_ending(&event["delta"], &event["usage"], draft),
            "message_stop" => draft.ended = true,
            "message" => {
                for block in items_of(&event["content"]) {
                    start_block(None, block, draft);
                }
                read_ending(event, &event["usage"], draft);
                draft.ended = true;
            }
            _ => {}
        }
    }
}

/// Whether `model` is anything but a Claude that thinks only when it is asked to.
fn thinks_unasked(model: &str) -> bool {
    let Some((_, name)) = model.split_once("claude") else {
        return true;
    };
    let mut numbers = name.split(|c: char| !c.is_ascii_digit());
    let generation = numbers.find_map(|number| number.parse::<u32>().ok());
    generation.is_none_or(|generation| generation >= FIRST_TO_THINK)
}

/// Asks for summaries of the thinking, and sets a `max_tokens` that covers it if none is set.
fn make_room_to_think(body: &mut Value, outgoing: &mut Outgoing) {
    let is_adaptive = body["thinking"]["type"] == "adaptive";
    if is_adaptive && body["thinking"].get("display").is_none() {
        if !outgoing.adapts(Adaptation::NoSummaries) {
            body["thinking"]["display"] = "summarized".into();
        } else if !outgoing.is_overridden("thinking") {
            remove(body, "thinking");
        }
    }
    if body.get("max_tokens").is_some() {
        return;
    }
    // A model whose `thinking` was removed may think all the same.
    let may_think =
        is_adaptive || (body.get("thinking").is_none() && thinks_unasked(text_of(&body["model"])));
    body["max_tokens"] = if may_think && !outgoing.adapts(Adaptation::LessRoomToThink) {
        THINKING_MAX_TOKENS.into()
    } else {
        (DEFAULT_MAX_TOKENS + count_of(&body["thinking"]["budget_tokens"])).into()
    };
}

fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}))
}

/// The blocks of an earlier reply. Its state holds them as they came, because thinking must go back
/// unchanged and in its place among the calls.
fn assistant_blocks(said: &AssistantTurn) -> Vec<Value> {
    let mut calls = said.calls.iter().map(|call| {
        json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
    });
    let kept = items_of(said.state);
    let mut blocks: Vec<_> = if said.calls.is_empty() || kept.is_empty() {
        text_block(&said.text).into_iter().collect()
    } else {
        let resend = |block: &Value| match text_of(&block["type"]) {
            "tool_use" => calls.next(),
            "text" => text_block(text_of(&block["text"])),
            _ => Some(block.clone()),
        };
        kept.iter().filter_map(resend).collect()
    };
    blocks.extend(calls);
    blocks
}

fn start_block(index: Option<u64>, block: &Value, draft: &mut Draft) {
    match text_of(&block["type"]) {
        "text" => draft.say(text_of(&block["text"])),
        "thinking" => {
            draft.start_thought();
            draft.think(text_of(&block["thinking"]));
        }
        "redacted_thinking" => {}
        "tool_use" => {
            let call = draft.start_call(index, text_of(&block["id"]), text_of(&block["name"]));
            // In a stream this is `{}`, and the arguments follow as text.
            if block["input"] != json!({}) {
                draft.add_arguments(call, &block["input"]);
            }
        }
        _ => return,
    }
    draft.keep(block.clone());
}

fn continue_block(index: Option<u64>, delta: &Value, draft: &mut Draft) {
    if let Some(call) = draft.calls.iter().rposition(|call| call.index == index) {
        draft.add_arguments(call, &delta["partial_json"]);
    }
    draft.say(text_of(&delta["text"]));
    draft.think(text_of(&delta["thinking"]));
    draft.grow(text_of(&delta["signature"]).len());
    for (field, kind) in [
        ("text", "text"),
        ("thinking", "thinking"),
        ("signature", "thinking"),
    ] {
        if let Some(piece) = delta[field].as_str()
            && let Some(block) = draft.kept.iter_mut().rfind(|block| block["type"] == kind)
        {
            append(&mut block[field], piece);
        }
    }
}

fn read_ending(ending: &Value, usage: &Value, draft: &mut Draft) {
    draft.finish(&ending["stop_reason"]);
    if ending["stop_reason"] == "refusal" {
        draft.say(text_of(&ending["stop_details"]["explanation"]));
    }
    read_usage(usage, draft);
}

/// Counts are running totals, and `input_tokens` leaves out what the cache held or took.
fn read_usage(usage: &Value, draft: &mut Draft) {
    let total = &mut draft.usage;
    total.cached_tokens = total
        .cached_tokens
        .max(count_of(&usage["cache_read_input_tokens"]));
    let uncached =
        count_of(&usage["input_tokens"]) + count_of(&usage["cache_creation_input_tokens"]);
    if uncached > 0 || total.input_tokens == 0 {
        total.input_tokens = uncached + total.cached_tokens;
    }
    total.output_tokens = total.output_tokens.max(count_of(&usage["output_tokens"]));
}
