//! Credentials: where each one's value comes from, and `{credential.name}` references.

use std::collections::HashMap;
use std::sync::Arc;

use crate::redact::{credentials_in_url, holds_credential};
use crate::suggest::did_you_mean;
use crate::workspace::findings::Findings;
use crate::workspace::source::{Files, Node};

/// Why there is no value, and what to do about it.
pub type Lack = (String, String);

#[derive(Default)]
pub struct Credentials {
    declared: HashMap<String, Result<String, Lack>>,
    pub secrets: Vec<String>,
    /// Files that hold a credential, and so are never shown or stored.
    pub private_files: Vec<Arc<str>>,
}

/// The values in an `env` or `headers` block whose names say that they are secret, and those in its URLs.
pub fn written_secrets(block: Option<Node<'_>>) -> impl Iterator<Item = String> {
    let entries = move || {
        block
            .into_iter()
            .flat_map(Node::members)
            .filter_map(|(name, value)| Some((name, value.as_str()?)))
    };
    let lines = entries()
        .filter(|(name, _)| holds_credential(name))
        .flat_map(|(_, value)| value.lines());
    // Also word by word: a token may be shown without its `Bearer`, and each of several cookies is a secret.
    let pieces = lines.flat_map(|line| {
        line.split(';')
            .filter_map(|part| part.split_whitespace().last())
            .chain([line.trim()])
            .map(str::to_owned)
    });
    let in_urls = entries().flat_map(|(_, value)| credentials_in_url(value));
    pieces
        .chain(in_urls)
        .filter(|secret| !secret.contains("${") && !secret.contains("{credential."))
}

impl Credentials {
    pub fn declared_in(workspace: Node<'_>, files: &mut Files, findings: &mut Findings) -> Self {
        let mut credentials = Self::default();
        for (name, entry) in workspace.entries("credentials") {
            let lacks = |key: &str| {
                Err((
                    format!("it has no `config.{key}`"),
                    format!("add `{key}` to its `config`"),
                ))
            };
            let value = match entry.text("source").unwrap_or_default() {
                _ if entry.text("identity") == Some("per-user") => Err((
                    "gatewatch has no per-user credentials".into(),
                    "use `identity: global`".into(),
                )),
                "env" => entry
                    .text("config/env")
                    .map_or_else(|| lacks("env"), |name| credentials.variable(name)),
                "file" => match entry.text("config/path") {
                    Some(path) => credentials.file(path, files, findings),
                    None => lacks("path"),
                },
                other => {
                    let lack = (
                        format!("gatewatch cannot read the source `{other}`"),
                        "use `env` or `file`".to_owned(),
                    );
                    let message =
                        format!("the credential `{name}` is not available here: {}", lack.0);
                    findings.push(
                        entry
                            .nearest("/source")
                            .warning("credential.unavailable", message)
                            .help(&lack.1),
                    );
                    Err(lack)
                }
            };
            credentials.declared.insert(name.to_owned(), value);
        }
        credentials
    }

    fn variable(&mut self, name: &str) -> Result<String, Lack> {
        let value = std::env::var(name).ok().filter(|value| !value.is_empty());
        self.secrets.extend(value.clone());
        value.ok_or_else(|| {
            (
                format!("`{name}` is not set"),
                format!("set `{name}` in the environment"),
            )
        })
    }

    fn file(
        &mut self,
        path: &str,
        files: &mut Files,
        findings: &mut Findings,
    ) -> Result<String, Lack> {
        let in_home = path
            .strip_prefix("~/")
            .zip(std::env::home_dir())
            .map(|(rest, home)| home.join(rest));
        let file =
            files.get(&in_home.map_or(path.into(), |path| path.to_string_lossy().into_owned()));
        findings.read(&file);
        self.private_files.push(file.path.clone());
        let help = || "a relative path starts at the workspace's root".to_owned();
        let value = file
            .source()
            .map_err(|error| (error.message, help()))?
            .text
            .trim();
        self.secrets.push(value.to_owned());
        if value.is_empty() {
            Err((format!("{path} is empty"), help()))
        } else {
            Ok(value.to_owned())
        }
    }

    pub fn get(&self, name: &str) -> Result<String, Lack> {
        self.declared.get(name).cloned().unwrap_or_else(|| {
            let help = did_you_mean(
                name,
                self.declared.keys().map(String::as_str),
                "add it to `credentials`",
            );
            Err(("it is not declared".into(), help))
        })
    }

    /// `reference` is a credential's name, `credentials:name`, `env:NAME` or `file:path`.
    pub fn resolve(
        &mut self,
        reference: &str,
        files: &mut Files,
        findings: &mut Findings,
    ) -> Result<String, Lack> {
        match reference.split_once(':') {
            Some(("env", name)) => self.variable(name),
            Some(("file", path)) => self.file(path, files, findings),
            Some(("credentials", name)) => self.get(name),
            _ => self.get(reference),
        }
    }
}
