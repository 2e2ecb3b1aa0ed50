//! `gatewatch init`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::output;
use crate::scaffold::{self, Written};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write it in; made if it does not exist
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    print_written(&scaffold::init(&args.dir)?)
}

pub(super) fn print_written(written: &Written) -> anyhow::Result<ExitCode> {
    for file in &written.files {
        output::line(&format!(
            "created {}",
            file.strip_prefix(".").unwrap_or(file).display()
        ))?;
    }
    output::line(&format!("\n{}", written.next))?;
    Ok(ExitCode::SUCCESS)
}
