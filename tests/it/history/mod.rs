//! The store, and what is done with stored runs.

mod comparing;
mod facts;
mod faults;
mod format_1;
mod locks;
mod recheck;
mod replay;
mod store;
#[cfg(unix)]
mod tracing;
#[cfg(unix)]
mod writes;
