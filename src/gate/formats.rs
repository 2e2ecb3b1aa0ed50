//! The values of `format` that are asserted.

use std::sync::{LazyLock, OnceLock};

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, ValidationError, ValidationOptions, Validator};
use serde_json::json;

/// The validator knows these only from the draft that brought them in, but generators write them
/// under any: Zod gives `uuid` with draft 7.
const OF_LATER_DRAFTS: [&str; 8] = [
    "uuid",
    "duration",
    "iri",
    "iri-reference",
    "json-pointer",
    "relative-json-pointer",
    "uri-reference",
    "uri-template",
];

/// Options under which every known format is asserted, whatever the draft.
pub(super) fn asserting_formats() -> ValidationOptions<'static> {
    static LATEST: [OnceLock<Validator>; OF_LATER_DRAFTS.len()] =
        [const { OnceLock::new() }; OF_LATER_DRAFTS.len()];
    let asserting = || jsonschema::options().should_validate_formats(true);
    let mut options = asserting();
    for (name, latest) in OF_LATER_DRAFTS.into_iter().zip(&LATEST) {
        options = options.with_format(name, move |text: &str| {
            let build = || asserting().build(&json!({"format": name}));
            let validator = latest.get_or_init(|| build().expect("a fixed schema"));
            validator.is_valid(&text.into())
        });
    }
    options
}

pub fn known_formats() -> &'static [&'static str] {
    static OPTIONS: LazyLock<ValidationOptions<'static>> = LazyLock::new(jsonschema::options);
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| OPTIONS.known_formats(Draft::Draft202012));
    &NAMES
}

/// Whether the error is that some text is no regular expression.
pub fn is_about_pattern(error: &ValidationError<'_>) -> bool {
    matches!(error.kind(), ValidationErrorKind::Format { format } if format == "regex")
}

/// A value for the formats whose name does not say how strict they are.
pub(super) fn example(format: &str) -> Option<&'static str> {
    Some(match format {
        "date" => "2031-12-25",
        "time" => "14:30:00Z",
        "date-time" => "2031-12-25T14:30:00Z",
        "duration" => "P2DT6H",
        "uri" => "https://example.com/page",
        _ => return None,
    })
}
