//! One test binary, because linking is the slow part of a test run.

mod support;
mod tools;
mod wire;
mod workspace;
