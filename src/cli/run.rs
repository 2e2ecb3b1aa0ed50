//! `gatewatch run`.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use super::headless::{self, ApprovalFlags, ModelFlags, ReportFlags};
use super::output;
use crate::model::Pace;
use crate::session::{RunRequest, Session};

const INPUT_LIMIT: u64 = 16 << 20;

#[derive(clap::Args)]
#[command(after_help = "\
Exit codes: 0 passed, 1 failed, 2 bad flags or input, 3 rejected, 4 flagged, \
5 unverified, 6 invalid, 130 cancelled

Examples:
  gatewatch run . research -i \"Did the cache help?\"
  gatewatch run . triage --json < ticket.json")]
pub struct Args {
    /// The workspace folder
    workspace: PathBuf,
    /// A topology's name, or name@version
    topology: String,
    /// The run's input; without it, standard input
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    input: Option<String>,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    allowed: ApprovalFlags,
    #[command(flatten)]
    report: ReportFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let input = match args.input.map_or_else(read_input, Ok) {
        Ok(input) => input,
        Err(error) => {
            output::note(&format!("error: {error:#}"));
            return Ok(ExitCode::from(headless::BAD_REQUEST));
        }
    };
    let (session, _) = Session::open(&args.workspace, Pace::Instant);
    let request = RunRequest {
        topology: args.topology,
        input,
        overrides: args.models.overrides(),
        approvals: args.allowed.approvals(),
        ..RunRequest::default()
    };
    headless::run(&session, request, &args.report)
}

fn read_input() -> anyhow::Result<String> {
    if io::stdin().is_terminal() {
        output::note("Type the input, then Ctrl-D. (-i TEXT gives it as a flag.)");
    }
    let mut bytes = Vec::new();
    io::stdin()
        .take(INPUT_LIMIT + 1)
        .read_to_end(&mut bytes)
        .context("cannot read standard input")?;
    anyhow::ensure!(
        bytes.len() as u64 <= INPUT_LIMIT,
        "the input is over the limit of {} MiB",
        INPUT_LIMIT >> 20
    );
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    anyhow::ensure!(
        !malformed && !text.contains('\0'),
        "the input is not UTF-8, or UTF-16 with a byte order mark; save it as UTF-8"
    );
    // A file's line ends, and the last one that `echo` adds, are not part of what was said.
    Ok(text.replace("\r\n", "\n").trim_end_matches('\n').to_owned())
}
