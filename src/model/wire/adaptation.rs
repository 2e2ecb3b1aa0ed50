//! Changes that make a refused request acceptable without changing what it asks.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Adaptation {
    // They are tried in this order, because a complaint about a schema may quote any word in it.
    NoSchema,
    MaxCompletionTokens,
    NoTemperature,
    NoStreamOptions,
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
            (Self::NoTemperature, _) => mentions(&["temperature"]),
            (Self::NoStreamOptions, _) => mentions(&["stream_options"]),
            (Self::ToolHistoryAsText, _) => {
                mentions(&["tool", "function", "signature", "thinking", "reasoning"])
            }
        }
    }

    pub fn note(self) -> &'static str {
        match self {
            Self::NoSchema => "Schema: in the prompt only, because the provider refused it.",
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
