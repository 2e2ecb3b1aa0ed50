//! Calls models.
//!
//! The engine knows only the [`Backend`] trait and the types in `conversation`, which belong to no
//! provider. `router` implements the trait, and hands each request to `scripted`, `mock` or
//! `http`. That asks `providers` where the request goes, and `wire` how to write it and read the
//! reply.
//!
//! A stored reply is found by a hash of [`Backend::identity`] and the serialised [`Request`]. A
//! change to the bytes of either keeps every stored run from being replayed.

mod backend;
mod conversation;
mod error;
mod http;
mod mock;
mod providers;
mod router;
mod scripted;
mod wire;

pub use backend::{Backend, Progress, Sent};
pub use conversation::{Finish, Message, ModelChoice, Reply, Request, ToolCall, ToolSpec, Usage};
pub use error::ModelError;
pub use providers::{Destination, ProviderFault, ProviderSpec, Providers};
pub use router::Connections;
pub use scripted::{Pace, Script};

/// The provider id that plays `replies/<topology>.yaml`.
pub const SCRIPTED: &str = "scripted";
/// The provider id that makes its replies up.
pub const MOCK: &str = "mock";
const STAND_INS: [&str; 2] = [SCRIPTED, MOCK];

/// Whether `provider` only stands in for a model, so that its words show nothing about one.
pub fn is_stand_in(provider: &str) -> bool {
    STAND_INS.contains(&provider)
}
