//! Pure checks: no I/O and no async.

mod schema;
mod trigger;

pub use schema::{Schema, SchemaFault, SchemaSource};
pub use trigger::{BindingMode, Trigger};
