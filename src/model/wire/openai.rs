//! Chat completions, as OpenAI and the many servers that imitate it speak them.

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use url::Url;

use super::history::{AssistantTurn, Turn};
use super::json::{append, count_of, items_of, pruned, text_of};
use super::tools::functions;
use super::{Adaptation, Draft, Outgoing, Wire, extend_path};
use crate::model::Usage;

pub(super) const CHAT_PATH: &str = "/chat/completions";
const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

pub struct OpenAi;

impl Wire for OpenAi {
    fn route(&self, url: &mut Url, _model: &str, _streaming: bool) {
        extend_path(url, CHAT_PATH);
    }

    fn write(&self, outgoing: &mut Outgoing) -> Value {
        let request = outgoing.request;
        let streaming = outgoing.dialect.streaming;
        let max_tokens = if request.model.options.contains_key("max_completion_tokens") {
            None
        } else {
            request.model.max_tokens
        };
        let response_format = outgoing
            .schema("response_format")
            .map(|copy| json!({"type": "json_schema", "json_schema": copy.named()}));
        let mut body = pruned(json!({
            "model": request.model.name,
            "stream": streaming,
            "stream_options": streaming.then(|| json!({"include_usage": true})),
            "temperature": request.model.temperature,
            "max_tokens": max_tokens,
            "tools": functions(&request.tools),
            "response_format": response_format,
        }));
        let options = outgoing.options(&["top_k"]);
        outgoing.customise(&mut body, &options);
        outgoing.withdraw_sampling(&mut body);
        outgoing.withdraw(&mut body, "stream_options", Adaptation::NoStreamOptions);
        if let Some(limit) =
            outgoing.withdraw(&mut body, "max_tokens", Adaptation::MaxCompletionTokens)
        {
            body["max_completion_tokens"] = limit;
        }

        body["messages"] = chat_messages(outgoing, |said, messages| {
            messages.push(assistant_message(said));
            for call in &said.calls {
                messages
                    .push(json!({"role": "tool", "tool_call_id": call.id, "content": call.result}));
            }
        });
        body
    }

    fn read(&self, event: &Value, draft: &mut Draft) {
        if let Some(usage) = [&event["usage"], &event["x_groq"]["usage"]]
            .into_iter()
            .find(|usage| usage.is_object())
        {
            draft.usage = read_usage(usage);
        }
        let Some(choice) = items_of(&event["choices"])
            .iter()
            .find(|choice| count_of(&choice["index"]) == 0)
        else {
            return;
        };
        let is_whole = choice["message"].is_object() && !choice["delta"].is_object();
        let delta = &choice[if is_whole { "message" } else { "delta" }];
        read_reasoning(delta, draft);
        read_content(&delta["content"], draft);
        draft.is_refusal |= !text_of(&delta["refusal"]).is_empty();
        draft.say(text_of(&delta["refusal"]));
        for call in items_of(&delta["tool_calls"]) {
            read_call(call, is_whole, draft);
        }
        draft.finish(&choice["finish_reason"]);
        draft.may_be_whole |= is_whole && event["object"] != "chat.completion.chunk";
        draft.ended |= draft.may_be_whole && draft.has_finish_reason();
    }
}

/// A conversation as chat messages. Formats differ only in how they `add` an assistant's turn and
/// its results.
pub(super) fn chat_messages(
    outgoing: &mut Outgoing<'_>,
    add: impl Fn(&AssistantTurn<'_>, &mut Vec<Value>),
) -> Value {
    let mut messages = Vec::new();
    if let Some(text) = outgoing.system() {
        messages.push(json!({"role": "system", "content": text}));
    }
    for turn in outgoing.turns() {
        match turn {
            Turn::User(text) if text.is_empty() => {}
            Turn::User(text) => messages.push(json!({"role": "user", "content": text})),
            Turn::Assistant(said) => add(&said, &mut messages),
        }
    }
    messages.into()
}

/// An earlier reply. Its state is a list: its reasoning fields, then each call's `extra_content`.
fn assistant_message(said: &AssistantTurn) -> Value {
    let calls = said.calls.iter().enumerate().map(|(position, call)| {
        let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
        let extra = items_of(said.state)
            .iter()
            .find(|kept| kept["call"] == position)
            .map(|kept| &kept["extra_content"]);
        pruned(json!({
            "id": call.id,
            "type": "function",
            "function": function,
            "extra_content": extra,
        }))
    });
    let mut message = pruned(
        json!({"role": "assistant", "content": said.text, "tool_calls": calls.collect::<Vec<_>>()}),
    );
    if said.text.is_empty() {
        message["content"] = Value::Null;
    }
    for field in REASONING_FIELDS.into_iter().chain(["reasoning_details"]) {
        if let Some(value) = said.state[0].get(field) {
            message[field] = value.clone();
        }
    }
    message
}

/// The first entry of the state, which holds the reasoning fields. It is made if it is missing.
fn kept_fields<'a>(draft: &'a mut Draft) -> &'a mut Value {
    if draft.kept.is_empty() {
        draft.keep(json!({}));
    }
    &mut draft.kept[0]
}

fn read_reasoning(delta: &Value, draft: &mut Draft) {
    // A server that fills both fields says the same in each.
    if let Some(field) = REASONING_FIELDS
        .into_iter()
        .find(|field| !text_of(&delta[field]).is_empty())
    {
        draft.think(text_of(&delta[field]));
        append(&mut kept_fields(draft)[field], text_of(&delta[field]));
    }
    // OpenRouter streams signed blocks in pieces, and wants them back whole.
    for piece in items_of(&delta["reasoning_details"])
        .iter()
        .filter(|piece| piece.is_object())
    {
        draft.grow(piece.to_string().len());
        let details = &mut kept_fields(draft)["reasoning_details"];
        let Value::Array(blocks) = details else {
            *details = json!([piece]);
            continue;
        };
        let continues = |block: &&mut Value| {
            block["type"] == piece["type"]
                && block["index"] == piece["index"]
                && piece["type"] != "reasoning.encrypted"
        };
        let Some(block) = blocks.last_mut().filter(continues) else {
            blocks.push(piece.clone());
            continue;
        };
        for field in ["text", "summary", "signature"]
            .into_iter()
            .filter(|field| piece[field].is_string())
        {
            append(&mut block[field], text_of(&piece[field]));
        }
    }
}

/// Content is a string or, from Mistral, a list of typed parts.
fn read_content(content: &Value, draft: &mut Draft) {
    draft.say(text_of(content));
    for part in items_of(content) {
        for thought in items_of(&part["thinking"]) {
            draft.think(text_of(&thought["text"]));
        }
        draft.say(text_of(&part["text"]));
    }
}

fn read_call(delta: &Value, is_whole: bool, draft: &mut Draft) {
    let (id, name) = (text_of(&delta["id"]), text_of(&delta["function"]["name"]));
    let continued = if is_whole {
        None
    } else {
        continued_call(delta, draft)
    };
    let position = continued.unwrap_or_else(|| draft.start_call(delta["index"].as_u64(), id, name));
    // Some servers repeat the name in every delta, and others send it in pieces.
    if draft.calls[position].call.name != name {
        draft.grow(name.len());
        draft.calls[position].call.name.push_str(name);
    }
    draft.add_arguments(position, &delta["function"]["arguments"]);
    // Gemini puts its thought signature here. The state's first entry is for the reasoning fields.
    if let Some(extra) = delta.get("extra_content") {
        kept_fields(draft);
        draft.keep(json!({"call": position, "extra_content": extra}));
    }
}

/// The call that `delta` adds to. Many servers leave out `index` or always send 0, so ids count
/// first.
fn continued_call(delta: &Value, draft: &Draft) -> Option<usize> {
    let id = text_of(&delta["id"]);
    let index = delta["index"].as_u64();
    let name = text_of(&delta["function"]["name"]);
    let same_call = draft.calls.iter().rposition(|earlier| {
        (id.is_empty() || earlier.call.id == id) && (index.is_none() || earlier.index == index)
    });
    let position = match same_call {
        Some(position) => position,
        None if id.is_empty() && name.is_empty() => draft.calls.len().checked_sub(1)?,
        None => return None,
    };
    if name.is_empty() {
        return Some(position);
    }
    let earlier = &draft.calls[position].call;
    if !earlier.name.is_empty() && earlier.name != name {
        // The rest of a name comes before any arguments, and under the same index or id.
        let is_marked = index.is_some() || !id.is_empty();
        return (is_marked && earlier.arguments.is_empty()).then_some(position);
    }
    // With nothing else to tell calls apart, a name and arguments after whole arguments start one.
    let arguments = &delta["function"]["arguments"];
    let has_arguments = arguments.is_object() || !text_of(arguments).trim().is_empty();
    if has_arguments && serde_json::from_str::<IgnoredAny>(&earlier.arguments).is_ok() {
        return None;
    }
    Some(position)
}

fn read_usage(usage: &Value) -> Usage {
    let input_tokens = count_of(&usage["prompt_tokens"]);
    // Some servers count reasoning in the total only.
    let beyond_input = count_of(&usage["total_tokens"]).saturating_sub(input_tokens);
    let cached = [
        &usage["prompt_tokens_details"]["cached_tokens"],
        &usage["prompt_cache_hit_tokens"],
    ];
    Usage {
        input_tokens,
        output_tokens: count_of(&usage["completion_tokens"]).max(beyond_input),
        cached_tokens: count_of(cached[0]).max(count_of(cached[1])),
        cost_usd: cost_in(usage),
    }
}

/// What OpenRouter says that a call cost. Its own charge includes the upstream provider's, unless
/// that was made to the user's own key.
pub(super) fn cost_in(usage: &Value) -> Option<f64> {
    let charge = usage["cost"].as_f64();
    let Some(upstream) = usage["cost_details"]["upstream_inference_cost"].as_f64() else {
        return charge;
    };
    let own = charge.unwrap_or_default();
    let is_apart = usage["is_byok"].as_bool().unwrap_or(upstream > own);
    if is_apart {
        Some(own + upstream)
    } else {
        charge
    }
}
