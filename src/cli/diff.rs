//! `gatewatch diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::{report, stored};
use crate::report::diff_runs;
use crate::session::redacted_run;

#[derive(clap::Args)]
#[command(after_help = "\
[-Removed words-] and lines that start with - are the first run's; {+added words+} and + are the second's.

Example:
  gatewatch diff . 3fa9 last")]
pub struct Args {
    /// The workspace folder
    workspace: PathBuf,
    /// The start of a run's id, or `last`
    first: String,
    /// The run to compare it with
    second: String,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let session = stored::open(&args.workspace)?;
    let load = |name| redacted_run(&session, name);
    let diff = diff_runs(
        &session.history(),
        &load(&args.first)?,
        &load(&args.second)?,
    );
    // A key that has since moved out of a file is still in the stored copy.
    report::print(&diff.redacted(&session.redactor()))?;
    Ok(ExitCode::SUCCESS)
}
