//! Loads JSON Schemas from artifacts and files, without leaving the workspace.
//!
//! `graph` follows a schema's `$ref`s through the files. `lint` looks for slips, `vacuous` for
//! mappings that check nothing, and `loops` for `$ref`s that never end. `bundle` joins the files
//! into the one document that is compiled and shown to models, with what other tools write put into
//! JSON Schema by `dialects` and `patterns`. `origins` leads from each rule in that document back
//! to its line. `cache` keeps the compiled schemas between loads.

mod bundle;
mod cache;
mod dialects;
mod fields;
mod graph;
mod keywords;
mod lint;
mod loops;
mod origins;
mod patterns;
mod vacuous;

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

pub use self::cache::SchemaCache;
use self::graph::RefGraph;
use self::origins::Origins;
use super::artifact::looks_like_artifact;
use super::findings::Findings;
use super::source::{Document, FileCache, FileSnapshot, Properties};
use super::{Diagnostic, Severity, paths};
use crate::gate::Schema;
use crate::redact::Redactor;

pub const CODE: &str = "agent.output-schema";

#[derive(Clone, Default)]
pub struct CompiledSchema {
    /// `None` if a fault kept the schema from compiling.
    pub schema: Option<Arc<Schema>>,
    /// The secrets that `${…}` put into the schema's files.
    pub secrets: Vec<String>,
}

pub struct SchemaLoader<'a> {
    pub files: &'a mut FileCache,
    pub properties: &'a Properties,
}

/// Loads one schema file by its path from the workspace's root, as an `output_schema` would be.
pub fn load_schema(root: &Path, path: &str) -> Result<Arc<Schema>, Vec<Diagnostic>> {
    let mut files = FileCache::default();
    let mut findings = Findings::default();
    files.refresh(root.canonicalize().unwrap_or_else(|_| root.to_owned()));
    let properties = Properties::load(&mut files, &mut findings);
    let file = paths::confined(&mut files, "", path, &mut findings).map_err(|fault| {
        vec![Diagnostic::in_file(path, CODE, fault.to_string()).help(fault.help())]
    })?;
    let mut loader = SchemaLoader {
        files: &mut files,
        properties: &properties,
    };
    let compiled = loader.compile_file(&file, &mut findings);
    if let Some(schema) = compiled.schema
        && !findings.has_errors()
    {
        return Ok(schema);
    }
    let redactor = Redactor::new(&[properties.secrets, compiled.secrets].concat());
    let errors = findings.errors().cloned();
    Err(errors.map(|error| error.redacted(&redactor)).collect())
}

impl SchemaLoader<'_> {
    /// The schema and the secrets of a skill's `inputs` or `outputs`. These are shown to models and
    /// judge nothing, so they are not compiled.
    pub fn describe(
        &mut self,
        document: &Arc<Document>,
        pointer: &str,
        findings: &mut Findings,
    ) -> (Value, Vec<String>) {
        let node = document.root().nearest(pointer);
        if let Some(schema) = fields::as_schema(node) {
            return (schema, Vec::new());
        }
        let pointer = &dialects::unwrapped(node, pointer);
        let graph = RefGraph::of(document, pointer, self, findings);
        let idle = vacuous::faults(&graph).into_iter();
        findings
            .reported
            .extend(idle.map(|fault| fault.lowered_to(Severity::Warning)));
        let schema = bundle_if_sound(&graph, findings).map_or(Value::Null, |(schema, _)| schema);
        (schema, graph.secrets())
    }

    fn compile_file(
        &mut self,
        file: &Arc<FileSnapshot>,
        findings: &mut Findings,
    ) -> CompiledSchema {
        let Some(document) = self.properties.read(file, findings).map(Arc::new) else {
            return CompiledSchema::default();
        };
        let (message, help) = match &document.value {
            Value::Object(_) if !looks_like_artifact(&document.value) => {
                return self.compile(&document, "", findings);
            }
            Value::Object(_) => (
                "this is a SwarmKit artifact, not a schema",
                "point at a JSON Schema file",
            ),
            _ => (
                "a schema file must hold an object",
                "start from {\"type\": \"object\"}",
            ),
        };
        findings.push(document.root().error(CODE, message).help(help));
        CompiledSchema {
            schema: None,
            secrets: document.secrets.clone(),
        }
    }

    fn compile(
        &mut self,
        document: &Arc<Document>,
        pointer: &str,
        findings: &mut Findings,
    ) -> CompiledSchema {
        let pointer = &dialects::unwrapped(document.root().nearest(pointer), pointer);
        let graph = RefGraph::of(document, pointer, self, findings);
        // A misspelt keyword leaves a mapping with none, and one slip should be one error.
        if !findings.has_errors() {
            findings.reported.extend(vacuous::faults(&graph));
        }
        for part in &graph.parts {
            findings
                .reported
                .extend(part.top().unfilled_references("this schema"));
        }
        let secrets = graph.secrets();
        let top = document.root().nearest(pointer);
        let mut first_fault = None;
        if let Some((bundled, origins)) = bundle_if_sound(&graph, findings) {
            let origins = Arc::new(origins);
            match Schema::with_source(bundled, top.location(), origins.clone()) {
                Ok(schema) => {
                    let schema = Some(Arc::new(schema));
                    return CompiledSchema { schema, secrets };
                }
                Err(fault) => {
                    let node = origins.node(&fault.pointer).unwrap_or(top);
                    let message = format!("invalid JSON Schema: {}", fault.message);
                    let error = node.error(CODE, message);
                    first_fault = Some(if fault.is_in_pattern {
                        error.help("write it as a JavaScript regular expression")
                    } else {
                        error
                    });
                }
            }
        }
        // The compiler stops at its first fault, whereas the meta-schema lists them all.
        let faults: Vec<_> = graph.parts.iter().flat_map(lint::invalidities).collect();
        if !faults.is_empty() {
            findings.reported.extend(faults);
        } else if let Some(fault) = first_fault {
            findings.push(fault);
        }
        CompiledSchema {
            schema: None,
            secrets,
        }
    }
}

/// Joins the graph into one document, unless its references are at fault.
fn bundle_if_sound(graph: &RefGraph, findings: &mut Findings) -> Option<(Value, Origins)> {
    if let Some(address) = &graph.dynamic_ref
        && graph.parts.len() > 1
    {
        let message = "dynamic references work only in a schema that is one file";
        let error = graph.node(address).error(CODE, message);
        findings.push(error.help("use `$ref`, or move the other files into `$defs`"));
        return None;
    }
    if let Some(error) = loops::endless_refs(graph) {
        findings.push(error);
        return None;
    }
    if graph.is_partial {
        return None;
    }
    Some(bundle::bundle(graph))
}
