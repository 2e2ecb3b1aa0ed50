//! A compiled JSON Schema that knows where it was written.

use std::fmt;
use std::sync::Arc;

use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value;

use super::formats::{asserting_formats, is_about_pattern};
use crate::location::{Excerpt, Location};
use crate::text::fingerprint;

const BACKTRACK_LIMIT: usize = 1_000_000;

/// The files behind a schema. The workspace supplies it, which keeps I/O out of this module.
pub trait SchemaSource: Send + Sync {
    /// The source line of a keyword, by its absolute `uri` if it has one, else by its `pointer`.
    fn excerpt(&self, uri: Option<&str>, pointer: &str) -> Option<Excerpt>;
}

/// Why a schema does not compile.
#[derive(Debug)]
pub struct SchemaFault {
    pub pointer: String,
    pub message: String,
    pub is_in_pattern: bool,
}

pub struct Schema {
    validator: Validator,
    document: Arc<Value>,
    hash: String,
    location: Location,
    source: Option<Arc<dyn SchemaSource>>,
}

impl Schema {
    /// Compiles a schema that refers to no file.
    pub fn standalone(document: Value) -> Result<Self, SchemaFault> {
        // A match that reaches the backtrack limit counts neither way: the validator fails the
        // value unless it is valid under both outcomes. Only look-around makes a pattern backtrack.
        let patterns = PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT);
        let validator = asserting_formats()
            .offline()
            .with_pattern_options(patterns)
            .build(&document)
            .map_err(|error| SchemaFault {
                pointer: error.instance_path().to_string(),
                message: error.to_string(),
                is_in_pattern: is_about_pattern(&error),
            })?;
        Ok(Self {
            validator,
            hash: hash_of(&document),
            document: Arc::new(document),
            location: Location::default(),
            source: None,
        })
    }

    /// Compiles a self-contained schema that was put together from `source`.
    pub fn with_source(
        document: Value,
        location: Location,
        source: Arc<dyn SchemaSource>,
    ) -> Result<Self, SchemaFault> {
        Ok(Self {
            location,
            source: Some(source),
            ..Self::standalone(document)?
        })
    }

    /// The schema as one self-contained document, which is what a model is shown.
    pub fn document(&self) -> &Arc<Value> {
        &self.document
    }

    /// A hash of the document's JSON text, so it also covers the files that the schema refers to.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// Its `schema_version`, if it states one.
    pub fn version(&self) -> Option<String> {
        let stated = self
            .document
            .get("schema_version")
            .or_else(|| self.document.pointer("/properties/schema_version/const"))?;
        Some(
            stated
                .as_str()
                .map_or_else(|| stated.to_string(), str::to_owned),
        )
    }

    /// Where the schema's text starts: in its own file, or inline in an artifact.
    pub fn location(&self) -> &Location {
        &self.location
    }

    pub(super) fn validator(&self) -> &Validator {
        &self.validator
    }

    /// The line of the schema that raised `error`.
    pub(super) fn rule_of(&self, error: &ValidationError<'_>) -> Option<Excerpt> {
        let uri = error.absolute_keyword_location().map(|uri| uri.as_str());
        self.source
            .as_ref()?
            .excerpt(uri, error.schema_path().as_str())
    }
}

/// Outputs that are stored under a schema's hash count as judged by it. The first release asserted
/// no `format`, so a schema with one must not have the hash that it had then.
fn hash_of(document: &Value) -> String {
    let mut text = document.to_string();
    if text.contains(r#""format":""#) {
        text.push_str("\nformats are asserted");
    }
    fingerprint(text)
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema")
            .field("location", &self.location)
            .field("hash", &self.hash)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_schema_with_a_format_has_another_hash_than_in_the_first_release() {
        for (document, is_same) in [
            (json!({"items": {"format": "date"}}), false),
            (json!({"properties": {"format": {"type": "string"}}}), true),
        ] {
            assert_eq!(
                hash_of(&document) == fingerprint(document.to_string()),
                is_same
            );
        }
    }
}
