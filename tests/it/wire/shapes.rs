//! What each family's servers send, after the types in the providers' own client libraries.

use serde_json::{Value, json};

use crate::support::model_server::Reply;

pub const SIGNATURE: &str = "c2lnbmVk";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Family {
    OpenAi,
    Anthropic,
    Google,
    Ollama,
    Responses,
}
use Family::{Anthropic, Google, Ollama, OpenAi, Responses};

impl Family {
    pub const ALL: [Self; 5] = [OpenAi, Anthropic, Google, Ollama, Responses];

    pub fn name(self) -> &'static str {
        self.pick([
            "openai-compatible",
            "anthropic",
            "google",
            "ollama",
            "openai-responses",
        ])
    }

    /// This family's one of five, which are in the order of `ALL`.
    pub fn pick<T>(self, choices: [T; 5]) -> T {
        choices.into_iter().nth(self as usize).unwrap()
    }

    pub fn frame(self, events: impl IntoIterator<Item = Value>) -> String {
        let frame = |event: Value| match self {
            OpenAi => format!("data: {event}\n\n"),
            Anthropic | Responses => format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap_or_default()
            ),
            Google => format!("data: {event}\r\n\r\n"),
            Ollama => format!("{event}\n"),
        };
        events.into_iter().map(frame).collect()
    }

    pub fn words(self, pieces: &[&str]) -> String {
        self.frame(match self {
            OpenAi => pieces
                .iter()
                .map(|text| openai(json!({"content": text})))
                .collect(),
            Anthropic => {
                let deltas = pieces
                    .iter()
                    .map(|text| json!({"type": "text_delta", "text": text}));
                block(1, json!({"type": "text", "text": ""}), deltas)
            }
            Google => pieces
                .iter()
                .map(|text| google(json!({"text": text})))
                .collect(),
            Ollama => pieces
                .iter()
                .map(|text| ollama(json!({"content": text})))
                .collect(),
            Responses => {
                let content = json!([{"type": "output_text", "text": pieces.concat()}]);
                let message = json!({"type": "message", "content": content});
                item(1, message, "output_text", pieces)
            }
        })
    }

    pub fn thoughts(self, pieces: &[&str]) -> String {
        self.frame(match self {
            OpenAi => pieces
                .iter()
                .map(|text| openai(json!({"reasoning_content": text})))
                .collect(),
            Anthropic => {
                let deltas = pieces
                    .iter()
                    .map(|text| json!({"type": "thinking_delta", "thinking": text}));
                let signed =
                    deltas.chain([json!({"type": "signature_delta", "signature": SIGNATURE})]);
                block(
                    0,
                    json!({"type": "thinking", "thinking": "", "signature": ""}),
                    signed,
                )
            }
            Google => pieces
                .iter()
                .map(|text| google(json!({"text": text, "thought": true})))
                .collect(),
            Ollama => pieces
                .iter()
                .map(|text| ollama(json!({"content": "", "thinking": text})))
                .collect(),
            Responses => {
                let reasoning = json!({
                    "type": "reasoning",
                    "id": "rs_1",
                    "summary": [{"type": "summary_text", "text": pieces.concat()}],
                    "encrypted_content": SIGNATURE,
                });
                item(0, reasoning, "reasoning_summary_text", pieces)
            }
        })
    }

    /// The `index`th call of a reply. Gemini and older Ollamas give it no id.
    pub fn call(self, index: usize, name: &str, port: &str) -> String {
        self.call_with(index, name, json!({"port": port}))
    }

    pub fn call_with(self, index: usize, name: &str, arguments: Value) -> String {
        let id = format!("given_{index}");
        let text = arguments.to_string();
        let halves = [&text[..4], &text[4..]];
        self.frame(match self {
            OpenAi => {
                let start = json!({
                    "index": index,
                    "id": id,
                    "function": {"name": name, "arguments": ""},
                });
                let rest = halves.map(|half| {
                    json!({
                        "index": index,
                        "function": {"arguments": half},
                    })
                });
                [start]
                    .into_iter()
                    .chain(rest)
                    .map(|call| {
                        openai(json!({
                            "tool_calls": [call],
                        }))
                    })
                    .collect()
            }
            Anthropic => {
                let deltas = halves.map(|half| {
                    json!({
                        "type": "input_json_delta",
                        "partial_json": half,
                    })
                });
                block(
                    2 + index,
                    json!({
                        "type": "tool_use",
                        "id": id,
                        "name": name,
                        "input": {},
                    }),
                    deltas,
                )
            }
            Google => vec![google(json!({
                "functionCall": {"name": name, "args": arguments},
                "thoughtSignature": SIGNATURE,
            }))],
            Ollama => vec![ollama(json!({
                "content": "",
                "tool_calls": [{"function": {"name": name, "arguments": arguments}}],
            }))],
            Responses => {
                let call = json!({"type": "function_call", "call_id": id, "name": name,
                    "arguments": text});
                item(2 + index, call, "function_call_arguments", &halves)
            }
        })
    }

    /// The end of a stream that read 120 tokens (100 of them cached, but for Ollama) and wrote 30.
    pub fn ending(self, reason: &str) -> String {
        match self {
            OpenAi => {
                let finish = json!({
                    "choices": [{"index": 0, "delta": {}, "finish_reason": reason}],
                });
                self.frame([
                    finish,
                    json!({
                        "choices": [],
                        "usage": self.usage(),
                    }),
                ]) + "data: [DONE]\n\n"
            }
            Anthropic => self.frame([
                json!({
                    "type": "message_delta",
                    "delta": {"stop_reason": reason},
                    "usage": self.usage(),
                }),
                json!({"type": "message_stop"}),
            ]),
            Google => self.frame([json!({
                "candidates": [{"finishReason": reason}],
                "usageMetadata": self.usage(),
            })]),
            Ollama => self.frame([json!({
                "done": true,
                "done_reason": reason,
                "prompt_eval_count": 120,
                "eval_count": 30,
            })]),
            Responses => {
                let (status, details) = match reason {
                    "completed" => (reason, Value::Null),
                    _ => ("incomplete", json!({"reason": reason})),
                };
                self.frame([json!({
                    "type": format!("response.{status}"),
                    "response": {
                        "status": status,
                        "incomplete_details": details,
                        "usage": self.usage(),
                    },
                })])
            }
        }
    }

    fn usage(self) -> Value {
        self.pick([
            json!({
                "prompt_tokens": 120,
                "completion_tokens": 30,
                "total_tokens": 150,
                "prompt_tokens_details": {"cached_tokens": 100},
            }),
            json!({
                "input_tokens": 15,
                "cache_creation_input_tokens": 5,
                "cache_read_input_tokens": 100,
                "output_tokens": 30,
            }),
            json!({
                "promptTokenCount": 120,
                "cachedContentTokenCount": 100,
                "candidatesTokenCount": 20,
                "thoughtsTokenCount": 10,
            }),
            Value::Null,
            json!({
                "input_tokens": 120,
                "input_tokens_details": {"cached_tokens": 100},
                "output_tokens": 30,
            }),
        ])
    }

    pub fn stop(self) -> String {
        self.ending(self.pick(["stop", "end_turn", "STOP", "stop", "completed"]))
    }

    pub fn answer(self, text: &str) -> Reply {
        Reply::raw([self.words(&[text]), self.stop()])
    }

    /// A reply that is not streamed: some text, and a call of `gauge`.
    pub fn whole(self, text: &str) -> Value {
        let (arguments, usage) = (json!({"port": "Oban"}), self.usage());
        let function = json!({"name": "gauge", "arguments": arguments});
        self.pick([
            json!({
                "choices": [
                    {
                        "message": {
                            "content": text,
                            "tool_calls": [
                                {
                                    "id": "a",
                                    "function": {
                                        "name": "gauge",
                                        "arguments": arguments.to_string(),
                                    },
                                },
                            ],
                        },
                    },
                ],
                "usage": usage,
            }),
            json!({
                "type": "message",
                "content": [
                    {"type": "text", "text": text},
                    {"type": "tool_use", "id": "a", "name": "gauge", "input": arguments},
                ],
                "stop_reason": "tool_use",
                "usage": usage,
            }),
            json!({
                "candidates": [
                    {
                        "content": {
                            "parts": [
                                {"text": text},
                                {"functionCall": {"name": "gauge", "args": arguments}},
                            ],
                        },
                        "finishReason": "STOP",
                    },
                ],
                "usageMetadata": usage,
            }),
            json!({
                "message": {"content": text, "tool_calls": [{"function": function}]},
                "done": true,
                "prompt_eval_count": 120,
                "eval_count": 30,
            }),
            json!({
                "object": "response",
                "status": "completed",
                "error": null,
                "output": [
                    {"type": "message", "content": [{"type": "output_text", "text": text}]},
                    {
                        "type": "function_call",
                        "call_id": "a",
                        "name": "gauge",
                        "arguments": arguments.to_string(),
                    },
                ],
                "usage": usage,
            }),
        ])
    }

    pub fn error(self, message: &str) -> Value {
        self.pick([
            json!({"error": {"message": message, "type": "api_error"}}),
            json!({"type": "error", "error": {"type": "api_error", "message": message}}),
            json!({"error": {"message": message, "status": "UNKNOWN"}}),
            json!({"error": message}),
            json!({"type": "error", "message": message}),
        ])
    }

    pub fn refuses(self, status: u16, message: &str) -> Reply {
        Reply::error(status, self.error(message))
    }

    /// Where a body holds the schema.
    pub fn schema_pointer(self) -> &'static str {
        self.pick([
            "/response_format/json_schema/schema",
            "/output_config/format/schema",
            "/generationConfig/responseJsonSchema",
            "/format",
            "/text/format/schema",
        ])
    }

    pub fn turns(self, body: &Value) -> &Vec<Value> {
        let key = self.pick(["messages", "messages", "contents", "messages", "input"]);
        body[key].as_array().unwrap()
    }
}

pub fn openai(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]})
}

fn google(part: Value) -> Value {
    json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]})
}

fn ollama(message: Value) -> Value {
    json!({"message": message, "done": false})
}

/// The events of one item of a response, whose `pieces` come as deltas of this `kind`.
pub fn item(index: usize, whole: Value, kind: &str, pieces: &[&str]) -> Vec<Value> {
    let event = |name: &str, key: &str, value: Value| {
        let name = format!("response.{name}");
        json!({"type": name, "output_index": index, key: value})
    };
    let mut start = whole.clone();
    let is_known_early = |key: &str| ["type", "call_id", "name", "phase"].contains(&key);
    start
        .as_object_mut()
        .unwrap()
        .retain(|key, _| is_known_early(key));
    let mut events = vec![event("output_item.added", "item", start)];
    for piece in pieces {
        events.push(event(&format!("{kind}.delta"), "delta", json!(piece)));
    }
    events.push(event("output_item.done", "item", whole));
    events
}

fn block(index: usize, start: Value, deltas: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut events =
        vec![json!({"type": "content_block_start", "index": index, "content_block": start})];
    events.extend(
        deltas
            .into_iter()
            .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
    );
    events.push(json!({"type": "content_block_stop", "index": index}));
    events
}
