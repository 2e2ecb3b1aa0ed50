//! What the tests share.

pub mod lab;
pub mod model_server;
pub mod terminal;
