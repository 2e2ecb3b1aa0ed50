//! The store, and what is done with stored runs.

mod comparing;
mod faults;
mod recheck;
mod replay;
mod store;
