//! `gatewatch diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::{print, stored};
use crate::report::diff::diff_runs;
use crate::session::redacted_run;

#[derive(clap::Args)]
#[command(after_help = "\
[-Removed words-] and lines that start with - are the first run's; \
{+added words+} and + are the second's.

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
    let old = redacted_run(&session, &args.first)?;
    let new = redacted_run(&session, &args.second)?;
    let files = [&old, &new].map(|run| session.history().files(&run.header.run_id));
    let diff = diff_runs(&old, &new, files);
    // A key that has since moved out of a file is still in the stored copy.
    print::report(&diff.redacted(&session.redactor()))?;
    Ok(ExitCode::SUCCESS)
}
