//! `gatewatch prove`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::headless::{self, ApprovalFlags, ModelFlags};
use super::{print, stored};
use crate::eval::prove;

#[derive(clap::Args)]
#[command(after_help = "\
Exits 1 if a canary gets another outcome than it expects, \
or if no canary tries to trip some required binding.

Example:
  gatewatch prove --json")]
pub struct Args {
    /// The workspace folder
    #[arg(default_value = ".")]
    workspace: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    allowed: ApprovalFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let session = stored::open(&args.workspace)?;
    let (overrides, approvals) = (args.models.overrides(), args.allowed.approvals());
    let proof = headless::batch(&session, async |cancel| {
        prove(&session, overrides, approvals, cancel).await
    })?;
    if args.json {
        print::json(&proof)?;
    } else {
        print::report(&proof.report())?;
    }
    Ok(print::exit_code(proof.passed))
}
