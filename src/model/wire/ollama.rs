//! Ollama's own `/api/chat`.

use serde_json::{Value, json};
use url::Url;

use super::json::{Object, append, count_of, items_of, merge, pruned, text_of};
use super::openai::chat_messages;
use super::tools::functions;
use super::{Draft, Outgoing, Wire, extend_path, trim_path};

/// Options that go beside `options`, where alone Ollama reads them.
const ROOT_OPTIONS: [&str; 4] = ["think", "keep_alive", "truncate", "shift"];

pub struct Ollama;

impl Wire for Ollama {
    fn route(&self, url: &mut Url, _model: &str, _streaming: bool) {
        // The URL of the same server's OpenAI dialect is often the one at hand.
        trim_path(url, "/v1");
        extend_path(url, "/api/chat");
    }

    fn write(&self, outgoing: &mut Outgoing) -> Value {
        let request = outgoing.request;
        let dialect = outgoing.dialect;
        let mut body = pruned(json!({
            "model": request.model.name,
            "stream": dialect.streaming,
            // Without these two, Ollama silently drops what does not fit, and a judge could pass
            // text that it never read.
            "truncate": false,
            "shift": false,
            "options": pruned(json!({
                "temperature": request.model.temperature,
                "num_predict": request.model.max_tokens,
            })),
            "tools": functions(&request.tools),
            "format": outgoing.schema("format").map(|copy| copy.schema),
        }));
        let is_root = |key: &String| match &dialect.root_options {
            Some(keys) => keys.contains(key),
            None => ROOT_OPTIONS.contains(&key.as_str()),
        };
        let (root, inner): (Object, Object) = request
            .model
            .options
            .clone()
            .into_iter()
            .partition(|(key, _)| is_root(key));
        outgoing.customise(&mut body, &root);
        merge(&mut body["options"], &inner);
        outgoing.withdraw_sampling(&mut body["options"]);

        body["messages"] = chat_messages(outgoing, |said, messages| {
            let calls = said.calls.iter().map(|call| {
                json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments}})
            });
            messages.push(pruned(json!({
                "role": "assistant",
                "content": said.text,
                "thinking": said.state[0],
                "tool_calls": calls.collect::<Vec<_>>(),
            })));
            for call in &said.calls {
                messages.push(json!({
                    "role": "tool",
                    "tool_name": call.name,
                    "tool_call_id": call.id,
                    "content": call.result,
                }));
            }
        });
        body
    }

    fn read(&self, event: &Value, draft: &mut Draft) {
        let message = &event["message"];
        let thinking = text_of(&message["thinking"]);
        draft.think(thinking);
        match draft.kept.first_mut() {
            Some(kept) => append(kept, thinking),
            None if thinking.is_empty() => {}
            None => draft.keep(thinking.into()),
        }
        draft.say(text_of(&message["content"]));
        for call in items_of(&message["tool_calls"]) {
            let position = draft.start_call(
                None,
                text_of(&call["id"]),
                text_of(&call["function"]["name"]),
            );
            draft.add_arguments(position, &call["function"]["arguments"]);
        }
        if event["done"] == true {
            draft.finish(&event["done_reason"]);
            draft.usage.input_tokens = count_of(&event["prompt_eval_count"]);
            draft.usage.output_tokens = count_of(&event["eval_count"]);
            draft.ended = true;
        }
    }
}
