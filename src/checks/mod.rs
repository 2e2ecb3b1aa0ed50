//! `gatewatch checks`: an MCP server of decidable checks.

/// Serves over standard input and output until the client leaves.
/// `programs` are the `NAME=COMMAND` entries that `run-command` may run.
pub async fn serve(_programs: &[String]) -> anyhow::Result<()> {
    unimplemented!()
}
