mod delegation;
mod limits;
mod parsers;
mod plans;
mod programs;
mod revisions;

mod secrets;
mod shape;
mod soundness;
mod statuses;
mod triggers;
