//! `workspace.env.yaml`, and the `${NAME}` references that it and the environment fill.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::parse::MOST_EXPANDED_BYTES;
use super::{Document, File, Files, Marks, Node, SourceFile, Unreadable};
use crate::redact::{HIDDEN, credentials_in_url, looks_secret};
use crate::suggest::did_you_mean;
use crate::workspace::findings::Findings;
use crate::workspace::{Diagnostic, Severity};

pub const MISSING_ENVIRONMENT: &str = "workspace.missing-environment";
const DEFAULT_FILE: &str = "workspace.env.yaml";

struct Property {
    value: Value,
    /// What it reads as inside longer text.
    text: String,
    unresolved: Option<Box<str>>,
}

#[derive(Default)]
pub struct Properties {
    values: HashMap<String, Property>,
    pub secrets: Vec<String>,
    /// The file with its secrets blanked, however short or escaped they are.
    pub shown: Option<Arc<SourceFile>>,
}

impl Properties {
    pub fn load(files: &mut Files, findings: &mut Findings) -> Self {
        let chosen = std::env::var("SWARMKIT_ENV")
            .ok()
            .filter(|name| !name.is_empty());
        let chosen = chosen.map(|name| format!("workspace.env.{name}.yaml"));
        let paths = chosen.iter().map(String::as_str).chain([DEFAULT_FILE]);
        let mut candidates = paths
            .map(|path| files.get(path))
            .inspect(|file| findings.read(file));
        let file = candidates.find(|file| file.content != Err(Unreadable::Missing));
        if let Some(chosen) = chosen
            .as_ref()
            .filter(|chosen| file.as_ref().is_none_or(|file| *file.path != **chosen))
        {
            let warning = Diagnostic::in_file(
                chosen,
                MISSING_ENVIRONMENT,
                format!("SWARMKIT_ENV names {chosen}, which does not exist"),
            );
            findings.push(
                warning
                    .help(format!("{DEFAULT_FILE} is read in its place"))
                    .lowered_to(Severity::Warning),
            );
        }
        let document = file.and_then(|file| Self::default().read(&file, findings));
        let properties = document
            .map(|document| Self::of(&document, findings))
            .unwrap_or_default();
        // In a file with a fault, there is no telling which lines are secret.
        findings
            .reported
            .iter_mut()
            .for_each(|diagnostic| diagnostic.source_line.clear());
        properties
    }

    fn of(document: &Document, findings: &mut Findings) -> Self {
        let root = document.root();
        if !root.value.is_object() && !root.value.is_null() {
            findings.push(root.error("workspace.malformed", "the properties must be a mapping"));
        }
        if let Some(list) = root.get("secrets").filter(|list| !list.value.is_array()) {
            let error = list.error(
                "schema.type-mismatch",
                "`secrets` must be a list of property paths",
            );
            findings.push(error.help("write `secrets: [db.password]`"));
        }
        let mut leaves = Vec::new();
        for (key, node) in root.members().filter(|(key, _)| *key != "secrets") {
            flatten(key.to_owned(), node, &mut leaves);
        }
        let covers = |listed: &str, path: &str| {
            path.strip_prefix(listed.trim())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        for (listed, node) in root.names("secrets") {
            if !leaves.iter().any(|(path, _)| covers(listed, path)) {
                let help =
                    did_you_mean(listed, leaves.iter().map(|(path, _)| &**path), "remove it");
                findings.push(
                    node.warning(
                        "workspace.unknown-secret",
                        format!("no property is `{listed}`"),
                    )
                    .help(help),
                );
            }
        }
        let mut properties = Self {
            secrets: document.secrets.clone(),
            ..Self::default()
        };
        let mut hidden = Vec::new();
        for (path, node) in leaves {
            let is_secret = looks_secret(&path)
                || root
                    .names("secrets")
                    .any(|(listed, _)| covers(listed, &path));
            let in_lists = node
                .descendants()
                .flat_map(Node::members)
                .filter(|(key, _)| looks_secret(key));
            let secret = is_secret
                .then_some(node)
                .into_iter()
                .chain(in_lists.map(|(_, value)| value));
            let scalars = secret
                .flat_map(Node::descendants)
                .filter(|part| part.marks.children.is_empty());
            for scalar in scalars.filter(|scalar| scalar.marks.unresolved.is_none()) {
                properties.secrets.push(text_of(scalar).trim().to_owned());
                hidden.push(scalar.marks.value.start as usize..scalar.marks.value.end as usize);
            }
            properties.secrets.extend(
                node.descendants()
                    .filter_map(Node::as_str)
                    .flat_map(credentials_in_url),
            );
            let unresolved = node
                .descendants()
                .find_map(|part| part.marks.unresolved.clone());
            properties.values.insert(
                path,
                Property {
                    value: node.value.clone(),
                    text: text_of(node),
                    unresolved,
                },
            );
        }
        hidden.sort_by_key(|range| std::cmp::Reverse(range.start));
        hidden.dedup();
        let mut text = document.source.text.clone();
        hidden
            .into_iter()
            .filter(|range| !range.is_empty())
            .for_each(|range| text.replace_range(range, HIDDEN));
        properties.shown = Some(Arc::new(SourceFile {
            path: document.source.path.clone(),
            text,
        }));
        properties
    }

    /// Parses a file and fills its references.
    pub fn read(&self, file: &Arc<File>, findings: &mut Findings) -> Option<Document> {
        let mut document = Document::read(file, findings)?;
        if document.source.text.contains("${") {
            let mut filler = Filler {
                properties: self,
                secrets: Vec::new(),
                added: 0,
            };
            filler.fill(&mut document.value, &mut document.marks);
            if filler.added > MOST_EXPANDED_BYTES {
                let message = format!(
                    "references add more than the limit of {} MiB",
                    MOST_EXPANDED_BYTES >> 20
                );
                findings.push(Diagnostic::in_file(
                    &file.path,
                    "workspace.malformed",
                    message,
                ));
            }
            document.secrets = filler.secrets;
        }
        Some(document)
    }
}

impl Document {
    /// Parses a file and leaves its references as they are.
    pub fn read(file: &Arc<File>, findings: &mut Findings) -> Option<Self> {
        findings.read(file);
        let parsed = file
            .source()
            .and_then(|source| Self::parse(source, &mut findings.reported));
        parsed.map_err(|error| findings.push(*error)).ok()
    }
}

fn flatten<'a>(path: String, node: Node<'a>, leaves: &mut Vec<(String, Node<'a>)>) {
    if node.value.is_object() {
        node.members()
            .for_each(|(key, member)| flatten(format!("{path}.{key}"), member, leaves));
    } else {
        leaves.push((path, node));
    }
}

fn text_of(node: Node<'_>) -> String {
    match node.value {
        Value::String(text) => text.clone(),
        Value::Number(_) => node.spelling().to_owned(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

struct Filler<'a> {
    properties: &'a Properties,
    secrets: Vec<String>,
    added: usize,
}

impl Filler<'_> {
    fn fill(&mut self, value: &mut Value, marks: &mut Marks) {
        match value {
            Value::Array(items) => items
                .iter_mut()
                .zip(&mut marks.children)
                .for_each(|(v, m)| self.fill(v, m)),
            Value::Object(map) => map
                .values_mut()
                .zip(&mut marks.children)
                .for_each(|(v, m)| self.fill(v, m)),
            Value::String(text) if text.contains("${") && self.added <= MOST_EXPANDED_BYTES => {
                *value = self.filled(text, marks);
            }
            _ => {}
        }
    }

    fn filled(&mut self, text: &str, marks: &mut Marks) -> Value {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("${")
            && let Some((reference, after)) = after.split_once('}')
            && self.added <= MOST_EXPANDED_BYTES
        {
            let is_whole = reference.len() + 3 == text.len();
            marks.untyped |= is_whole;
            rest = after;
            if let Some(before) = before.strip_suffix('$') {
                filled.extend([before, "${", reference, "}"]);
                continue;
            }
            filled.push_str(before);
            let (name, default) = reference
                .split_once(":-")
                .map_or((reference, None), |(a, b)| (a, Some(b)));
            if let Some(property) = self.properties.values.get(name) {
                self.added += property.text.len();
                marks.unresolved = marks
                    .unresolved
                    .take()
                    .or_else(|| property.unresolved.clone());
                if is_whole {
                    marks.filled = Some(property.text.as_str().into());
                    return property.value.clone();
                }
                filled.push_str(&property.text);
            } else if let Some(found) = std::env::var(name)
                .ok()
                .or_else(|| default.map(str::to_owned))
            {
                self.added += found.len();
                filled.push_str(&found);
                self.secrets.extend(credentials_in_url(&found));
                self.secrets.extend(looks_secret(name).then_some(found));
            } else {
                marks.unresolved.get_or_insert_with(|| name.into());
                filled.extend(["${", reference, "}"]);
            }
        }
        Value::String(filled + rest)
    }
}
