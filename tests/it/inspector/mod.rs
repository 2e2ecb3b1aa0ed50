//! The inspector, in a real terminal.
