//! One file, parsed and checked on its own.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::Diagnostic;
use super::findings::{Findings, WithFindings};
use super::format::{self, ArtifactKind, KeyPath, key, tables};
use super::source::{Document, FileSnapshot, Node, Properties};
use crate::suggest::nearest;

pub struct Artifact {
    pub kind: ArtifactKind,
    pub file: Arc<FileSnapshot>,
    pub id: String,
    /// A topology's `metadata.version`. It is empty for other kinds.
    pub version: String,
    /// `None` if nothing in the file can be relied on.
    pub document: Option<Arc<Document>>,
    /// The pointers of the file's `output_schema` and `input_schema` keys.
    pub schema_pointers: Vec<String>,
    /// A hash of everything that decides which references in other files lead to this one.
    pub signature: u64,
    /// Whether the file has a key that rules out its being a JSON Schema.
    pub is_surely_artifact: bool,
}

pub type CheckedArtifact = Arc<WithFindings<Artifact>>;

pub fn looks_like_artifact(value: &Value) -> bool {
    let telltales = [
        key!(ARTIFACT.apiVersion),
        key!(TOPOLOGY.agents),
        key!(TOPOLOGY.root),
        key!(SKILL.implementation),
    ];
    telltales.iter().any(|key| key.is_in(value))
}

impl Artifact {
    /// `before` is what the last load made of the same file.
    pub fn read(
        kind: ArtifactKind,
        file: &Arc<FileSnapshot>,
        properties: &Properties,
        before: Option<&Self>,
    ) -> CheckedArtifact {
        WithFindings::gather(|findings| {
            let parsed = if kind.is_sample() {
                Document::read(file, findings)
            } else {
                properties.read(file, findings)
            };
            let is_surely_artifact = parsed
                .as_ref()
                .is_some_and(|document| looks_like_artifact(&document.value));
            let document = parsed
                .and_then(|document| checked(kind, document, findings))
                .map(Arc::new);
            let root = document.as_deref().map(Document::root);
            let (id, version) = identity(kind, file, root, before);
            if file.path.matches('/').count() > 2 {
                let message = format!("{} is more than one folder deep", file.path);
                let error = Diagnostic::in_file(&file.path, "workspace.deep-nesting", message);
                findings
                    .push(error.help("move it up; a schema can go in any folder named `schemas`"));
            }
            let mut artifact = Self {
                kind,
                file: file.clone(),
                id,
                version,
                schema_pointers: root
                    .map(|root| schema_pointers(kind, root))
                    .unwrap_or_default(),
                document,
                signature: 0,
                is_surely_artifact,
            };
            artifact.signature = artifact.sign(findings.has_errors());
            artifact
        })
    }

    fn sign(&self, has_errors: bool) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.file.path, &self.id, &self.version).hash(&mut hasher);
        // Any part of a provider, a broken skill or an unparsed file may affect other files.
        let is_text_relevant =
            self.kind == ArtifactKind::Provider || (has_errors && self.kind == ArtifactKind::Skill);
        match self.root() {
            Some(root) if !is_text_relevant => {
                root.text(key!(SKILL.category)).hash(&mut hasher);
                root.text(key!(SKILL.implementation.server))
                    .hash(&mut hasher);
            }
            _ => self.text().hash(&mut hasher),
        }
        hasher.finish()
    }

    pub fn root(&self) -> Option<Node<'_>> {
        self.document.as_deref().map(Document::root)
    }

    /// Where the id is written, or the top of the file if it states none.
    pub fn id_node(&self) -> Option<Node<'_>> {
        let root = self.root()?;
        Some(
            id_key(self.kind)
                .and_then(|key| root.get(key))
                .unwrap_or(root),
        )
    }

    fn text(&self) -> Option<&str> {
        let source = self.file.content.as_ref().ok()?;
        Some(&source.text)
    }

    /// Whether the file, which may not have parsed, has `name` anywhere in its text.
    pub fn mentions(&self, name: &str) -> bool {
        self.text().is_some_and(|text| text.contains(name))
    }

    /// As `mentions`, but not as a part of a longer name.
    pub fn has_name(&self, name: &str) -> bool {
        let is_in_name = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        let text = self.text().unwrap_or_default();
        text.match_indices(name).any(|(at, _)| {
            !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name)
        })
    }

    /// As `mentions`, but an unreadable or half-saved file could be about anything.
    pub fn may_mention(&self, name: &str) -> bool {
        self.mentions(name) || self.text().is_none_or(|text| text.trim().is_empty())
    }

    /// Whether the file is a mapping without a single key that its kind declares.
    pub fn is_foreign(&self) -> bool {
        let table = tables::of(self.kind);
        self.root()
            .is_some_and(|root| !root.members().any(|(key, _)| table.declares(&[key])))
    }

    /// Whether the file is of a kind that names schemas, but too broken to say which.
    pub fn has_unknown_schemas(&self) -> bool {
        self.document.is_none()
            && matches!(self.kind, ArtifactKind::Topology | ArtifactKind::Archetype)
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The key that names an artifact. Replies are named by their file alone.
fn id_key(kind: ArtifactKind) -> Option<KeyPath> {
    match kind {
        ArtifactKind::Topology => Some(key!(TOPOLOGY.metadata.name)),
        ArtifactKind::Replies => None,
        _ => Some(key!(ARTIFACT.metadata.id)),
    }
}

/// The id and version of a file. One that does not parse keeps those that it had `before`, or else
/// gets those that it seems to state.
fn identity(
    kind: ArtifactKind,
    file: &FileSnapshot,
    root: Option<Node<'_>>,
    before: Option<&Artifact>,
) -> (String, String) {
    if let (None, Some(before)) = (root, before) {
        return (before.id.clone(), before.version.clone());
    }
    let stated = |key: KeyPath| match root {
        Some(root) => root.text(key),
        None => salvaged(&file.content.as_ref().ok()?.text, key.name()),
    };
    let id = id_key(kind).and_then(stated).unwrap_or(stem(&file.path));
    let version = match kind {
        ArtifactKind::Topology => stated(key!(TOPOLOGY.metadata.version)).unwrap_or_default(),
        _ => "",
    };
    (id.to_owned(), version.to_owned())
}

/// A value in the `metadata` of a file that does not parse. Without it, another file or a built-in
/// provider of the same name would quietly take this one's place.
fn salvaged<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"metadata["']?[ \t]*:.*(?:\n(?:[ \t\r\#].*)?)*"#).expect("a fixed pattern")
    });
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([a-z_]+)["']?[ \t]*:[ \t]*["']?([\w.-]+)"#).expect("a fixed pattern")
    });
    let mut entries = ENTRY
        .captures_iter(BLOCK.find(text)?.as_str())
        .map(|entry| entry.extract().1);
    entries
        .find(|[name, _]| *name == key)
        .map(|[_, value]| value)
}

/// The root agent of a topology file.
pub fn root_agent(topology: Node<'_>) -> Option<Node<'_>> {
    topology
        .get(key!(TOPOLOGY.agents.root))
        .or_else(|| topology.get(key!(TOPOLOGY.root)))
        .filter(|root| root.value.is_object())
}

fn schema_pointers(kind: ArtifactKind, root: Node<'_>) -> Vec<String> {
    let mut values = Vec::new();
    match kind {
        ArtifactKind::Archetype => values.push(root.get(key!(ARCHETYPE.defaults.output_schema))),
        ArtifactKind::Topology => {
            values.push(root.get(key!(TOPOLOGY.input_schema)));
            let mut agents = Vec::from_iter(root_agent(root));
            while let Some(agent) = agents.pop() {
                values.push(agent.get(key!(AGENT.output_schema)));
                agents.extend(agent.items(key!(AGENT.children)));
            }
        }
        _ => {}
    }
    values.into_iter().flatten().map(Node::pointer).collect()
}

/// Checks the document's format. Returns `None` if it is not this kind of file at all.
fn checked(
    kind: ArtifactKind,
    mut document: Document,
    findings: &mut Findings,
) -> Option<Document> {
    // A workspace.yaml of comments has nothing to declare. A blank one is more likely half saved.
    if document.value.is_null()
        && kind == ArtifactKind::Workspace
        && !document.source.text.trim().is_empty()
    {
        document.value = Value::Object(Default::default());
    }
    let root = document.root();
    if let Some(error) = not_a_mapping(kind, root).or_else(|| wrong_kind(kind, root)) {
        findings.push(error);
        return None;
    }
    format::check(kind, &mut document, findings);
    Some(document)
}

fn not_a_mapping(kind: ArtifactKind, root: Node<'_>) -> Option<Diagnostic> {
    let (problem, help) = match root.value {
        Value::Object(_) => return None,
        Value::Null if kind == ArtifactKind::Workspace => ("is empty", "write `kind: Workspace`"),
        Value::Null => ("is empty", "fill it in, or delete it"),
        _ => (
            "must hold a mapping of keys",
            "write `key: value`, with a space after the colon",
        ),
    };
    let message = format!("{} {problem}", root.file());
    Some(root.error("workspace.malformed", message).help(help))
}

fn wrong_kind(kind: ArtifactKind, root: Node<'_>) -> Option<Diagnostic> {
    let (written, at) = root.named(key!(ARTIFACT.kind))?;
    let expected = kind.name();
    // The keys of a replies file are the ids of agents, and one of them may be called `kind`.
    if written == expected || kind == ArtifactKind::Replies {
        return None;
    }
    let is_misspelt = nearest(written, [expected]).is_some();
    let home = ArtifactKind::FOLDERS
        .iter()
        .find(|(_, other)| other.name() == written);
    let help = match home {
        Some((folder, _)) if !is_misspelt => {
            format!("move it to {folder}/, or write `kind: {expected}`")
        }
        _ => format!("write `kind: {expected}`"),
    };
    let message = format!("the kind here must be `{expected}`, not `{written}`");
    Some(at.error("workspace.kind-mismatch", message).help(help))
}
