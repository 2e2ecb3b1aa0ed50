//! What each kind of artifact may contain.
//!
//! `tables` declares every key and its type, in the terms that `types` defines. `check` holds a
//! file against its table, and `wording` explains a value that does not fit. The rest of the
//! workspace reads a checked file through `keys`, which compiles only for a declared key. To add a
//! key, give it a line in its table and read it with `key!`. `unrun` has the tables of the features
//! that gatewatch leaves out, and `swarmkit` the rules that only SwarmKit insists on.

mod check;
mod keys;
mod kind;
mod swarmkit;
pub mod tables;
mod types;
mod unrun;
mod wording;

pub use check::{MISSING_KEY, NO_EFFECT, UNKNOWN_KEY, check};
pub(super) use keys::key;
pub use keys::{KeyPath, layered};
pub use kind::ArtifactKind;
