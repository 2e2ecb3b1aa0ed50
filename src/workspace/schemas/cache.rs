//! Keeps each compiled schema until one of its files changes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::{CODE, CompiledSchema, SchemaLoader};
use crate::workspace::artifact::Artifact;
use crate::workspace::findings::{Findings, ResultsByFile, WithFindings, drop_stale};
use crate::workspace::paths;
use crate::workspace::source::{Document, Node};

#[derive(Default)]
pub struct SchemaCache {
    /// The schema of each `output_schema` and `input_schema` key, by its file and pointer.
    by_key: HashMap<(Arc<str>, String), Arc<WithFindings<CompiledSchema>>>,
    /// The schema files that those keys name. Each is compiled once, however many keys name it.
    by_file: ResultsByFile<CompiledSchema>,
}

impl SchemaCache {
    pub fn drop_stale(&mut self) {
        self.by_key
            .retain(|_, compiled| !compiled.findings.is_stale());
        drop_stale(&mut self.by_file);
    }

    pub fn compile_keys_of(&mut self, artifact: &Artifact, loader: &mut SchemaLoader<'_>) {
        let Some(document) = &artifact.document else {
            return;
        };
        for pointer in &artifact.schema_pointers {
            let key = (artifact.file.path.clone(), pointer.clone());
            if self.by_key.contains_key(&key) {
                continue;
            }
            let compiled = WithFindings::gather(|findings| {
                findings.read(&artifact.file);
                self.compile_key(document, pointer, loader, findings)
            });
            self.by_key.insert(key, compiled);
        }
    }

    /// Compiles the schema that a key gives, inline or by its path.
    fn compile_key(
        &mut self,
        document: &Arc<Document>,
        pointer: &str,
        loader: &mut SchemaLoader<'_>,
        findings: &mut Findings,
    ) -> CompiledSchema {
        let node = document.root().nearest(pointer);
        let written = match node.value {
            Value::String(written) => written,
            Value::Object(_) => return loader.compile(document, pointer, findings),
            _ => {
                let message = "a schema must be a mapping, or the path of a file that holds one";
                findings.push(
                    node.error(CODE, message)
                        .help("for no schema, write `null`"),
                );
                return CompiledSchema::default();
            }
        };
        let Some(file) = paths::locate(loader.files, written, node, CODE, findings) else {
            return CompiledSchema::default();
        };
        let shared = self.by_file.entry(file.path.clone()).or_insert_with(|| {
            WithFindings::gather(|findings| loader.compile_file(&file, findings))
        });
        findings.read_all_of(&shared.findings);
        findings
            .reported
            .extend_from_slice(&shared.findings.reported);
        shared.value.clone()
    }

    /// The schema of a key in an artifact that `compile_keys_of` has seen.
    pub fn of_key(&self, key: Node<'_>) -> &WithFindings<CompiledSchema> {
        self.by_key
            .get(&(key.file().into(), key.pointer()))
            .expect("every schema key is compiled")
    }

    /// Returns the paths of the files that keys name, directly or by `$ref`, and forgets the rest.
    pub fn keep_named_files(&mut self) -> HashSet<Arc<str>> {
        let mut named = HashSet::new();
        for ((user, _), compiled) in &self.by_key {
            let paths = compiled.findings.files().map(|file| &file.path);
            named.extend(paths.filter(|path| *path != user).cloned());
        }
        self.by_file.retain(|path, _| named.contains(path));
        named
    }

    pub fn secrets(&self) -> impl Iterator<Item = &String> {
        self.by_key
            .values()
            .flat_map(|compiled| &compiled.value.secrets)
    }
}
