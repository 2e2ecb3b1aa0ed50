//! Why a model gave no reply.

use thiserror::Error;

use super::SCRIPTED;
use super::http::TryError;
use super::providers::{DeclarationError, EndpointError, suggestion};

/// A call that gave no reply, worded so that a person can act on it.
#[derive(Debug, Clone, Error)]
pub enum ModelError {
    #[error("no provider is named: set `model.provider`")]
    NoProvider,
    #[error("unknown provider `{provider}`; {}", suggestion(provider, known))]
    UnknownProvider {
        provider: String,
        known: Vec<String>,
    },
    #[error("provider `{provider}` cannot be used: {cause}")]
    BrokenProvider {
        provider: String,
        cause: DeclarationError,
    },
    #[error("provider `{provider}` {cause}")]
    NotReady {
        provider: String,
        cause: EndpointError,
    },
    /// A try failed in a way that another would too.
    #[error("{provider}/{model}: {cause}")]
    Failed {
        provider: String,
        model: String,
        cause: Box<TryError>,
    },
    /// Every try failed, and `cause` is that of the last.
    #[error("{provider}/{model}: {cause} (tried {tries} times)")]
    OutOfTries {
        provider: String,
        model: String,
        cause: Box<TryError>,
        tries: u32,
    },
    #[error("provider `{SCRIPTED}` needs this topology's replies, in replies/<topology>.yaml")]
    NoScript,
    #[error("the script has no replies for `{speaker}`")]
    SpeakerNotInScript { speaker: String },
    #[error("no `when` of `{speaker}` is in the last message, and it has no reply without `when`")]
    NoReplyCued { speaker: String },
}
