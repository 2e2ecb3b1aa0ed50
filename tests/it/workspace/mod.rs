//! Loading, validating and watching workspaces.
//!
//! Each test writes a few files into a scratch workspace and loads it. This file holds the
//! artifacts and assertions that they share, and `staged` the clock for the tests of the watcher.

mod bindings;
mod checkouts;
mod diagnostics;
mod dialects;
mod environment;
mod files;
mod reloads;
mod resolution;
mod samples;
mod saves;
mod schemas;
mod settings;
mod staged;
mod validate;

use std::sync::Arc;

use gatewatch::workspace::{Diagnostic, Loader, Topology, Workspace};

use crate::support::lab::Lab;

const ROOT: &str = "root:\n  id: lead\n";
const TEAM: &str = "root:\n  id: lead\n  children:\n    - id: scout\n    - id: scribe\n";
const JUDGE: &str = "\
category: decision
outputs:
  type: object
  properties:
    verdict: {enum: [pass, fail, needs-revision]}
    confidence: {type: number}
    reasoning: {type: string}
implementation: {type: llm_prompt, prompt: Judge it.}
";
const HELPER: &str = "category: capability\nimplementation: {type: llm_prompt, prompt: Help.}\n";

fn lab_with(files: &[(&str, &str)]) -> Lab {
    let lab = Lab::new();
    for (path, content) in files {
        lab.write(path, content);
    }
    lab
}

fn load(lab: &Lab) -> Workspace {
    Loader::new(&lab.root).load()
}

fn load_files(files: &[(&str, &str)]) -> Workspace {
    load(&lab_with(files))
}

/// `governance.decision_skills` with these flow mappings.
fn bind(bindings: &[&str]) -> String {
    let entries: String = bindings
        .iter()
        .map(|binding| format!("    - {{{binding}}}\n"))
        .collect();
    format!("governance:\n  decision_skills:\n{entries}")
}

#[track_caller]
fn topology(workspace: &Workspace, name: &str) -> Arc<Topology> {
    workspace.topology(name).unwrap().resolved.clone().unwrap()
}

fn is_blocked(workspace: &Workspace, name: &str) -> bool {
    workspace
        .topology(name)
        .unwrap()
        .resolved
        .as_ref()
        .is_err_and(|errors| !errors.is_empty())
}

fn errors(workspace: &Workspace) -> Vec<&Diagnostic> {
    workspace.errors_under("").collect()
}

/// The only error, as "file:line:column code: message | suggestion".
#[track_caller]
fn only_error(workspace: &Workspace) -> String {
    let [error] = errors(workspace)[..] else {
        panic!("not one error: {:#?}", errors(workspace))
    };
    let Diagnostic {
        location,
        code,
        suggestion,
        ..
    } = error;
    let message = error.full_message();
    format!(
        "{location}:{} {code}: {message} | {}",
        location.column,
        suggestion.as_deref().unwrap_or_default()
    )
}

#[track_caller]
fn assert_only_error(workspace: &Workspace, parts: &[&str]) {
    let error = only_error(workspace);
    assert!(
        parts.iter().all(|part| error.contains(part)),
        "{parts:?} not all in: {error}"
    );
}

fn messages<'a>(workspace: &'a Workspace, code: &str) -> Vec<&'a str> {
    workspace
        .diagnostics
        .iter()
        .filter(|found| found.code == code)
        .map(|found| &*found.message)
        .collect()
}
