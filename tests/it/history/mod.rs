//! The store, and what is done with stored runs.

pub mod bench;
mod comparing;
mod faults;
mod recheck;
mod replay;
mod store;
