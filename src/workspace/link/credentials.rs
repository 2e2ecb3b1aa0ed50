//! Credentials: where each one's value comes from, and `{credential.name}` references.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::redact::{secrets_in_credential, secrets_in_setting};
use crate::suggest::did_you_mean;
use crate::workspace::Diagnostic;
use crate::workspace::findings::Findings;
use crate::workspace::format::{KeyPath, key};
use crate::workspace::source::{FileCache, Node, Unreadable, Variable, VariableKind};

/// How a reference to a credential starts, as in `{credential.name}`.
pub const REFERENCE_START: &str = "{credential.";
const CODE: &str = "credential.unavailable";

/// Why a credential has no value.
#[derive(Debug, Clone, thiserror::Error)]
pub enum MissingCredential {
    #[error("it is not declared")]
    Undeclared { name: String, declared: Vec<String> },
    #[error("it has no `config.{key}`")]
    NoConfig { key: &'static str },
    #[error("gatewatch has no per-user credentials")]
    PerUser,
    #[error("gatewatch cannot read the source `{name}`")]
    UnknownSource { name: String },
    #[error("`{variable}` is not set")]
    Unset { variable: String },
    #[error("{path} {reason}")]
    UnreadableFile { path: Arc<str>, reason: Unreadable },
    #[error("{path} is empty")]
    EmptyFile { path: String },
}

impl MissingCredential {
    fn help(&self) -> String {
        match self {
            Self::Undeclared { name, declared } => {
                let declared = declared.iter().map(String::as_str);
                did_you_mean(name, declared, "add it to `credentials`")
            }
            Self::NoConfig { key } => format!("add `{key}` to its `config`"),
            Self::PerUser => "use `identity: global`".into(),
            Self::UnknownSource { .. } => "use `env` or `file`".into(),
            Self::Unset { variable } => format!("set `{variable}` in the environment"),
            Self::UnreadableFile { .. } | Self::EmptyFile { .. } => {
                "a relative path starts at the workspace's root".into()
            }
        }
    }

    /// The warning that `owner`, which names the credential at `at`, cannot have it.
    pub fn needed_by(&self, owner: &str, name: &str, at: Node<'_>) -> Diagnostic {
        let message = format!("{owner} needs the credential `{name}`, but {self}");
        at.warning(CODE, message).help(self.help())
    }
}

#[derive(Default)]
pub struct Credentials {
    declared: IndexMap<String, Result<String, MissingCredential>>,
    pub secrets: Vec<String>,
    pub variables: Vec<Variable>,
    /// The files that hold a credential, and so are never shown or stored.
    pub private_files: Vec<Arc<str>>,
}

/// The secrets in an `env` or `headers` block: values whose names say so, and passwords in URLs.
pub fn written_secrets(block: Option<Node<'_>>) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, node) in block.into_iter().flat_map(Node::members) {
        let Some(value) = node.as_str() else {
            continue;
        };
        secrets.extend(secrets_in_setting(name, value));
    }
    secrets.retain(|secret| !secret.contains("${") && !secret.contains(REFERENCE_START));
    secrets
}

impl Credentials {
    pub fn declared_in(
        workspace: Node<'_>,
        files: &mut FileCache,
        findings: &mut Findings,
    ) -> Self {
        let mut credentials = Self::default();
        for (name, entry) in workspace.entries(key!(WORKSPACE.credentials)) {
            let value = credentials.read_entry(entry, files, findings);
            if let Err(missing @ MissingCredential::UnknownSource { .. }) = &value {
                let message = format!("the credential `{name}` is not available here: {missing}");
                let warning = entry.at(key!(CREDENTIAL.source)).warning(CODE, message);
                findings.push(warning.help(missing.help()));
            }
            if let Ok(value) = &value {
                findings
                    .reported
                    .extend(entry.key().too_short_a_secret(name, value));
            }
            credentials.declared.insert(name.to_owned(), value);
        }
        credentials
    }

    fn read_entry(
        &mut self,
        entry: Node<'_>,
        files: &mut FileCache,
        findings: &mut Findings,
    ) -> Result<String, MissingCredential> {
        if entry.text(key!(CREDENTIAL.identity)) == Some("per-user") {
            return Err(MissingCredential::PerUser);
        }
        let config = |key: KeyPath| {
            entry
                .text(key)
                .ok_or(MissingCredential::NoConfig { key: key.name() })
        };
        match entry.text(key!(CREDENTIAL.source)).unwrap_or_default() {
            "env" => self.variable(config(key!(CREDENTIAL.config.env))?),
            "file" => self.file(config(key!(CREDENTIAL.config.path))?, files, findings),
            other => Err(MissingCredential::UnknownSource { name: other.into() }),
        }
    }

    fn variable(&mut self, name: &str) -> Result<String, MissingCredential> {
        match std::env::var(name) {
            Ok(value) if !value.is_empty() => {
                self.secrets.push(value.clone());
                self.secrets.extend(secrets_in_credential(&value));
                self.variables.push(Variable::of_environment(name, &value));
                Ok(value)
            }
            _ => Err(MissingCredential::Unset {
                variable: name.into(),
            }),
        }
    }

    fn file(
        &mut self,
        path: &str,
        files: &mut FileCache,
        findings: &mut Findings,
    ) -> Result<String, MissingCredential> {
        let file = match (path.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => files.get(&home.join(rest).to_string_lossy()),
            _ => files.get(path),
        };
        findings.read(&file);
        self.private_files.push(file.path.clone());
        let value = match &file.content {
            Ok(source) => source.text.trim(),
            Err(reason) => {
                return Err(MissingCredential::UnreadableFile {
                    path: file.path.clone(),
                    reason: reason.clone(),
                });
            }
        };
        self.secrets.push(value.to_owned());
        if value.is_empty() {
            return Err(MissingCredential::EmptyFile { path: path.into() });
        }
        self.secrets.extend(secrets_in_credential(value));
        self.variables
            .push(Variable::new(VariableKind::CredentialFile, path, value));
        Ok(value.to_owned())
    }

    pub fn get(&self, name: &str) -> Result<String, MissingCredential> {
        match self.declared.get(name) {
            Some(value) => value.clone(),
            None => Err(MissingCredential::Undeclared {
                name: name.into(),
                declared: self.declared.keys().cloned().collect(),
            }),
        }
    }

    /// `reference` is a credential's name, `credentials:name`, `env:NAME` or `file:path`.
    pub fn resolve(
        &mut self,
        reference: &str,
        files: &mut FileCache,
        findings: &mut Findings,
    ) -> Result<String, MissingCredential> {
        match reference.split_once(':') {
            Some(("env", name)) => self.variable(name),
            Some(("file", path)) => self.file(path, files, findings),
            Some(("credentials", name)) => self.get(name),
            _ => self.get(reference),
        }
    }
}
