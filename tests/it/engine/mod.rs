mod delegation;
mod false_passes;
mod limits;
mod parsers;
mod plans;
mod programs;
mod revisions;

mod secrets;
mod shape;
#[cfg(unix)]
mod soundness;
mod statuses;
mod triggers;
