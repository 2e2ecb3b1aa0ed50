//! Reads the events of the Responses API.
//!
//! A server may say an item three times: in pieces, when the item is done, and in the response that
//! ends the stream. Any of them may be missing, and the latest one counts.

use serde_json::Value;

use super::Draft;
use super::json::{count_of, items_of, text_of};
use super::openai::cost_in;
use crate::model::Usage;

pub(super) fn read_event(event: &Value, draft: &mut Draft) {
    let (delta, index) = (&event["delta"], event["output_index"].as_u64());
    let is_first_part = count_of(&event["content_index"]) == 0;
    match text_of(&event["type"]) {
        "response.output_item.added" => start_item(index, &event["item"], draft),
        "response.output_item.done" => end_item(index, event["item"].clone(), draft),
        "response.output_text.delta" if !draft.is_aside => draft.say(text_of(delta)),
        "response.output_text.done" if !draft.is_aside && is_first_part => {
            draft.correct_text(text_of(&event["text"]));
        }
        "response.output_text.delta"
        | "response.reasoning_summary_text.delta"
        | "response.reasoning_text.delta" => draft.think(text_of(delta)),
        "response.reasoning_summary_part.added" => draft.start_thought(),
        "response.refusal.delta" => {
            draft.is_refusal = true;
            draft.say(text_of(delta));
        }
        "response.refusal.done" => {
            draft.is_refusal = true;
            draft.correct_text(text_of(&event["refusal"]));
        }
        "response.content_part.done" => draft.is_refusal |= is_refusal(&event["part"]),
        "response.function_call_arguments.delta" if let Some(call) = call_at(index, draft) => {
            draft.add_arguments(call, delta);
        }
        kind @ ("response.completed" | "response.incomplete" | "response.failed") => {
            read_ending(&event["response"], &kind["response.".len()..], draft);
        }
        _ if event["output"].is_array() => read_ending(event, "completed", draft),
        _ => draft.pass_over(text_of(delta)),
    }
}

/// Whether `item` is a remark on the way to the answer, which is then shown as reasoning.
pub(super) fn is_commentary(item: &Value) -> bool {
    item["phase"] == "commentary"
}

pub(super) fn words_of(item: &Value) -> String {
    let parts = items_of(&item["content"]).iter();
    parts
        .flat_map(|part| [text_of(&part["text"]), text_of(&part["refusal"])])
        .collect()
}

fn is_thought(item: &Value) -> bool {
    item["type"] == "reasoning" || is_commentary(item)
}

fn is_call(item: &Value) -> bool {
    item["type"] == "function_call"
}

fn is_refusal(part: &Value) -> bool {
    part["type"] == "refusal"
}

fn call_at(index: Option<u64>, draft: &Draft) -> Option<usize> {
    draft.calls.iter().rposition(|call| call.index == index)
}

/// The call that has the `call_id` of `item`. One id in a reply is one call.
fn known_call(item: &Value, draft: &Draft) -> Option<usize> {
    match text_of(&item["call_id"]) {
        "" => None,
        id => draft.calls.iter().position(|one| one.call.id == id),
    }
}

fn start_call(index: Option<u64>, item: &Value, draft: &mut Draft) -> usize {
    known_call(item, draft).unwrap_or_else(|| {
        draft.start_call(index, text_of(&item["call_id"]), text_of(&item["name"]))
    })
}

fn start_item(index: Option<u64>, item: &Value, draft: &mut Draft) {
    draft.is_thinking = is_thought(item);
    draft.is_aside = is_thought(item);
    draft.is_remark = is_commentary(item);
    if item["type"] == "message" {
        draft.end_text();
    }
    if draft.is_thinking {
        draft.start_thought();
    } else if is_call(item) {
        start_call(index, item, draft);
    }
}

/// Reads a whole item, of which a stream may have brought all, some or nothing.
fn end_item(index: Option<u64>, mut item: Value, draft: &mut Draft) {
    if !text_of(&item["id"]).is_empty() && draft.kept.contains(&item) {
        return;
    }
    if item["type"] == "message" {
        draft.is_refusal |= items_of(&item["content"]).iter().any(is_refusal);
        if std::mem::take(&mut draft.is_remark) && item["phase"].is_null() {
            item["phase"] = "commentary".into();
        }
    }
    if is_call(&item) {
        end_call(index, &item, draft);
    } else if is_thought(&item) {
        // The phase may be told only now, when the words have been taken for the answer.
        if is_commentary(&item) {
            draft.retract_text();
        }
        let parts = [&item["summary"], &item["content"]].map(items_of).concat();
        let texts: Vec<_> = parts.iter().map(|part| text_of(&part["text"])).collect();
        draft.end_thought(&texts.join("\n\n"));
        draft.is_thinking = false;
    } else if item["type"] == "message" {
        draft.correct_text(&words_of(&item));
        draft.end_text();
    } else {
        return;
    }
    draft.is_aside = false;
    draft.keep(item);
}

fn end_call(index: Option<u64>, item: &Value, draft: &mut Draft) {
    let ended = draft.kept.iter().filter(|kept| is_call(kept)).count();
    // A call whose id is new may have begun without one. Failing an index, calls end in order.
    let begun = match index {
        _ if ended >= draft.calls.len() => None,
        Some(_) => call_at(index, draft),
        None => Some(ended),
    };
    let position = known_call(item, draft).or(begun);
    let position = position.unwrap_or_else(|| start_call(None, item, draft));
    draft.end_arguments(position, &item["arguments"]);
}

/// `announced` is the status that the event's type names.
fn read_ending(response: &Value, announced: &str, draft: &mut Draft) {
    let output = items_of(&response["output"]);
    // Some servers give an item another id here, so items are matched by their kind and order.
    let mut ended: Vec<_> = draft.kept.iter().map(|item| item["type"].clone()).collect();
    for item in output {
        match ended.iter().position(|kind| *kind == item["type"]) {
            Some(position) => drop(ended.remove(position)),
            None => end_item(None, item.clone(), draft),
        }
    }
    settle_calls(output, draft);
    settle_text(output, draft);

    let usage = &response["usage"];
    draft.usage = Usage {
        input_tokens: count_of(&usage["input_tokens"]),
        output_tokens: count_of(&usage["output_tokens"]),
        cached_tokens: count_of(&usage["input_tokens_details"]["cached_tokens"]),
        cost_usd: cost_in(usage),
    };
    draft.finish(&response["incomplete_details"]["reason"]);
    for status in [text_of(&response["status"]), announced] {
        let is_cut = status == "incomplete";
        draft.finish(&if is_cut { "length" } else { status }.into());
    }
    // Ollama calls a reply completed even if it was cut off at the limit.
    let limit = response["max_output_tokens"].as_u64();
    let mut items = output.iter().chain(&draft.kept);
    if limit.is_some_and(|limit| (1..=draft.usage.output_tokens).contains(&limit))
        || items.any(|item| item["status"] == "incomplete")
    {
        draft.finish(&"length".into());
    }
    draft.ended = true;
}

/// Makes the calls those that `output` lists, if it lists any.
fn settle_calls(output: &[Value], draft: &mut Draft) {
    if !output.iter().any(is_call) {
        return;
    }
    let streamed = std::mem::take(&mut draft.calls);
    for item in output.iter().filter(|item| is_call(item)) {
        let position = start_call(None, item, draft);
        draft.end_arguments(position, &item["arguments"]);
        let call = &mut draft.calls[position].call;
        if call.arguments.is_empty()
            && let Some(earlier) = streamed.iter().find(|one| one.call.id == call.id)
        {
            call.arguments.clone_from(&earlier.call.arguments);
        }
    }
}

/// Makes the text that of the messages in `output`, if they have any.
fn settle_text(output: &[Value], draft: &mut Draft) {
    let remarks = draft.kept.iter().filter(|item| is_commentary(item));
    let remarks: Vec<_> = remarks.map(words_of).collect();
    let mut answer = String::new();
    let mut is_settled = false;
    for item in output.iter().filter(|item| item["type"] == "message") {
        draft.is_refusal |= items_of(&item["content"]).iter().any(is_refusal);
        let words = words_of(item);
        is_settled |= !words.is_empty();
        let was_remark = item["phase"].is_null() && remarks.contains(&words);
        if !is_commentary(item) && !was_remark {
            answer += &words;
        }
    }
    if is_settled {
        draft.replace_text(answer);
    }
}
