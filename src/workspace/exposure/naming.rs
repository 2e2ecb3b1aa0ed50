//! Resolved text, with each variable's name back in place of its value.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use url::{Position, Url};

use crate::redact::{HIDDEN, holds_credential, looks_secret};
use crate::workspace::source::{Variable, VariableKind};

pub struct Naming<'a> {
    /// The longest values come first, so that one which holds another is named whole.
    variables: Vec<&'a Variable>,
}

impl<'a> Naming<'a> {
    pub fn new(variables: impl IntoIterator<Item = &'a Variable>) -> Self {
        let mut variables = Vec::from_iter(variables);
        variables.retain(|variable| !variable.value.is_empty());
        variables.sort_by_key(|variable| (Reverse(variable.value.len()), &variable.name));
        Self { variables }
    }

    /// `text` without what comes from the environment, so that a new key leaves it the same.
    pub fn lasting(&self, text: &str) -> String {
        self.named(text, |variable| variable.kind == VariableKind::Environment)
    }

    /// `text` without the values of variables, and without a token that is plainly a credential.
    /// The workspace writes its own properties, so no more than a token is ever left out for them.
    pub fn shown(&self, text: &str) -> String {
        static SETTING: LazyLock<Regex> = LazyLock::new(|| {
            let named = r"(?<name>[\w-]+)=[[:word:]-]+(?<end>&|$)";
            let password = r"(?<user>://[\w-]*:)[[:word:]-]+@";
            Regex::new(&format!("{named}|{password}")).expect("a fixed pattern")
        });
        let is_token = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let named = self.named(text, |variable| match variable.kind {
            VariableKind::Environment => true,
            VariableKind::SecretProperty => variable.value.chars().all(is_token),
            VariableKind::CredentialFile | VariableKind::LinkedProperty => false,
        });
        let hide = |found: &Captures<'_>| match found.name("name").map(|name| name.as_str()) {
            Some(name) if holds_credential(name) => format!("{name}={HIDDEN}{}", &found["end"]),
            Some(_) => found[0].to_owned(),
            None => format!("{}{HIDDEN}@", &found["user"]),
        };
        SETTING.replace_all(&named, hide).into_owned()
    }

    /// The first word of a command line. Only a secret of the user's own is left out of it.
    pub fn program_name(&self, word: &str) -> String {
        self.named(word, |variable| {
            variable.kind == VariableKind::Environment
                && looks_secret(&variable.name, &variable.value)
        })
    }

    /// The references to the variables that `text` holds.
    pub fn variables_in(&self, text: &str) -> BTreeSet<String> {
        let held = self
            .variables
            .iter()
            .filter(|variable| variable.is_in(text));
        held.map(|variable| variable.reference()).collect()
    }

    /// The variables that a URL carries to its host. One that begins the URL chooses that host,
    /// unless what follows it can still change the host, as `@elsewhere` does.
    pub fn carried_by(&self, url: &str) -> BTreeSet<String> {
        let chooses_host = |variable: &&&Variable| {
            let (Some((_, place)), Some(rest)) = (
                variable.value.split_once("://"),
                url.strip_prefix(&variable.value),
            ) else {
                return false;
            };
            variable.kind == VariableKind::Environment
                && (rest.is_empty() || rest.starts_with('/') || place.ends_with('/'))
        };
        let start = self.variables.iter().find(chooses_host);
        self.variables_in(&url[start.map_or(0, |variable| variable.value.len())..])
    }

    /// A URL as a client reads it, so that no user name or lookalike letter can pose as its host.
    pub fn address(&self, url: &str) -> String {
        let shown = self.shown(url);
        match Url::parse(&shown) {
            Ok(url) if url.host_str().is_some_and(|host| !host.contains('$')) => {
                let place = &url[Position::BeforeHost..Position::AfterPath];
                let place = place.replace("%7B", "{").replace("%7D", "}");
                format!("{}://{}", url.scheme(), place.trim_end_matches('/'))
            }
            _ => shown,
        }
    }

    fn named(&self, text: &str, counts: impl Fn(&Variable) -> bool) -> String {
        let mut held = self.variables.clone();
        held.retain(|variable| counts(variable) && variable.is_in(text));
        let mut named = String::new();
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            if let Some(variable) = held.iter().find(|held| rest.starts_with(&held.value)) {
                named += &variable.reference();
                rest = &rest[variable.value.len()..];
            } else {
                named.push(next);
                rest = &rest[next.len_utf8()..];
            }
        }
        named
    }
}
