//! The seam between the engine and whatever answers as a model.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{ModelChoice, ModelError, Reply, Request};

#[async_trait]
pub trait Backend: Send + Sync {
    /// Says what would stop every call to `model`, such as an unset key, without making one.
    fn ready(&self, model: &ModelChoice) -> Result<(), ModelError>;

    /// What decides the reply besides the request itself, such as the provider's URL. A stored
    /// reply is replayed only while this is unchanged. It holds no secret.
    fn identity(&self, request: &Request) -> String;

    /// Streams one reply. Dropping the future closes the connection.
    async fn complete(
        &self,
        request: &Request,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Reply, ModelError>;
}

/// What happens during a call, as it happens.
#[derive(Debug)]
pub enum Progress {
    /// A request went out. Text and reasoning from an earlier try are void.
    Sent(Sent),
    Text(String),
    Reasoning(String),
    /// A piece that is not shown as it arrives: of a tool call, or of something that is not read.
    Arguments(String),
    /// The response to the last request as it came, once that try has ended.
    Received {
        status: u16,
        body: String,
    },
    /// The last try failed, and the next starts after `wait_ms`.
    Retrying {
        reason: String,
        wait_ms: u64,
    },
}

/// A request exactly as it was sent, but for credential headers, whose values are hidden.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// What was changed for this provider, and which form of the schema it got.
    pub notes: Vec<String>,
    #[serde(default)]
    pub is_streamed: bool,
    #[serde(default)]
    pub asks_for_json: bool,
}

/// The callback that is told of a call's progress.
pub(super) type Listener<'a> = &'a (dyn Fn(Progress) + Send + Sync);
