//! What went wrong in one try. URLs and quotations in it are free of the provider's credentials.

use std::fmt;
use std::time::Duration;

use thiserror::Error;

use crate::model::providers::IDLE_VARIABLE;
use crate::model::wire::ToolsUnsupported;

#[derive(Debug, Clone, Error)]
pub enum TryError {
    #[error(transparent)]
    ToolsUnsupported(ToolsUnsupported),
    #[error("cannot connect to {url}: timed out")]
    ConnectTimeout { url: String },
    #[error("cannot connect to {url}: {cause}")]
    Connect { url: String, cause: String },
    #[error("lost the connection to {url}: {cause}")]
    ConnectionLost { url: String, cause: String },
    #[error(transparent)]
    Status(StatusError),
    #[error("the server failed during its reply: {message}")]
    ErrorEvent { message: String },
    #[error("{url} sent something that is not a reply: {text}")]
    NotAReply { url: String, text: String },
    #[error(
        "no words came from {url} for {} s. {IDLE_VARIABLE} sets this limit",
        limit.as_secs_f64()
    )]
    Idle { url: String, limit: Duration },
    #[error("the reply is over the limit of {mebibytes} MiB")]
    TooLarge { mebibytes: usize },
    #[error("the reply had not ended after {minutes} minutes")]
    TooLong { minutes: u64 },
    #[error("the stream closed before the reply was finished")]
    CutOff,
    #[error("the model failed with {ending}")]
    ModelFailed { ending: String },
    #[error("the model stopped with {ending}, so its reply may be incomplete")]
    UnknownFinish { ending: String },
}

/// A response whose status is not a success.
#[derive(Debug, Clone, Error)]
pub struct StatusError {
    pub code: u16,
    /// The server's own words, if it had any.
    pub message: Option<String>,
    /// The wait that the server asked for, if it is too long to sit through.
    pub excessive_wait: Option<Duration>,
    pub advice: Option<Advice>,
}

impl fmt::Display for StatusError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HTTP {}", self.code)?;
        if let Some(message) = &self.message {
            write!(f, ": {}", message.trim_end_matches('.'))?;
        }
        if let Some(wait) = self.excessive_wait {
            write!(f, ". It asks for a wait of {} s", wait.as_secs())?;
        }
        if let Some(advice) = &self.advice {
            write!(f, ". {advice}")?;
        }
        Ok(())
    }
}

/// What a person can do about a status.
#[derive(Debug, Clone, Error)]
pub enum Advice {
    #[error("Check the key in {variable}")]
    CheckKey { variable: String },
    #[error("No key was sent: name its variable in the provider's `auth.api_key_env`")]
    SendKey,
    #[error("Check the model's name, and that {url} is the right URL")]
    CheckModelAndUrl { url: String },
    #[error("Redirects are not followed: if you trust {target}, change `base_url`")]
    FollowRedirect { target: String },
    #[error("Give the model more room with `model.options.num_ctx`")]
    WidenContext,
}
