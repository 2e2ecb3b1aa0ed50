//! Loading, diagnostics and watching.
