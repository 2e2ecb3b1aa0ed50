//! Turns the validator's errors into named, placed and plainly worded ones.

use std::borrow::Cow;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::json::range_within;
use super::locate::Locator;
use super::precision::{KEPT_DIGITS, rounded_the_other_way, undecidable};
use super::{FailureKind, Schema, ShapeError};
use crate::text::{child_pointer, shorten};

/// How many errors are listed. More would bury the first ones, in a correction as on screen.
const MOST_ERRORS: usize = 25;

pub(super) enum Offence<'a> {
    /// A reading that does not meet the schema.
    Reading(Cow<'a, Value>),
    /// A number that is too long to be judged.
    Digits(&'a str),
}

/// What keeps `written` from passing, if anything does. `value` is its usual reading.
pub(super) fn offence<'a>(
    schema: &Schema,
    value: &'a Value,
    written: &'a str,
) -> Option<Offence<'a>> {
    if !schema.validator().is_valid(value) {
        return Some(Offence::Reading(Cow::Borrowed(value)));
    }
    // An input that is taken as text holds no numbers, whatever digits it has.
    if value.is_string() {
        return None;
    }
    let other = rounded_the_other_way(written)?;
    if schema.validator().is_valid(&other) {
        undecidable(schema.document(), written).map(Offence::Digits)
    } else {
        Some(Offence::Reading(Cow::Owned(other)))
    }
}

/// The errors of `value`, which was parsed from the slice `written` of `reply`.
pub(super) fn violations(
    schema: &Schema,
    value: &Value,
    reply: &str,
    written: &str,
) -> Vec<ShapeError> {
    let value = match offence(schema, value, written) {
        None => return Vec::new(),
        Some(Offence::Reading(value)) => value,
        Some(Offence::Digits(number)) => {
            let message = format!(
                "{} has too many digits to be checked; write at most {KEPT_DIGITS}",
                shorten(number, 60)
            );
            return vec![ShapeError::new(
                FailureKind::BadValue,
                message,
                reply,
                range_within(reply, number),
            )];
        }
    };
    let value = &*value;
    if !super::error_cost::can_list_errors(schema.document(), value) {
        let message =
            "the value does not meet the schema, and nests too many alternatives to say where";
        return vec![ShapeError::new(
            FailureKind::BadValue,
            message,
            reply,
            range_within(reply, written),
        )];
    }
    let whole = range_within(reply, written);
    let mut errors = Vec::new();
    let mut locator = Locator::new(written);
    for error in schema.validator().iter_errors(value).take(MOST_ERRORS) {
        for (kind, pointer, message) in describe(&error)
            .into_iter()
            .take(MOST_ERRORS - errors.len())
        {
            let span = match kind {
                FailureKind::MissingKey => locator
                    .locate(error.instance_path().as_str())
                    .map(|object| object.value.end - 1..object.value.end),
                FailureKind::ExtraKey => locator.locate(&pointer).and_then(|place| place.key),
                _ => locator.locate(&pointer).map(|place| place.value),
            };
            let span = span.map_or(whole.clone(), |span| {
                whole.start + span.start..whole.start + span.end
            });
            errors.push(ShapeError {
                pointer,
                rule: schema.rule_of(&error),
                ..ShapeError::new(kind, message, reply, span)
            });
        }
    }
    if errors.is_empty() {
        errors.push(ShapeError::new(
            FailureKind::BadValue,
            "the value does not meet the schema",
            reply,
            whole,
        ));
    }
    errors.sort_by_key(|error| error.span.start);
    errors
}

/// The kind, pointer and message of each error that the validator reports as one.
fn describe(error: &ValidationError<'_>) -> Vec<(FailureKind, String, String)> {
    let pointer = error.instance_path().as_str();
    let found = shorten(&error.instance().to_string(), 60).into_owned();
    let plain = || shorten(&error.masked_with(&found).to_string(), 400).into_owned();
    let one = |kind, message| vec![(kind, pointer.to_owned(), message)];
    match error.kind() {
        Kind::Required { property } => {
            let at = child_pointer(pointer, property.as_str().unwrap_or_default());
            vec![(
                FailureKind::MissingKey,
                at,
                format!("{property} is required"),
            )]
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            let extra = |key: &String| format!("the schema has no key {:?}", shorten(key, 60));
            unexpected
                .iter()
                .map(|key| {
                    (
                        FailureKind::ExtraKey,
                        child_pointer(pointer, key),
                        extra(key),
                    )
                })
                .collect()
        }
        Kind::Type { .. } if holds_json(error.instance()) => one(
            FailureKind::WrongType,
            format!(
                "{}; the JSON is inside a string, so write it without the quotes",
                plain()
            ),
        ),
        Kind::Type { .. } => one(FailureKind::WrongType, plain()),
        Kind::Format { format } if let Some(example) = super::formats::example(format) => one(
            FailureKind::BadValue,
            format!("{}; the form is {example}", plain()),
        ),
        Kind::Enum { options } => one(
            FailureKind::BadValue,
            format!(
                "{found} is not one of {}",
                shorten(&options.to_string(), 400)
            ),
        ),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let nearest = context
                .iter()
                .min_by_key(|branch| (is_of_another_type(branch, pointer), branch.len()));
            let hint = nearest.and_then(|branch| describe(branch.first()?).into_iter().next());
            let hint = hint.map(|(_, at, message)| {
                format!("; for the nearest, {at} {message}").replace("  ", " ")
            });
            one(
                FailureKind::BadValue,
                format!(
                    "{found} is none of the allowed forms{}",
                    hint.unwrap_or_default()
                ),
            )
        }
        _ => one(FailureKind::BadValue, plain()),
    }
}

fn is_of_another_type(branch: &[ValidationError<'_>], pointer: &str) -> bool {
    branch.iter().any(|error| {
        matches!(error.kind(), Kind::Type { .. }) && error.instance_path().as_str() == pointer
    })
}

fn holds_json(value: &Value) -> bool {
    let inner = value
        .as_str()
        .and_then(|text| serde_json::from_str::<Value>(text).ok());
    inner.is_some_and(|inner| inner.is_array() || inner.is_object())
}
