//! The values that a workspace takes in by name, so that it can be described without them.

use std::sync::Arc;

#[derive(Clone, PartialEq, Eq)]
pub struct Variable {
    pub kind: VariableKind,
    pub name: String,
    pub value: String,
    /// The file whose `${…}` asks for it. A credential has none.
    pub file: Option<Arc<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VariableKind {
    /// An environment variable.
    Environment,
    /// The content of a credential's file, whose path is the name.
    CredentialFile,
    /// A secret that `workspace.env.yaml` itself holds.
    SecretProperty,
}

impl std::fmt::Debug for Variable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.reference())
    }
}

impl Variable {
    pub fn of_environment(name: &str, value: &str) -> Self {
        Self {
            kind: VariableKind::Environment,
            name: name.to_owned(),
            value: value.to_owned(),
            file: None,
        }
    }

    /// What stands for the value wherever it is shown.
    pub fn reference(&self) -> String {
        match self.kind {
            VariableKind::CredentialFile => format!("${{file:{}}}", self.name),
            _ => format!("${{{}}}", self.name),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        !self.value.is_empty() && text.contains(&self.value)
    }
}
