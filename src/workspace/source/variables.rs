//! The values that a workspace takes in by name, so that it can be described without them.

use std::sync::Arc;

#[derive(Clone, PartialEq, Eq)]
pub struct Variable {
    pub kind: VariableKind,
    pub name: String,
    pub value: String,
    /// The file whose `${…}` asks for it. A credential has none.
    pub file: Option<Arc<str>>,
    /// The first keys that lead to that `${…}`, each with a dot after it.
    pub keys: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VariableKind {
    /// An environment variable.
    Environment,
    /// The content of a credential's file, whose path is the name.
    CredentialFile,
    /// A secret that `workspace.env.yaml` itself holds.
    SecretProperty,
    /// Any other property, where `workspace.env.yaml` is a link out of the workspace.
    LinkedProperty,
}

impl std::fmt::Debug for Variable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.reference())
    }
}

impl Variable {
    pub fn new(kind: VariableKind, name: &str, value: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            value: value.to_owned(),
            file: None,
            keys: String::new(),
        }
    }

    pub fn of_environment(name: &str, value: &str) -> Self {
        Self::new(VariableKind::Environment, name, value)
    }

    /// What stands for the value wherever it is shown.
    pub fn reference(&self) -> String {
        match self.kind {
            VariableKind::CredentialFile => format!("${{file:{}}}", self.name),
            VariableKind::Environment => format!("${{{}}}", self.name),
            VariableKind::SecretProperty | VariableKind::LinkedProperty => {
                format!("${{property:{}}}", self.name)
            }
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        !self.value.is_empty() && text.contains(&self.value)
    }
}
