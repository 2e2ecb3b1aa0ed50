//! `gatewatch trace`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};

use super::{print, stored};
use crate::report::trace::{Tracer, trace_report, trace_rows};
use crate::session::redacted_run;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gatewatch trace . last
  gatewatch trace . 3fa9 94.90
  gatewatch trace . last --json")]
pub struct Args {
    /// The workspace folder
    workspace: PathBuf,
    /// The start of a run's id, or `last`
    run: String,
    /// Show only the path of this value, which may be spelled in any way
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    /// Print one line of JSON for each value
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let session = stored::open(&args.workspace)?;
    let run = redacted_run(&session, &args.run)?;
    ensure!(
        Tracer::can_trace(&run),
        "this run's sources are not recorded: it is from an earlier gatewatch, or called no agent"
    );
    let wanted = args.value.as_deref();
    let missing = || {
        format!(
            "no answer or skill call in this run holds `{}`",
            wanted.unwrap_or_default()
        )
    };
    if args.json {
        let rows = trace_rows(&run, wanted);
        ensure!(wanted.is_none() || !rows.is_empty(), missing());
        for row in rows {
            print::json(&row)?;
        }
    } else {
        print::report(&trace_report(&run, wanted).with_context(missing)?)?;
    }
    Ok(ExitCode::SUCCESS)
}
