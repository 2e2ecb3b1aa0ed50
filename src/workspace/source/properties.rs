//! The properties of `workspace.env.yaml`, and which of them are secret.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::{Document, FileCache, FileSnapshot, Node, SourceFile, Variable, VariableKind};
use crate::redact::{
    HIDDEN, SHORTEST_DECLARED, is_too_short_to_hide, looks_secret, secrets_in_value,
};
use crate::suggest::did_you_mean;
use crate::workspace::findings::Findings;
use crate::workspace::{Diagnostic, Severity};

pub const MISSING_ENVIRONMENT: &str = "workspace.missing-environment";
const DEFAULT_FILE: &str = "workspace.env.yaml";
/// The one key that is not a property: it lists the properties that are secret.
const SECRETS_KEY: &str = "secrets";

pub(super) struct Property {
    pub value: Value,
    /// What the value reads as inside longer text.
    pub text: String,
    /// The name of the first `${NAME}` in the value that is not set.
    pub unresolved: Option<Box<str>>,
    /// The variables that the value is made from, and the property itself if secret or linked.
    pub variables: Vec<Variable>,
}

#[derive(Default)]
pub struct Properties {
    /// The properties by their dotted paths.
    pub(super) values: HashMap<String, Property>,
    pub secrets: Vec<String>,
    /// The file with its secrets blanked, however short or escaped they are.
    pub shown: Option<Arc<SourceFile>>,
    /// The variables that each file was last filled with.
    pub(super) filled_with: Mutex<BTreeMap<Arc<str>, Vec<Variable>>>,
}

impl Properties {
    pub fn load(files: &mut FileCache, findings: &mut Findings) -> Self {
        let mut properties = Self::default();
        if let Some(file) = chosen_file(files, findings)
            && let Some(document) = properties.read(&file, findings)
        {
            let real = files.root().join(&*file.path).canonicalize();
            let is_linked = !real.is_ok_and(|real| real.starts_with(files.root()));
            properties = Self::of(&document, &properties.variables(), is_linked, findings);
        }
        // In a file with a fault, there is no telling which lines are secret.
        for diagnostic in &mut findings.reported {
            diagnostic.source_line.clear();
        }
        properties
    }

    pub fn variables(&self) -> Vec<Variable> {
        self.filled_with
            .lock()
            .values()
            .flatten()
            .cloned()
            .collect()
    }

    fn of(
        document: &Document,
        environment: &[Variable],
        is_linked: bool,
        findings: &mut Findings,
    ) -> Self {
        let root = document.root();
        if !root.value.is_object() && !root.value.is_null() {
            findings.push(root.error("workspace.malformed", "the properties must be a mapping"));
        }
        let mut leaves = Vec::new();
        for (key, node) in root.members().filter(|(key, _)| *key != SECRETS_KEY) {
            flatten(key.to_owned(), node, &mut leaves);
        }
        let listed = listed_secrets(root, &leaves, findings);

        let mut secrets = document.secrets.clone();
        let mut hidden = Vec::new();
        let mut values = HashMap::new();
        for (path, node) in leaves {
            let is_declared = listed.iter().any(|listed| covers(listed, &path));
            let mut is_secret = false;
            for (name, scalar) in named_scalars(&path, node) {
                let text = text_of(scalar);
                secrets.extend(secrets_in_value(&name, &text));
                if is_declared || looks_secret(&name, &text) {
                    is_secret = true;
                    hidden.push(scalar.marks.value.start as usize..scalar.marks.value.end as usize);
                }
                // Hiding `true` would break every answer in JSON, and keep nothing secret.
                if is_declared && !scalar.value.is_boolean() {
                    findings
                        .reported
                        .extend(scalar.too_short_a_secret(&name, text.trim()));
                    secrets.push(text.trim().to_owned());
                }
            }
            let mut variables = environment.to_vec();
            variables.retain(|variable| {
                let mut texts = node.descendants().filter_map(Node::as_str);
                texts.any(|text| variable.is_in(text))
            });
            if is_secret && variables.is_empty() {
                variables.push(Variable::new(
                    VariableKind::SecretProperty,
                    &path,
                    &text_of(node),
                ));
            } else if is_linked {
                variables.push(Variable::new(
                    VariableKind::LinkedProperty,
                    &path,
                    &text_of(node),
                ));
            }
            let property = Property {
                value: node.value.clone(),
                text: text_of(node),
                variables,
                unresolved: node
                    .descendants()
                    .find_map(|part| part.marks.unresolved.clone()),
            };
            values.insert(path, property);
        }
        Self {
            values,
            secrets,
            shown: Some(Arc::new(blanked(&document.source, hidden))),
            filled_with: Mutex::default(),
        }
    }
}

/// The file that `SWARMKIT_ENV` selects, else the default one, if either exists.
fn chosen_file(files: &mut FileCache, findings: &mut Findings) -> Option<Arc<FileSnapshot>> {
    if let Ok(name) = std::env::var("SWARMKIT_ENV")
        && !name.is_empty()
    {
        let path = format!("workspace.env.{name}.yaml");
        let file = files.get(&path);
        findings.read(&file);
        if !file.is_missing() {
            return Some(file);
        }
        let message = format!("SWARMKIT_ENV names {path}, which does not exist");
        let warning = Diagnostic::in_file(&path, MISSING_ENVIRONMENT, message)
            .help(format!("{DEFAULT_FILE} is read in its place"))
            .lowered_to(Severity::Warning);
        findings.push(warning);
    }
    let file = files.get(DEFAULT_FILE);
    findings.read(&file);
    if file.is_missing() { None } else { Some(file) }
}

fn flatten<'a>(path: String, node: Node<'a>, leaves: &mut Vec<(String, Node<'a>)>) {
    if node.value.is_object() {
        for (key, member) in node.members() {
            flatten(format!("{path}.{key}"), member, leaves);
        }
    } else {
        leaves.push((path, node));
    }
}

/// The paths that the file lists as secret. Warns of those that cover no property.
fn listed_secrets<'a>(
    root: Node<'a>,
    leaves: &[(String, Node<'_>)],
    findings: &mut Findings,
) -> Vec<&'a str> {
    let Some(list) = root.child(SECRETS_KEY).and_then(Node::non_null) else {
        return Vec::new();
    };
    if !list.value.is_array() {
        let message = "`secrets` must be a list of property paths";
        let error = list.error("schema.type-mismatch", message);
        findings.push(error.help("write `secrets: [db.password]`"));
    }
    let paths = || leaves.iter().map(|(path, _)| path.as_str());
    for (listed, at) in list.texts() {
        if !paths().any(|path| covers(listed, path)) {
            let warning = at.warning(
                "workspace.unknown-secret",
                format!("no property is `{listed}`"),
            );
            findings.push(warning.help(did_you_mean(listed, paths(), "remove it")));
        }
    }
    list.texts().map(|(listed, _)| listed).collect()
}

/// Whether `path` is the listed path, or lies below it.
fn covers(listed: &str, path: &str) -> bool {
    path.strip_prefix(listed.trim())
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The scalars in a property that have a value, each with the keys that lead to it.
fn named_scalars<'a>(path: &str, property: Node<'a>) -> Vec<(String, Node<'a>)> {
    let mut scalars = Vec::new();
    let mut unseen = vec![(path.to_owned(), property)];
    while let Some((name, node)) = unseen.pop() {
        match node.value {
            Value::Object(_) => {
                unseen.extend(
                    node.members()
                        .map(|(key, part)| (format!("{name}.{key}"), part)),
                );
            }
            Value::Array(_) => unseen.extend(node.elements().map(|part| (name.clone(), part))),
            _ if node.marks.unresolved.is_none() => scalars.push((name, node)),
            _ => {}
        }
    }
    scalars
}

impl Node<'_> {
    /// The error for the secret `name`, which is declared here, if its `value` cannot be hidden.
    pub fn too_short_a_secret(self, name: &str, value: &str) -> Option<Diagnostic> {
        if value.is_empty() || !is_too_short_to_hide(value) {
            return None;
        }
        let message = format!(
            "the secret `{name}` cannot be hidden: it has under {SHORTEST_DECLARED} characters"
        );
        let error = self.error("workspace.short-secret", message);
        Some(error.help("give it a longer value, or do not declare it a secret"))
    }
}

fn blanked(source: &SourceFile, mut hidden: Vec<std::ops::Range<usize>>) -> SourceFile {
    // Replacing from the end keeps the earlier offsets true.
    hidden.sort_by_key(|range| std::cmp::Reverse(range.start));
    hidden.dedup();
    let mut text = source.text.clone();
    for range in hidden {
        if !range.is_empty() {
            text.replace_range(range, HIDDEN);
        }
    }
    SourceFile {
        path: source.path.clone(),
        text,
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
