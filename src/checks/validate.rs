//! `validate-gate` and `validate-workspace`: gatewatch's own validation as verdicts.

use std::path::PathBuf;

use serde::Deserialize;

use super::arguments::Arguments;
use super::error::{CheckError, brief};
use super::verdict::{Decision, ToolVerdict, listed};
use crate::gate::judge_shape;
use crate::text::counted;
use crate::workspace::{Loader, Severity, load_schema};

/// A longer stretch, such as a whole object that lacks a key, points at nothing in particular.
const MAX_ITEM_BYTES: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GateSettings {
    schema: String,
}

pub(super) fn gate(arguments: Arguments) -> Decision {
    let path = arguments.settings::<GateSettings>()?.schema;
    let content = arguments.content()?;
    let schema = load_schema(&working_folder()?, &path).map_err(CheckError::BrokenSchema)?;
    let errors = judge_shape(&schema, content).errors;
    if errors.is_empty() {
        return Ok(ToolVerdict::pass(format!("The content meets {path}.")));
    }
    let problems = listed(errors.iter().map(ToString::to_string), "\n");
    let quotes = errors
        .iter()
        .filter_map(|error| content.get(error.span.clone()));
    let items = quotes
        .filter(|quote| (1..=MAX_ITEM_BYTES).contains(&quote.len()))
        .map(str::to_owned);
    Ok(ToolVerdict::fail(
        format!("Give only JSON that meets {path}. Fix:\n{problems}"),
        items.collect(),
    ))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WorkspaceSettings {
    path: Option<String>,
}

pub(super) fn workspace(arguments: Arguments) -> Decision {
    let path = arguments
        .settings::<WorkspaceSettings>()?
        .path
        .unwrap_or_else(|| ".".to_owned());
    let home = working_folder()?;
    let root = match home.join(&path).canonicalize() {
        Ok(root) => root,
        Err(cause) => return Err(CheckError::CannotOpen { path, cause }),
    };
    if !root.starts_with(&home) {
        return Err(CheckError::OutsideWorkingFolder { path });
    }
    let mut errors = Loader::new(&root).load().diagnostics;
    errors.retain(|diagnostic| diagnostic.severity == Severity::Error);
    if errors.is_empty() {
        return Ok(ToolVerdict::pass("The workspace has no errors.".to_owned()));
    }
    let reasoning = format!(
        "Fix {} in the workspace:\n{}",
        counted(errors.len(), "error"),
        listed(errors.iter().map(brief), "\n")
    );
    let lines = errors
        .iter()
        .map(|error| error.source_line.trim())
        .filter(|line| !line.is_empty());
    Ok(ToolVerdict::fail(
        reasoning,
        lines.map(str::to_owned).collect(),
    ))
}

pub(super) fn working_folder() -> Result<PathBuf, CheckError> {
    std::fs::canonicalize(".").map_err(CheckError::NoWorkingFolder)
}
