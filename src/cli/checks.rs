//! `gatewatch checks`.

use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "\
Tools: sourced, cited-numbers, validate-gate, validate-workspace, run-command, map-verdict, look-up

In workspace.yaml:
  mcp_servers:
    - id: checks
      transport: stdio
      command: [gatewatch, checks, --program, \"tests=cargo test\"]")]
pub struct Args {
    /// A program that `run-command` may run, without a shell; may be repeated
    #[arg(long = "program", value_name = "NAME=COMMAND")]
    programs: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    super::headless::block_on(crate::checks::serve(&args.programs)).map(|()| ExitCode::SUCCESS)
}
