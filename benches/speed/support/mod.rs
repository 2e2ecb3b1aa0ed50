//! What the groups share: inputs, clocks, and ways to drive the binary.

pub mod inputs;
#[path = "../../../tests/it/support/lab.rs"]
pub mod lab;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/it/support/model_server.rs"]
pub mod model_server;
pub mod process;
pub mod recording;
pub mod swarmkit;
pub mod terminal;
pub mod timing;
