//! `gatewatch diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::{report, stored};
use crate::ops::diff_runs;
use crate::ops::export::Export;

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
    let load = |name| Export::load(&session, name).map(Export::into_run);
    report::print(&diff_runs(&session.history(), &load(&args.first)?, &load(&args.second)?))?;
    Ok(ExitCode::SUCCESS)
}
