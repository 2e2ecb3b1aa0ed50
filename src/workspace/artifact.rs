//! One file, parsed and checked on its own.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::Diagnostic;
use super::findings::{Findings, Found};
use super::format::{self, Kind};
use super::source::{Document, File, Node, Properties};
use crate::suggest::nearest;

pub struct Artifact {
    pub kind: Kind,
    pub file: Arc<File>,
    pub id: String,
    /// Of a topology.
    pub version: String,
    /// `None` if nothing in the file can be relied on.
    pub document: Option<Arc<Document>>,
    /// The pointers of its `output_schema` and `input_schema` keys.
    pub schemas: Vec<String>,
    /// Covers all that decides which references of other files lead here.
    pub signature: u64,
    pub is_surely_artifact: bool,
}

pub type Checked = Arc<Found<Artifact>>;

pub fn looks_like_artifact(value: &Value) -> bool {
    ["apiVersion", "agents", "root", "implementation"]
        .iter()
        .any(|key| value.get(key).is_some())
}

impl Artifact {
    /// A file that does not parse keeps the identity that it had `before`, else the one that it seems to state.
    pub fn read(
        kind: Kind,
        file: &Arc<File>,
        properties: &Properties,
        before: Option<&Self>,
    ) -> Checked {
        Found::by(|findings| {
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
            let before = before.filter(|_| root.is_none());
            let stated = |key: &str| match root {
                Some(root) => root.get("metadata")?.text(key),
                None => salvaged(&file.content.as_ref().ok()?.text, key),
            };
            let id = before
                .map(|before| &*before.id)
                .or_else(|| stated(id_key(kind)?));
            let version = before
                .map(|before| &*before.version)
                .or_else(|| stated("version"));
            let mut artifact = Self {
                kind,
                file: file.clone(),
                id: id.unwrap_or(stem(&file.path)).to_owned(),
                version: version
                    .filter(|_| kind == Kind::Topology)
                    .unwrap_or_default()
                    .to_owned(),
                schemas: root.map(|root| schema_keys(kind, root)).unwrap_or_default(),
                document,
                signature: 0,
                is_surely_artifact,
            };
            if file.path.matches('/').count() > 2 {
                let message = format!("{} is more than one folder deep", file.path);
                let error = Diagnostic::in_file(&file.path, "workspace.deep-nesting", message);
                findings
                    .push(error.help("move it up; a schema can go in any folder named `schemas`"));
            }
            artifact.signature = artifact.sign(findings.has_errors());
            artifact
        })
    }

    fn sign(&self, has_errors: bool) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.file.path, &self.id, &self.version).hash(&mut hasher);
        match self.root() {
            Some(root)
                if self.kind != Kind::Provider && !(has_errors && self.kind == Kind::Skill) =>
            {
                (root.text("category"), root.text("implementation/server")).hash(&mut hasher);
            }
            _ => self.text().hash(&mut hasher),
        }
        hasher.finish()
    }

    pub fn root(&self) -> Option<Node<'_>> {
        self.document.as_deref().map(Document::root)
    }

    /// Where its id is written, else its start.
    pub fn id_node(&self) -> Option<Node<'_>> {
        self.root().map(|root| {
            id_key(self.kind)
                .and_then(|key| root.get("metadata")?.get(key))
                .unwrap_or(root)
        })
    }

    pub fn text(&self) -> Option<&str> {
        self.file
            .content
            .as_ref()
            .ok()
            .map(|source| source.text.as_str())
    }

    /// Whether the file, which may not have parsed, could say anything about `name`.
    pub fn may_mention(&self, name: &str) -> bool {
        self.text()
            .is_none_or(|text| text.contains(name) || text.trim().is_empty())
    }
}

pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The key of `metadata` that names an artifact.
fn id_key(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Topology => Some("name"),
        Kind::Replies => None,
        _ => Some("id"),
    }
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
        .get("agents/root")
        .or_else(|| topology.get("root"))
        .filter(|root| root.value.is_object())
}

fn schema_keys(kind: Kind, root: Node<'_>) -> Vec<String> {
    let mut keys = Vec::new();
    match kind {
        Kind::Archetype => keys.extend(root.get("defaults/output_schema")),
        Kind::Topology => {
            keys.extend(root.get("input_schema"));
            let mut agents = Vec::from_iter(root_agent(root));
            while let Some(agent) = agents.pop() {
                keys.extend(agent.get("output_schema"));
                agents.extend(agent.items("children"));
            }
        }
        _ => {}
    }
    keys.into_iter().map(Node::pointer).collect()
}

fn checked(kind: Kind, mut document: Document, findings: &mut Findings) -> Option<Document> {
    // A file of comments says that there is nothing to declare. A blank one is more likely half saved.
    if document.value.is_null()
        && kind == Kind::Workspace
        && !document.source.text.trim().is_empty()
    {
        document.value = Value::Object(Default::default());
    }
    let root = document.root();
    let error = match root
        .named("kind")
        .filter(|(written, _)| *written != kind.name() && kind != Kind::Replies)
    {
        _ if root.value.is_null() => {
            let help = if kind == Kind::Workspace {
                "write `kind: Workspace`"
            } else {
                "fill it in, or delete it"
            };
            root.error("workspace.malformed", format!("{} is empty", root.file()))
                .help(help)
        }
        _ if !root.value.is_object() => root
            .error(
                "workspace.malformed",
                format!("{} must hold a mapping of keys", root.file()),
            )
            .help("write `key: value`, with a space after the colon"),
        Some((written, node)) => {
            let home = Kind::FOLDERS
                .iter()
                .find(|(_, other)| other.name() == written);
            let help = match home.filter(|_| nearest(written, [kind.name()]).is_none()) {
                Some((folder, _)) => {
                    format!("move it to {folder}/, or write `kind: {}`", kind.name())
                }
                None => format!("write `kind: {}`", kind.name()),
            };
            let message = format!("the kind here must be `{}`, not `{written}`", kind.name());
            node.error("workspace.kind-mismatch", message).help(help)
        }
        None => {
            format::check(kind, &mut document, findings);
            return Some(document);
        }
    };
    findings.push(error);
    None
}
