//! The shape gate: does a reply meet its schema? Nothing is repaired by guessing.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Schema;
use super::json::{self, Mistake, range_within};
use super::packaging::{Packaging, unwrap};
use super::scan::{bracketed, opens_like_json};
use super::violation::{offence, violations};
use crate::location::Excerpt;
use crate::text::{glimpse, line_and_column, shorten};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    ExtraText,
    BrokenJson,
    Empty,
    MissingKey,
    ExtraKey,
    WrongType,
    BadValue,
    SchemaEchoed,
    Truncated,
    Refused,
}

impl FailureKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::ExtraText => "extra text",
            Self::BrokenJson => "broken JSON",
            Self::Empty => "empty",
            Self::MissingKey => "missing key",
            Self::ExtraKey => "extra key",
            Self::WrongType => "wrong type",
            Self::BadValue => "bad value",
            Self::SchemaEchoed => "schema echoed",
            Self::Truncated => "truncated",
            Self::Refused => "refused",
        }
    }

    /// Whether asking again can help. It would only hit the same token limit or the same refusal.
    pub fn is_correctable(self) -> bool {
        !matches!(self, Self::Truncated | Self::Refused)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShapeError {
    pub kind: FailureKind,
    pub pointer: String,
    pub message: String,
    /// The offending bytes of the reply.
    pub span: Range<usize>,
    pub line: usize,
    pub column: usize,
    /// The line of the schema that objects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Excerpt>,
}

impl ShapeError {
    pub(super) fn new(
        kind: FailureKind,
        message: impl Into<String>,
        reply: &str,
        span: Range<usize>,
    ) -> Self {
        let (line, column) = line_and_column(reply, span.start);
        Self {
            kind,
            pointer: String::new(),
            message: message.into(),
            span,
            line,
            column,
            rule: None,
        }
    }

    /// The kind and the pointer, without a word of the reply.
    pub fn headline(&self) -> String {
        match self.kind {
            FailureKind::Truncated => "truncated at max_tokens".to_owned(),
            kind if kind == FailureKind::ExtraKey || self.pointer.is_empty() => {
                kind.name().to_owned()
            }
            kind => format!("{} at {}", kind.name(), shorten(&self.pointer, 60)),
        }
    }
}

impl fmt::Display for ShapeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pointer.as_str() {
            "" => write!(
                f,
                "{} at line {}, column {}: {}",
                self.kind.name(),
                self.line,
                self.column,
                self.message
            ),
            pointer => write!(f, "{} at {pointer}: {}", self.kind.name(), self.message),
        }
    }
}

/// What the shape gate made of one reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// The bytes of the reply that are the answer.
    pub answer: Range<usize>,
    pub removed: Vec<Packaging>,
    pub errors: Vec<ShapeError>,
    pub schema_hash: String,
    pub schema_version: Option<String>,
}

impl Shape {
    pub fn is_valid(&self) -> bool {
        self.errors.is_empty()
    }

    /// A reply that the provider cut off. It is never read, however whole it looks.
    pub fn truncated(schema: &Schema, reply: &str) -> Self {
        let last = reply.floor_char_boundary(reply.len().saturating_sub(1))..reply.len();
        let message = "the reply was cut off at the model's token limit; raise max_tokens";
        Self::of(schema, reply, |_| {
            vec![ShapeError::new(
                FailureKind::Truncated,
                message,
                reply,
                last,
            )]
        })
    }

    pub fn refused(schema: &Schema, reply: &str) -> Self {
        let message = "the model refused to answer";
        Self::of(schema, reply, |_| {
            vec![ShapeError::new(
                FailureKind::Refused,
                message,
                reply,
                0..reply.len(),
            )]
        })
    }

    fn of(schema: &Schema, reply: &str, judge: impl FnOnce(&str) -> Vec<ShapeError>) -> Self {
        let (answer, removed) = unwrap(reply);
        Self {
            answer: range_within(reply, answer),
            removed,
            errors: judge(answer),
            schema_hash: schema.hash().to_owned(),
            schema_version: schema.version(),
        }
    }
}

/// Judges a complete reply.
pub fn judge_shape(schema: &Schema, reply: &str) -> Shape {
    Shape::of(schema, reply, |answer| match json::parse(answer) {
        Ok(value) => value_errors(schema, &value, reply, answer),
        Err(_) if answer.is_empty() => {
            vec![ShapeError::new(
                FailureKind::Empty,
                "the reply holds no answer",
                reply,
                0..0,
            )]
        }
        Err(_) => prose_errors(schema, reply, answer),
    })
}

/// Whether `judge_shape` would find no error, without the cost of wording and placing each one.
pub fn meets_shape(schema: &Schema, reply: &str) -> bool {
    let (answer, _) = unwrap(reply);
    json::parse(answer).is_ok_and(|value| {
        !is_echo(schema.document(), &value) && offence(schema, &value, answer).is_none()
    })
}

/// The error that a valid answer reports, if its schema is the contract's wrapper: a `status` that
/// is drawn from `ok`, `unknown` and `error`. In any other schema, `error` may be a mere finding.
pub fn reported_error(schema: &Schema, answer: &str) -> Option<String> {
    let answer: Value = serde_json::from_str(answer).ok()?;
    if answer["status"] != "error" {
        return None;
    }
    let mut statuses = Vec::new();
    add_statuses(
        schema.document(),
        schema.document(),
        false,
        0,
        &mut statuses,
    );
    let is_of_wrapper = |status: &&Value| {
        ["ok", "unknown", "error"]
            .iter()
            .any(|word| *status == word)
    };
    if statuses.is_empty() || !statuses.iter().all(is_of_wrapper) {
        return None;
    }
    let error = &answer["error"];
    let told = error["message"]
        .as_str()
        .or(error.as_str())
        .or(answer["message"].as_str());
    Some(told.unwrap_or("it gave no reason").to_owned())
}

/// Adds the values that `schema` lists for the `status` of an answer or, if it `is_status`, for
/// itself.
fn add_statuses<'a>(
    document: &'a Value,
    schema: &'a Value,
    is_status: bool,
    depth: usize,
    statuses: &mut Vec<&'a Value>,
) {
    // A wrapper is never this deep, and a schema may refer to itself.
    if depth > 4 {
        return;
    }
    if is_status {
        statuses.extend(
            schema["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .chain(schema.get("const")),
        );
    } else if let Some(status) = schema.pointer("/properties/status") {
        add_statuses(document, status, true, depth + 1, statuses);
    }
    let branches = ["allOf", "anyOf", "oneOf"]
        .iter()
        .filter_map(|key| schema[key].as_array())
        .flatten();
    let target = schema["$ref"]
        .as_str()
        .and_then(|reference| document.pointer(reference.strip_prefix('#')?));
    for other in branches.chain(target) {
        add_statuses(document, other, is_status, depth + 1, statuses);
    }
}

/// What a valid answer admits about itself that a person should not miss.
pub fn point_of_note(answer: &str) -> Option<String> {
    let admissions = [
        ("status", "unknown"),
        ("status", "error"),
        ("route", "ESCALATE"),
    ];
    let entries = json::entries(answer)?;
    let says = |key, word| {
        entries
            .iter()
            .any(|(k, v)| k.trim_matches('"') == key && v.trim_matches('"') == word)
    };
    admissions
        .into_iter()
        .find(|(key, word)| says(*key, *word))
        .map(|(key, word)| format!("{key}: {word}"))
}

fn value_errors(schema: &Schema, value: &Value, reply: &str, written: &str) -> Vec<ShapeError> {
    if is_echo(schema.document(), value) {
        let message = "this is the schema itself; reply with a value that meets it";
        return vec![ShapeError::new(
            FailureKind::SchemaEchoed,
            message,
            reply,
            range_within(reply, written),
        )];
    }
    violations(schema, value, reply, written)
}

/// Whether `value` is a copy of the schema, which small models send in place of an answer.
fn is_echo(schema: &Value, value: &Value) -> bool {
    let properties = schema
        .get("properties")
        .and_then(Value::as_object)
        .filter(|names| !names.is_empty());
    let copies_properties = properties.is_some_and(|names| {
        !names.contains_key("properties") && value.get("properties") == schema.get("properties")
    });
    copies_properties
        || (value == schema
            && schema
                .as_object()
                .is_some_and(|keywords| !keywords.is_empty()))
}

/// The errors of an answer that is not one JSON value: its prose, and those of the value in it.
fn prose_errors(schema: &Schema, reply: &str, answer: &str) -> Vec<ShapeError> {
    let is_json = |stretch: &&str| opens_like_json(stretch) || answer.starts_with(*stretch);
    let Some(written) = bracketed(answer)
        .into_iter()
        .filter(is_json)
        .max_by_key(|stretch| stretch.len())
    else {
        let message = "the reply is not JSON";
        return vec![ShapeError::new(
            FailureKind::BrokenJson,
            message,
            reply,
            range_within(reply, answer),
        )];
    };
    let inner = range_within(answer, written);
    let sides = [
        ("before", answer[..inner.start].trim()),
        ("after", answer[inner.end..].trim()),
    ];
    let prose = sides
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(side, text)| {
            let message = format!("{:?} stands {side} the JSON value", glimpse(text, 40));
            ShapeError::new(
                FailureKind::ExtraText,
                message,
                reply,
                range_within(reply, text),
            )
        });
    let within = match json::parse(written) {
        Ok(value) => value_errors(schema, &value, reply, written),
        Err(error) => vec![syntax_error(&error, reply, written)],
    };
    prose.chain(within).collect()
}

pub(super) fn syntax_error(error: &serde_json::Error, reply: &str, written: &str) -> ShapeError {
    let explanation = json::explain(error, written);
    let message = match explanation.mistake {
        Mistake::TrailingComma => "a trailing comma",
        Mistake::Unclosed => "it ends before the value is closed",
        Mistake::CurlyQuote | Mistake::SingleQuote => "JSON takes only straight double quotes",
        Mistake::NanOrInfinity => "NaN and Infinity are not JSON numbers",
        _ => &explanation.parser_message,
    };
    let start = range_within(reply, written).start + explanation.offset;
    ShapeError::new(
        FailureKind::BrokenJson,
        message,
        reply,
        start..reply.ceil_char_boundary(start + 1),
    )
}
