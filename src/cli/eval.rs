//! `gatewatch eval`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};

use super::headless::{self, ApprovalFlags, ModelFlags};
use super::{print, stored};
use crate::eval::{CaseResult, EvalOptions, eval, eval_set};
use crate::run::Status;

#[derive(clap::Args)]
#[command(after_help = "\
Exits 1 if any case fails.

Examples:
  gatewatch eval . research
  gatewatch eval . research --repeat 5 --junit report.xml")]
pub struct Args {
    /// The workspace folder
    workspace: PathBuf,
    /// An eval set's id, or its file
    set: String,
    /// Run each case this many times, to find the flaky ones
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,
    /// Run this many cases at a time
    #[arg(short, long, value_name = "N", default_value = "4")]
    jobs: NonZeroUsize,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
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
    let set = eval_set(&session.workspace(), &args.set)?;
    // The file is made first, so that a bad path fails before any call is paid for.
    let create = |path: &PathBuf| {
        File::create(path).with_context(|| format!("cannot write {}", path.display()))
    };
    let junit = args.junit.as_ref().map(create).transpose()?;
    let options = EvalOptions {
        repeat: args.repeat.get(),
        jobs: args.jobs.get(),
        overrides: args.models.overrides(),
        approvals: args.allowed.approvals(),
    };
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}")
        .expect("a fixed template");
    let bar =
        ProgressBar::new(set.cases.len().saturating_mul(options.repeat) as u64).with_style(style);
    bar.tick();
    let mut failed = 0;
    let on_case = |result: &CaseResult| {
        if !result.passed {
            failed += 1;
        }
        bar.set_message(format!("{failed} failed"));
        bar.inc(1);
    };
    let results = headless::batch(&session, async |cancel| {
        eval(&session, &set, &options, cancel, on_case).await
    });
    bar.finish_and_clear();
    let results = results??;
    if args.json {
        print::json(&results)?;
    } else {
        print::report(&results.report())?;
    }
    if let Some(mut file) = junit.map(BufWriter::new) {
        results
            .write_junit(&mut file)
            .and_then(|()| file.flush())
            .context("cannot write the JUnit report")?;
    }
    Ok(if results.cancelled {
        Status::Cancelled.exit_code().into()
    } else {
        print::exit_code(results.passed)
    })
}
