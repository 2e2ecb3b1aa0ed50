//! Changes that make a refused request acceptable without changing what it asks.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Adaptation {
    // They are tried in this order, because a complaint about a schema may quote any word in it.
    ResponsesApi,
    NoSchema,
    /// This answers a reply that is all reasoning, and no complaint.
    NoSchemaOverReasoning,
    MaxCompletionTokens,
    LessRoomToThink,
    NoTemperature,
    NoTopP,
    NoTopK,
    NoStreamOptions,
    NoCache,
    NoEncryptedReasoning,
    NoSummaries,
    NoSystemRole,
    ToolHistoryAsText,
}

impl Adaptation {
    /// Whether this is the remedy for an HTTP error whose lower-case message is `complaint`.
    pub fn answers(self, status: u16, complaint: &str) -> bool {
        // Only the start of a word counts, or "information" would mention "format".
        let starts_word = |(at, _)| !complaint[..at].ends_with(char::is_alphabetic);
        let mentions = |words: &[&str]| {
            words
                .iter()
                .any(|word| complaint.match_indices(word).any(starts_word))
        };
        match (self, status) {
            // Ollama and llama.cpp report a schema that they cannot compile as their own failure.
            (Self::NoSchema, 500) => mentions(&["schema", "grammar", "for format"]),
            // llama.cpp does the same with a chat template's objection.
            (Self::NoSystemRole, 500) => mentions(&["system role", "must alternate"]),
            (Self::ResponsesApi, 400 | 404 | 422) => {
                complaint.contains("/responses")
                    || mentions(&["responses api", "responses endpoint"])
            }
            (Self::ResponsesApi | Self::NoSchemaOverReasoning, _) => false,
            (_, status) if status != 400 && status != 422 => false,
            (Self::NoSchema, _) => mentions(&[
                "schema",
                "grammar",
                "format",
                "output_config",
                "mime",
                "json",
                "responsejson",
                "pattern",
            ]),
            // A limit that is too high would be as high under its other name, or be ignored.
            (Self::MaxCompletionTokens, _) => {
                mentions(&["max_tokens"])
                    && !mentions(&["too large", "exceed", "less than", "at most", "context"])
            }
            (Self::LessRoomToThink, _) => mentions(&[
                "max_tokens",
                "max_completion_tokens",
                "output tokens",
                "context",
            ]),
            (Self::NoTemperature, _) => mentions(&["temperature"]),
            (Self::NoTopP, _) => mentions(&["top_p", "topp", "top-p"]),
            (Self::NoTopK, _) => mentions(&["top_k", "topk", "top-k"]),
            (Self::NoStreamOptions, _) => mentions(&["stream_options"]),
            (Self::NoCache, _) => mentions(&["cache_control", "caching"]),
            (Self::NoEncryptedReasoning, _) => {
                mentions(&["include", "encrypted content is not supported"])
            }
            // A complaint about a block or an item is one about reasoning that was sent back.
            (Self::NoSummaries, _) => {
                mentions(&[
                    "thinking",
                    "thoughts",
                    "includethoughts",
                    "reasoning",
                    "summar",
                ]) && !mentions(&["signature", "block", "item"])
            }
            (Self::NoSystemRole, _) => {
                mentions(&["system", "developer instruction", "must alternate"])
            }
            (Self::ToolHistoryAsText, _) => mentions(&[
                "tool",
                "function",
                "signature",
                "thinking",
                "reasoning",
                "encrypted",
                "must alternate",
            ]),
        }
    }

    pub fn note(self) -> &'static str {
        match self {
            Self::NoSchema => "Schema: in the prompt only, because the provider refused it.",
            Self::ResponsesApi => "Chat completions were refused, so the Responses API is used.",
            Self::NoSchemaOverReasoning => {
                "Schema: in the prompt only, because with it the whole reply came as reasoning."
            }
            Self::LessRoomToThink => "The default `max_tokens` was refused, so it is lower.",
            Self::NoTopP => "`top_p` was refused, so it is left out.",
            Self::NoTopK => "`top_k` was refused, so it is left out.",
            Self::NoCache => "`cache_control` was refused, so the prompt is not cached.",
            Self::NoEncryptedReasoning => "`include` was refused, so it is left out.",
            Self::NoSummaries => "Summaries of reasoning were refused, so they are not asked for.",
            Self::NoSystemRole => {
                "The system role was refused, so the prompt opens the first user message."
            }
            Self::MaxCompletionTokens => {
                "`max_tokens` was refused, so it is sent as `max_completion_tokens`."
            }
            Self::NoTemperature => "`temperature` was refused, so it is left out.",
            Self::NoStreamOptions => {
                "`stream_options` was refused, so token counts may be missing."
            }
            Self::ToolHistoryAsText => "Earlier tool calls were refused, so they are sent as text.",
        }
    }
}
