//! Stored runs, and the workflows on them.

#[path = "history/mod.rs"]
mod history;
#[path = "proof/mod.rs"]
mod proof;
