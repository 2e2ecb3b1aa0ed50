//! What a recorded response says of a model call, in any provider's format.

use serde_json::Value;

use crate::run::Exchange;

/// Where each format's response names the model that answered.
const MODELS: [&str; 4] = [
    "/model",
    "/message/model",
    "/response/model",
    "/modelVersion",
];

pub(super) fn response_model(exchange: &Exchange) -> Option<String> {
    // The body is one JSON value, or has one on each line that matters.
    let (_, body) = exchange.response.as_ref()?;
    let lines = body.lines().map(|line| line.trim_start_matches("data:"));
    std::iter::once(body.as_str())
        .chain(lines)
        .find_map(|text| {
            let event: Value = serde_json::from_str(text).ok()?;
            let mut names = MODELS
                .iter()
                .filter_map(|place| event.pointer(place)?.as_str());
            names.find(|name| !name.is_empty()).map(str::to_owned)
        })
}
