//! A compiled JSON Schema that knows where it was written.

use std::fmt;
use std::sync::Arc;

use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value;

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
        let options = jsonschema::options()
            .offline()
            .should_validate_formats(false);
        let validator = options
            .with_pattern_options(patterns)
            .build(&document)
            .map_err(|error| SchemaFault {
                pointer: error.instance_path().to_string(),
                message: error.to_string(),
            })?;
        Ok(Self {
            validator,
            hash: fingerprint(document.to_string()),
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

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema")
            .field("location", &self.location)
            .field("hash", &self.hash)
            .finish_non_exhaustive()
    }
}
