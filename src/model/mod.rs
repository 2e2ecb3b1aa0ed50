//! Model backends: one trait, one file per wire format, one shared transport.

mod backend;
mod conversation;

use std::sync::Arc;

pub use backend::{Backend, ModelError, Progress, Sent};
pub use conversation::{Finish, Message, ModelChoice, Reply, Request, ToolCall, ToolSpec, Usage};

/// The provider id that plays `replies/<topology>.yaml`.
pub const SCRIPTED: &str = "scripted";

/// The `spec` block of a `providers/*.yaml` file.
#[derive(Debug, Clone, serde::Deserialize)]
pub struct ProviderSpec {}

/// A fault in a declared provider.
#[derive(Debug)]
pub struct ProviderFault {
    pub provider: String,
    /// Into its `spec` block.
    pub pointer: String,
    pub message: String,
}

/// The built-in providers and those that a workspace declares.
#[derive(Debug, Default)]
pub struct Providers {}

impl Providers {
    pub fn new(_declared: Vec<(String, ProviderSpec)>) -> (Self, Vec<ProviderFault>) {
        (Self {}, Vec::new())
    }

    /// Every provider id, `scripted` included, those of the workspace first.
    pub fn ids(&self) -> Vec<&str> {
        vec![SCRIPTED]
    }

    /// The values of the providers' key variables that are set, for the redactor.
    pub fn keys(&self) -> Vec<String> {
        Vec::new()
    }

    /// The host and port that a provider's calls go to.
    pub fn host(&self, _id: &str) -> Option<String> {
        None
    }
}

/// The contents of a `replies/<topology>.yaml` file.
#[derive(Debug, Default, serde::Deserialize)]
pub struct Script {}

impl Script {
    /// The agents and skills that have replies.
    pub fn speakers(&self) -> Vec<&str> {
        Vec::new()
    }
}

/// How fast scripted replies stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Readable,
    Instant,
}

/// What outlives a run: open connections, and what each model was found to refuse.
#[derive(Default)]
pub struct Connections {}

impl Connections {
    /// A backend that sends each request to the provider that it names.
    pub fn backend(
        &self,
        _providers: Arc<Providers>,
        _script: Option<Arc<Script>>,
        _pace: Pace,
    ) -> Arc<dyn Backend> {
        unimplemented!()
    }
}
