//! MCP servers, commands and the built-in checks.

mod checks;
mod cited_numbers;
#[cfg(unix)]
mod commands;
#[cfg(unix)]
mod edits;
#[cfg(unix)]
mod exits;
mod http;
mod look_up;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod signals;
mod sourced;
#[cfg(unix)]
mod stdio;
mod templates;

use std::time::Duration;

/// A limit that no healthy call reaches, however busy the machine is.
const AMPLE: Duration = Duration::from_secs(60);
