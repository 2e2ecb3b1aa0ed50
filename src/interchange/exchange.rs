//! What a recorded request and its response say of a model call, in any provider's format.

use serde_json::Value;

use crate::run::Exchange;

/// Where each format's request asks for JSON.
const OUTPUT_FORMATS: [&str; 6] = [
    "/response_format",
    "/text/format",
    "/output_config/format",
    "/output_format",
    "/generationConfig/responseMimeType",
    "/format",
];

/// Where each format's response names the model that answered.
const MODELS: [&str; 4] = [
    "/model",
    "/message/model",
    "/response/model",
    "/modelVersion",
];

pub(super) struct CallFacts {
    pub is_streamed: bool,
    pub asks_for_json: bool,
    pub response_model: Option<String>,
}

impl CallFacts {
    pub fn of(exchange: &Exchange) -> Self {
        let request: Value = serde_json::from_str(&exchange.request.body).unwrap_or_default();
        let is_json = |format: &Value| {
            let kind = format["type"].as_str().or(format.as_str());
            !format.is_null() && !kind.is_some_and(|kind| kind.starts_with("text"))
        };
        Self {
            is_streamed: request["stream"] == true
                || exchange.request.url.contains(":streamGenerateContent"),
            asks_for_json: OUTPUT_FORMATS
                .iter()
                .any(|place| request.pointer(place).is_some_and(is_json)),
            response_model: exchange
                .response
                .as_ref()
                .and_then(|(_, body)| model_in(body)),
        }
    }
}

/// `body` is one JSON value, or has one on each line that matters.
fn model_in(body: &str) -> Option<String> {
    let lines = body.lines().map(|line| line.trim_start_matches("data:"));
    std::iter::once(body).chain(lines).find_map(|text| {
        let event: Value = serde_json::from_str(text).ok()?;
        let mut names = MODELS
            .iter()
            .filter_map(|place| event.pointer(place)?.as_str());
        names.find(|name| !name.is_empty()).map(str::to_owned)
    })
}
