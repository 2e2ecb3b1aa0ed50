//! gatewatch runs multi-agent LLM topologies and shows what every check made of every answer.
//!
//! Data flows one way: files, workspace, engine, events, then the views of a run.
//! `docs/architecture.md` says what each module may use.

pub mod checks;
pub mod cli;
mod command_line;
pub mod engine;
pub mod eval;
pub mod gate;
mod http;
pub mod interchange;
pub mod location;
pub mod model;
pub mod redact;
pub mod report;
pub mod run;
pub mod scaffold;
pub mod serve;
pub mod session;
mod signals;
pub mod sources;
pub mod store;
pub mod suggest;
pub mod text;
mod timer;
pub mod tools;
pub mod tui;
pub mod workspace;
