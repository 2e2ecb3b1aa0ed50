//! Why a check could not decide.

use std::io;

use thiserror::Error;
use tokio::task::JoinError;

use super::verdict::listed;
use crate::text::shorten;
use crate::tools::ToolError;
use crate::workspace::{DataError, Diagnostic};

/// This is sent as a tool error and never as a verdict, so that no answer is blamed for it.
#[derive(Debug, Error)]
pub(super) enum CheckError {
    #[error("there is nothing to judge: give `content`")]
    NoContent,
    #[error("wrong arguments: {0}")]
    WrongArguments(serde_path_to_error::Error<serde_json::Error>),
    #[error(transparent)]
    Panicked(#[from] JoinError),

    #[error("`claim_key` and `evidence_key` are the same, so every claim would support itself")]
    ClaimIsItsEvidence,

    #[error("there is nothing to trace the values to: give `sources`")]
    NoSources,
    #[error("`kinds` is empty, so nothing would be checked")]
    NoKinds,

    #[error("`{field}` cannot be read from the result: {cause}")]
    ResultIsNotJson {
        field: String,
        cause: serde_json::Error,
    },
    #[error("the result has no `{field}`")]
    NoSuchField { field: String },
    #[error("{name} is an object: name the value in it with `field`")]
    ValueIsObject { name: String },
    #[error(
        "{name} is {}, which none of `pass`, `fail` and `needs_revision` lists",
        shorten(json, 80)
    )]
    UnlistedValue { name: String, json: String },

    #[error("say which `program` to run: {}", configured.join(", "))]
    ProgramNotChosen { configured: Vec<String> },
    #[error(
        "the program is not configured: add `--program '{}=COMMAND'` to this server's command",
        name.as_deref().unwrap_or("NAME")
    )]
    ProgramNotConfigured { name: Option<String> },
    #[error(transparent)]
    Program(#[from] ToolError),
    #[error("`{name}` could not run (exit code {code}): {output}")]
    ProgramNotRun {
        name: String,
        code: i32,
        output: String,
    },

    #[error("{}", listed(.0.iter().map(brief), "; "))]
    BrokenSchema(Vec<Diagnostic>),
    #[error("cannot open `{path}`: {cause}")]
    CannotOpen { path: String, cause: io::Error },
    #[error("`{path}` is outside the server's working folder")]
    OutsideWorkingFolder { path: String },
    #[error("cannot open the server's working folder: {0}")]
    NoWorkingFolder(io::Error),
    #[error(transparent)]
    Data(#[from] DataError),
}

/// A diagnostic on one line.
pub(super) fn brief(error: &Diagnostic) -> String {
    match &error.suggestion {
        Some(suggestion) => format!("{}: {} ({suggestion})", error.location, error.message),
        None => format!("{}: {}", error.location, error.message),
    }
}
