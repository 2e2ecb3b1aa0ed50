//! Loads JSON Schemas from artifacts and files, without leaving the workspace.

mod bundle;
mod fields;
mod graph;
mod keywords;
mod lint;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use self::bundle::Origins;
use self::graph::Graph;
use super::Diagnostic;
use super::artifact::looks_like_artifact;
use super::findings::{Findings, Found};
use super::source::{Document, File, Files, Node, Properties, Unreadable};
use crate::gate::Schema;
use crate::redact::Redactor;
use crate::suggest::did_you_mean;

pub const CODE: &str = "agent.output-schema";
/// Joins a schema's fault to the artifact that uses the schema.
pub const USED_BY: &str = " (used by ";

#[derive(Default)]
pub struct Compiled {
    pub schema: Option<Arc<Schema>>,
    pub secrets: Vec<String>,
}

/// Compiled schemas by file and pointer.
pub type SchemaMemo = HashMap<(Arc<str>, String), Arc<Found<Compiled>>>;

pub struct Reader<'a> {
    pub files: &'a mut Files,
    pub properties: &'a Properties,
}

/// Loads one schema file by its path from the workspace's root, as an `output_schema` would be.
pub fn load_schema(root: &Path, path: &str) -> Result<Arc<Schema>, Vec<Diagnostic>> {
    let (mut files, mut findings) = (Files::default(), Findings::default());
    files.refresh(root.canonicalize().unwrap_or_else(|_| root.to_owned()));
    let properties = Properties::load(&mut files, &mut findings);
    let mut reader = Reader {
        files: &mut files,
        properties: &properties,
    };
    let compiled = match reader.confined("", path, &mut findings) {
        Ok(file) => reader.compile_file(&file, &mut findings),
        Err((message, help)) => {
            return Err(vec![Diagnostic::in_file(path, CODE, message).help(help)]);
        }
    };
    compiled
        .schema
        .filter(|_| !findings.has_errors())
        .ok_or_else(|| {
            let redactor = Redactor::new(&[properties.secrets, compiled.secrets].concat());
            findings
                .errors()
                .map(|error| error.clone().redacted(&redactor))
                .collect()
        })
}

impl Reader<'_> {
    /// The schema that an `output_schema` or `input_schema` key gives, inline or by its path.
    pub fn declared(
        &mut self,
        document: &Arc<Document>,
        pointer: &str,
        memo: &mut SchemaMemo,
        file: &Arc<File>,
    ) -> Arc<Found<Compiled>> {
        let node = document.root().nearest(pointer);
        Found::by(|findings| {
            findings.read(file);
            let written = match node.value {
                Value::String(written) => written,
                Value::Object(_) => return self.compile(document, pointer, findings),
                _ => {
                    let error = node.error(
                        CODE,
                        "a schema must be a mapping, or the path of a file that holds one",
                    );
                    findings.push(error.help("for no schema, write `null`"));
                    return Compiled::default();
                }
            };
            let Some(target) = self.locate(written, node, findings) else {
                return Compiled::default();
            };
            let shared = memo.entry((target.path.clone(), String::new()));
            let shared = shared
                .or_insert_with(|| Found::by(|findings| self.compile_file(&target, findings)));
            findings.read_all_of(&shared.findings);
            findings
                .reported
                .extend(shared.findings.reported.iter().cloned());
            Compiled {
                schema: shared.value.schema.clone(),
                secrets: shared.value.secrets.clone(),
            }
        })
    }

    /// A skill's `inputs` or `outputs`. They are shown to models, and judge nothing, so they are not compiled.
    pub fn described(
        &mut self,
        document: &Arc<Document>,
        pointer: &str,
        findings: &mut Findings,
    ) -> (Value, Vec<String>) {
        let node = document.root().nearest(pointer);
        if let Some(schema) = fields::as_schema(node) {
            return (schema, Vec::new());
        }
        let graph = Graph::of(document, pointer, self, findings);
        (
            joined(&graph, findings).map_or(Value::Null, |(schema, _)| schema),
            secrets(&graph),
        )
    }

    fn compile_file(&mut self, file: &Arc<File>, findings: &mut Findings) -> Compiled {
        let Some(document) = self.properties.read(file, findings).map(Arc::new) else {
            return Compiled::default();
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
        Compiled {
            schema: None,
            secrets: document.secrets.clone(),
        }
    }

    fn compile(
        &mut self,
        document: &Arc<Document>,
        pointer: &str,
        findings: &mut Findings,
    ) -> Compiled {
        let graph = Graph::of(document, pointer, self, findings);
        let top = document.root().nearest(pointer);
        let built = joined(&graph, findings).map(|(bundled, origins)| {
            let origins = Arc::new(origins);
            Schema::with_source(bundled, top.location(), origins.clone()).map_err(|fault| {
                let node = origins.node(&fault.pointer).unwrap_or(top);
                Box::new(node.error(CODE, format!("invalid JSON Schema: {}", fault.message)))
            })
        });
        let schema = match built {
            Some(Ok(schema)) => Some(Arc::new(schema)),
            // The compiler stops at its first fault; the meta-schema lists them all.
            failed => {
                let faults: Vec<_> = graph.parts.iter().flat_map(lint::invalidities).collect();
                let first = failed.and_then(Result::err).filter(|_| faults.is_empty());
                findings
                    .reported
                    .extend(faults.into_iter().chain(first.map(|fault| *fault)));
                None
            }
        };
        Compiled {
            schema,
            secrets: secrets(&graph),
        }
    }

    /// The file that `written`, the text of `at`, names.
    fn locate(
        &mut self,
        written: &str,
        at: Node<'_>,
        findings: &mut Findings,
    ) -> Option<Arc<File>> {
        let found = self.confined(at.file(), written, findings);
        found
            .map_err(|(message, help)| findings.push(at.error(CODE, message).help(help)))
            .ok()
    }

    fn confined(
        &mut self,
        from: &str,
        written: &str,
        findings: &mut Findings,
    ) -> Result<Arc<File>, (String, String)> {
        let refused = |reason: &str| {
            Err((
                format!("`{written}` {reason}"),
                "copy the schema into the workspace".into(),
            ))
        };
        if written.contains("://") || written.starts_with("urn:") {
            return refused("is a URL, and schemas are never fetched");
        }
        let Some(path) = self.files.relative(from, written) else {
            return refused("is outside the workspace");
        };
        let file = self.files.get(&path);
        findings.read(&file);
        if file.content == Err(Unreadable::Missing) {
            return Err((
                format!("the schema file {path} does not exist"),
                self.meant(from, written, &path),
            ));
        }
        if self.files.is_inside(&file) {
            Ok(file)
        } else {
            refused("is a link to a file outside the workspace")
        }
    }

    fn meant(&self, from: &str, written: &str, path: &str) -> String {
        let rule = format!("paths start from the declaring file, here {from}");
        let root = self.files.root();
        if written.contains('\\') {
            return "write `/` between the parts of a path".into();
        }
        if root.join(written).is_file() && !from.is_empty() {
            return format!(
                "{rule}: write `{}{written}`",
                "../".repeat(from.matches('/').count())
            );
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let siblings = std::fs::read_dir(root.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        let siblings: Vec<_> = siblings
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        let near = crate::suggest::nearest(
            name,
            siblings
                .iter()
                .map(String::as_str)
                .filter(|other| *other != name),
        );
        did_you_mean(
            name,
            near.filter(|near| !from.ends_with(near)),
            if from.is_empty() {
                "check the path"
            } else {
                &rule
            },
        )
    }
}

fn joined(graph: &Graph, findings: &mut Findings) -> Option<(Value, Origins)> {
    let across_files = graph
        .dynamic
        .as_ref()
        .filter(|_| graph.parts.len() > 1)
        .map(|spot| {
            let error = graph.node(spot).error(
                CODE,
                "dynamic references work only in a schema that is one file",
            );
            error.help("use `$ref`, or move the other files into `$defs`")
        });
    match across_files.or_else(|| lint::endless_refs(graph)) {
        Some(error) => findings.push(error),
        None if !graph.is_partial => return Some(bundle::bundle(graph)),
        None => {}
    }
    None
}

fn secrets(graph: &Graph) -> Vec<String> {
    graph
        .parts
        .iter()
        .flat_map(|part| part.document.secrets.iter().cloned())
        .collect()
}
