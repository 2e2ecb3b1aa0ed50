//! One test binary, because linking is the slow part of a test run.

mod engine;
mod inspector;
mod manual;
mod serve;
mod support;
mod tools;
mod wire;
mod workflows;
mod workspace;
