//! Fills the `${NAME}` references of a file from the properties and the environment.

use std::sync::Arc;

use serde_json::Value;

use super::parse::MOST_EXPANDED_BYTES;
use super::{Document, FileSnapshot, Marks, Node, Properties, SourceFile, Variable};
use crate::redact::secrets_in_value;
use crate::workspace::findings::Findings;
use crate::workspace::{Diagnostic, Topology, Workspace};

/// This many keys tell a program's settings from the text that a model is given.
const KEYS_KEPT: usize = 3;

pub const UNFILLED: &str = "workspace.unfilled";

impl Workspace {
    /// The warnings about each `${…}` that is left in a prompt or a schema of `topology`.
    pub fn unfilled_in(&self, topology: &Topology) -> Vec<String> {
        let is_used = |path: &str| topology.files.iter().any(|file| file.path == path);
        let warnings = self
            .diagnostics
            .iter()
            .filter(|found| found.code == UNFILLED && is_used(&found.location.file));
        warnings.map(Diagnostic::to_string).collect()
    }
}

impl Properties {
    /// Parses a file and fills its references.
    pub fn read(&self, file: &Arc<FileSnapshot>, findings: &mut Findings) -> Option<Document> {
        let document = Document::read(file, findings)?;
        Some(self.filled(document, findings))
    }

    /// Reads a whole file as one text, with `\n` for its line endings, and fills its references.
    pub fn read_text(&self, file: &Arc<FileSnapshot>, findings: &mut Findings) -> Option<Document> {
        findings.read(file);
        let source = findings.ok_or_report(file.source())?;
        let text = source.text.replace("\r\n", "\n").replace('\r', "\n");
        let document = Document::new(source.clone(), text.into(), Marks::default());
        Some(self.filled(document, findings))
    }

    fn filled(&self, mut document: Document, findings: &mut Findings) -> Document {
        let path = Arc::<str>::from(document.source.path.as_str());
        self.filled_with.lock().remove(&path);
        if !document.source.has_references() {
            return document;
        }
        let mut filler = ReferenceFiller {
            properties: self,
            secrets: Vec::new(),
            variables: Vec::new(),
            keys: Vec::new(),
            added_bytes: 0,
        };
        filler.fill(&mut document.value, &mut document.marks);
        if filler.is_past_limit() {
            let limit = MOST_EXPANDED_BYTES >> 20;
            let message = format!("references add more than the limit of {limit} MiB");
            findings.push(Diagnostic::in_file(
                &document.source.path,
                "workspace.malformed",
                message,
            ));
        }
        document.secrets = filler.secrets;
        for variable in &mut filler.variables {
            variable.file = Some(path.clone());
        }
        self.filled_with.lock().insert(path, filler.variables);
        document
    }
}

impl Node<'_> {
    /// A warning for each value at or below this node whose `${…}` is not set. `owner` is what the
    /// messages say needs it.
    pub fn unresolved_references(self, owner: &str) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for part in self.descendants() {
            if let Some(name) = &part.marks.unresolved {
                let message = format!("{owner} needs `{name}`, which is not set");
                let warning = part.warning("workspace.unresolved", message);
                warnings.push(warning.help("set it in the environment or in workspace.env.yaml"));
            }
        }
        warnings
    }

    /// The same warnings for a prompt or a schema, where the `${…}` could be meant as text.
    pub fn unfilled_references(self, owner: &str) -> Vec<Diagnostic> {
        let mut warnings = self.unresolved_references(owner);
        for warning in &mut warnings {
            warning.code = UNFILLED;
        }
        warnings
    }
}

impl SourceFile {
    /// Whether what the file says may depend on the properties.
    pub(in crate::workspace) fn has_references(&self) -> bool {
        self.text.contains("${")
    }
}

struct ReferenceFiller<'a> {
    properties: &'a Properties,
    /// The secrets that came from the environment.
    secrets: Vec<String>,
    variables: Vec<Variable>,
    /// The keys that lead to the value that is being filled.
    keys: Vec<String>,
    added_bytes: usize,
}

impl ReferenceFiller<'_> {
    fn is_past_limit(&self) -> bool {
        self.added_bytes > MOST_EXPANDED_BYTES
    }

    fn note(&mut self, variable: &Variable) {
        let keys = self.keys.iter().take(KEYS_KEPT);
        let variable = Variable {
            keys: keys.flat_map(|key| [key, "."]).collect(),
            ..variable.clone()
        };
        if !self.variables.contains(&variable) {
            self.variables.push(variable);
        }
    }

    fn fill(&mut self, value: &mut Value, marks: &mut Marks) {
        match value {
            Value::Array(items) => {
                for (item, marks) in items.iter_mut().zip(&mut marks.children) {
                    self.fill(item, marks);
                }
            }
            Value::Object(map) => {
                for ((key, member), marks) in map.iter_mut().zip(&mut marks.children) {
                    self.keys.push(key.clone());
                    self.fill(member, marks);
                    self.keys.pop();
                }
            }
            Value::String(text) if text.contains("${") && !self.is_past_limit() => {
                *value = self.filled(text, marks);
            }
            _ => {}
        }
    }

    fn filled(&mut self, text: &str, marks: &mut Marks) -> Value {
        let mut filled = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${")
            && let Some((reference, after)) = after.split_once('}')
            && !self.is_past_limit()
        {
            let is_whole = reference.len() + "${}".len() == text.len();
            marks.untyped |= is_whole;
            rest = after;
            // `$${NAME}` stands for the text `${NAME}`.
            if let Some(before) = before.strip_suffix('$') {
                filled.extend([before, "${", reference, "}"]);
                continue;
            }
            filled.push_str(before);
            let (name, default) = match reference.split_once(":-") {
                Some((name, default)) => (name, Some(default)),
                None => (reference, None),
            };
            if let Some(property) = self.properties.values.get(name) {
                self.added_bytes += property.text.len();
                for variable in &property.variables {
                    self.note(variable);
                }
                if marks.unresolved.is_none() {
                    marks.unresolved.clone_from(&property.unresolved);
                }
                if is_whole {
                    marks.filled = Some(property.text.as_str().into());
                    return property.value.clone();
                }
                filled.push_str(&property.text);
            } else if let Some(found) = std::env::var(name)
                .ok()
                .or_else(|| default.map(str::to_owned))
            {
                self.added_bytes += found.len();
                // A default is the file's own text, and must not pass for the user's.
                if std::env::var(name).is_ok() {
                    self.note(&Variable::of_environment(name, &found));
                }
                filled.push_str(&found);
                self.secrets.extend(secrets_in_value(name, &found));
            } else {
                marks.unresolved.get_or_insert_with(|| name.into());
                filled.extend(["${", reference, "}"]);
            }
        }
        Value::String(filled + rest)
    }
}
