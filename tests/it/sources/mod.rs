//! Tracing values to their sources.

mod properties;
mod values;
