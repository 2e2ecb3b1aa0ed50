//! One test binary, because linking is the slow part of a test run.

mod engine;
mod history;
mod inspector;
mod manual;
mod proof;
mod serve;
mod sources;
mod support;
mod tools;
mod wire;
mod workspace;
