//! `gatewatch rerun`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::headless::{self, ApprovalFlags, ModelFlags, ReportFlags};
use super::{output, stored};
use crate::redact::HIDDEN;
use crate::session::rerun_request;

#[derive(clap::Args)]
#[command(after_help = "\
Its output and exit codes are those of `gatewatch run`.

Examples:
  gatewatch rerun . last
  gatewatch rerun . 3fa9 --offline --json")]
pub struct Args {
    /// The workspace folder
    workspace: PathBuf,
    /// The start of a run's id, or `last`
    run: String,
    /// Fail at the first model or tool call that the stored run cannot answer
    #[arg(long)]
    offline: bool,
    /// Make every tool call again, even one that writes
    #[arg(long, conflicts_with = "offline")]
    live_tools: bool,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    allowed: ApprovalFlags,
    #[command(flatten)]
    report: ReportFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let session = stored::open(&args.workspace)?;
    let mut request = rerun_request(&session.history().load_without_bodies(&args.run)?)?;
    if request.input.contains(HIDDEN) {
        output::note(&format!(
            "warning: secrets are not stored, so this input has {HIDDEN} where it had one"
        ));
    }
    request.override_models(args.models.overrides());
    request.approvals = args.allowed.approvals();
    request.replay.offline = args.offline;
    request.replay.live_tools = args.live_tools;
    headless::run(&session, request, &args.report)
}
