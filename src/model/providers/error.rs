//! What can be wrong with a provider: in its file, or when it is about to be called.

use thiserror::Error;

use crate::suggest::did_you_mean;

/// A mistake in the `spec` block of a provider's file.
#[derive(Debug, Clone, Error)]
pub enum DeclarationError {
    #[error("the id `{0}` is reserved: choose another")]
    ReservedId(String),
    #[error("it requires {0}, and providers can only be declared")]
    Requires(String),
    #[error("`base_url` {0}")]
    BaseUrl(UrlError),
    #[error("`api_key_env` is the name of a variable, such as MY_API_KEY, and not the key itself")]
    KeyInPlaceOfVariable,
    #[error("only the `ollama` family has `lift_to_root`")]
    LiftToRootWithoutOllama,
    #[error("`extends` goes in a circle: {}", .0.join(" → "))]
    Circle(Vec<String>),
    #[error("it extends `{parent}`: {cause}")]
    BrokenParent { parent: String, cause: Box<Self> },
    #[error(
        "`{parent}` is neither a family nor a provider; {}",
        suggestion(parent, known)
    )]
    UnknownParent { parent: String, known: Vec<String> },
}

impl DeclarationError {
    /// The JSON pointer to the mistake, from the `spec` block.
    pub(super) fn pointer(&self) -> &'static str {
        match self {
            Self::ReservedId(_) => "",
            Self::Requires(_) => "/requires",
            Self::BaseUrl(_) => "/base_url",
            Self::KeyInPlaceOfVariable => "/auth/api_key_env",
            Self::LiftToRootWithoutOllama => "/options/lift_to_root",
            Self::Circle(_) | Self::BrokenParent { .. } | Self::UnknownParent { .. } => "/extends",
        }
    }
}

/// Why a provider cannot be called as things stand. The message follows the provider's name.
#[derive(Debug, Clone, Error)]
pub enum EndpointError {
    #[error("needs a model: set `model.name`")]
    NoModel,
    #[error("needs {variable}, which is not set")]
    UnsetVariable { variable: String },
    #[error("has a URL that {0}")]
    Url(UrlError),
    #[error("has a header, `{name}`, that HTTP does not allow")]
    BadHeader { name: String },
    #[error("needs a key in {variable}, which is not set")]
    UnsetKey { variable: String },
    #[error("cannot send the key in {variable} as the header `{header}`")]
    BadKey { variable: String, header: String },
}

/// Why a base URL cannot be used. The message follows a mention of the URL.
#[derive(Debug, Clone, Error)]
pub enum UrlError {
    #[error("does not start with http:// or https://")]
    NotHttp,
    #[error("is not valid: {0}")]
    Invalid(url::ParseError),
}

/// Names the known id that was probably meant, or else all of them.
pub fn suggestion(unknown: &str, known: &[String]) -> String {
    let all = format!("choose from {}", known.join(", "));
    did_you_mean(unknown, known.iter().map(String::as_str), &all)
}
