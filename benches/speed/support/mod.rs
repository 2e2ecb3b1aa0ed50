//! What the groups share.
//!
//! `inputs` generates workspaces and `streaming` the events of a busy run. `process` and `terminal`
//! drive the binary, `swarmkit` drives SwarmKit for comparison, and `timing` prints the figures.
//! `lab` and `model_server` are borrowed from the tests.

pub mod inputs;
#[path = "../../../tests/it/support/lab.rs"]
pub mod lab;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/it/support/model_server.rs"]
pub mod model_server;
pub mod process;
pub mod streaming;
pub mod swarmkit;
pub mod terminal;
pub mod timing;
