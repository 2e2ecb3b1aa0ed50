//! What `gatewatch validate` says about a workspace, for people and as JSON Lines.

use serde_json::{Value, json};

use super::{Agent, Diagnostic, Severity, Topology, Workspace};
use crate::gate::{BindingMode, Trigger};
use crate::redact::Redactor;
use crate::text::{counted, visible};

pub struct Validation<'a> {
    workspace: &'a Workspace,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Validation<'a> {
    /// With `require_verified`, a root whose answer nothing checks is an error, and so is a
    /// required check that is not running.
    pub fn of(workspace: &'a Workspace, require_verified: bool) -> Self {
        let mut diagnostics = workspace.diagnostics.clone();
        if require_verified {
            let redactor = Redactor::new(&workspace.secrets);
            for topology in workspace.resolved_topologies() {
                if !is_verified(topology) {
                    diagnostics.push(unverified_error(topology).redacted(&redactor));
                }
                for (_, warning) in workspace.idle_checks(topology) {
                    if let Some(found) = diagnostics.iter_mut().find(|found| *found == warning) {
                        found.severity = Severity::Error;
                    }
                }
            }
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
        Self {
            workspace,
            diagnostics,
        }
    }

    fn count(&self, severity: Severity) -> usize {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == severity)
            .count()
    }

    pub fn is_ok(&self) -> bool {
        self.count(Severity::Error) == 0
    }

    pub fn rows(&self) -> impl Iterator<Item = Value> {
        let problems = self.diagnostics.iter().map(|diagnostic| {
            json!({
                "event": format!("validate.{}", diagnostic.severity.name()),
                "code": diagnostic.code,
                "message": diagnostic.full_message(),
                "artifact_path": diagnostic.location.file,
                "yaml_pointer": diagnostic.pointer,
                "line": diagnostic.location.line,
                "column": diagnostic.location.column,
                "suggestion": diagnostic.suggestion,
            })
        });
        problems.chain([json!({
            "event": "validate.summary",
            "status": if self.is_ok() { "ok" } else { "failed" },
            "errors": self.count(Severity::Error),
            "warnings": self.count(Severity::Warning),
        })])
    }

    /// The errors come last, where they stay on the screen.
    pub fn text(&self, colour: bool) -> String {
        let groups = self
            .diagnostics
            .chunk_by(|a, b| a.severity == b.severity)
            .rev()
            .flatten();
        let mut text: String = groups
            .map(|diagnostic| diagnostic.render(colour) + "\n\n")
            .collect();
        let Workspace {
            name, topologies, ..
        } = self.workspace;
        let blocked = topologies
            .iter()
            .filter(|entry| entry.resolved.is_err())
            .count();
        let not_runnable = self
            .workspace
            .resolved_topologies()
            .filter(|topology| {
                !topology.blockers.is_empty()
                    || topology.root.walk().into_iter().any(Agent::lacks_model)
            })
            .count();
        let name = Redactor::new(&self.workspace.secrets)
            .text(name)
            .into_owned();
        text += &format!(
            "{} {}: {}, {}; {} {}",
            if self.is_ok() { '✓' } else { '✗' },
            visible(&name),
            counted(self.count(Severity::Error), "error"),
            counted(self.count(Severity::Warning), "warning"),
            topologies.len(),
            if topologies.len() == 1 {
                "topology"
            } else {
                "topologies"
            },
        );
        for (count, state) in [(blocked, "blocked"), (not_runnable, "not runnable here")] {
            if count > 0 {
                text += &format!(", {count} {state}");
            }
        }
        text
    }
}

fn is_verified(topology: &Topology) -> bool {
    let root = &topology.root;
    let mut required = topology
        .bindings
        .iter()
        .filter(|binding| binding.mode == BindingMode::Required);
    root.output_schema.is_some()
        || required
            .any(|binding| binding.trigger == Trigger::PostOutput && binding.covers(&root.id))
}

fn unverified_error(topology: &Topology) -> Diagnostic {
    let location = topology.root.location.clone();
    let file = topology
        .files
        .iter()
        .find(|file| file.path == location.file);
    let line = file
        .and_then(|file| file.text.lines().nth(location.line - 1))
        .unwrap_or_default();
    let message = format!("nothing checks the answer of `{}`", topology.name);
    let error = Diagnostic::in_file("", "topology.unverified", message);
    Diagnostic {
        location,
        source_line: line.to_owned(),
        width: "id".len(),
        ..error
    }
    .help("give its root an `output_schema` or a required `post_output` binding")
}
