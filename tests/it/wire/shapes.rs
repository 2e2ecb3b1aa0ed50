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
}
use Family::{Anthropic, Google, Ollama, OpenAi};

impl Family {
    pub const ALL: [Self; 4] = [OpenAi, Anthropic, Google, Ollama];

    pub fn name(self) -> &'static str {
        self.pick(["openai-compatible", "anthropic", "google", "ollama"])
    }

    /// This family's one of four, which are in the order of `ALL`.
    pub fn pick<T>(self, choices: [T; 4]) -> T {
        choices.into_iter().nth(self as usize).unwrap()
    }

    pub fn frame(self, events: impl IntoIterator<Item = Value>) -> String {
        let frame = |event: Value| match self {
            OpenAi => format!("data: {event}\n\n"),
            Anthropic => format!(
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
        })
    }

    /// The `index`th call of a reply. Gemini and older Ollamas give it no id.
    pub fn call(self, index: usize, name: &str, port: &str) -> String {
        let (id, arguments) = (format!("given_{index}"), json!({"port": port}));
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
        ])
    }

    pub fn stop(self) -> String {
        self.ending(self.pick(["stop", "end_turn", "STOP", "stop"]))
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
        ])
    }

    pub fn error(self, message: &str) -> Value {
        self.pick([
            json!({"error": {"message": message, "type": "api_error"}}),
            json!({"type": "error", "error": {"type": "api_error", "message": message}}),
            json!({"error": {"message": message, "status": "UNKNOWN"}}),
            json!({"error": message}),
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
        ])
    }

    pub fn turns(self, body: &Value) -> &Vec<Value> {
        body[if self == Google {
            "contents"
        } else {
            "messages"
        }]
        .as_array()
        .unwrap()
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
