//! `gatewatch show`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::{print, stored};
use crate::report::show;
use crate::session::redacted_run;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gatewatch show . last
  gatewatch show . 3fa9")]
pub struct Args {
    /// The workspace folder
    workspace: PathBuf,
    /// The start of a run's id, or `last`
    run: String,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let session = stored::open(&args.workspace)?;
    print::report(&show(&redacted_run(&session, &args.run)?))?;
    Ok(ExitCode::SUCCESS)
}
