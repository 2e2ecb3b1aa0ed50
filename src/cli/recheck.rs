//! `gatewatch recheck`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::{print, stored};
use crate::eval::recheck_with_errors;

#[derive(clap::Args)]
#[command(after_help = "\
Exits 1 if an output newly fails, \
or if errors in a topology kept its outputs from being checked.

Example:
  gatewatch recheck --json")]
pub struct Args {
    /// The workspace folder
    #[arg(default_value = ".")]
    workspace: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let session = stored::open(&args.workspace)?;
    let result = recheck_with_errors(&session)?;
    if args.json {
        print::json(&result)?;
    } else {
        print::report(&result.report())?;
    }
    Ok(print::exit_code(result.passed()))
}
