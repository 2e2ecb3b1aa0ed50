//! Model backends: one trait, one file per wire format, one shared transport.
//!
//! `router` hands a request to `scripted` or to `transport`. That asks `providers` where it goes,
//! and `wire` how to write it and how to read the reply.

mod backend;
mod conversation;
mod providers;
mod router;
mod scripted;
mod transport;
mod wire;

pub use backend::{Backend, ModelError, Progress, Sent};
pub use conversation::{Finish, Message, ModelChoice, Reply, Request, ToolCall, ToolSpec, Usage};
pub use providers::{ProviderFault, ProviderSpec, Providers};
pub use router::Connections;
pub use scripted::{Pace, Script};

/// The provider id that plays `replies/<topology>.yaml`.
pub const SCRIPTED: &str = "scripted";
