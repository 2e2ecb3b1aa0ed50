//! MCP servers, commands and the built-in checks.
