//! `gatewatch runs`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::{output, print, stored};
use crate::report::tree::{FindingNode, Label, origin_phrase, tokens};
use crate::report::{Line, Report, Tone, local_time, short_id};
use crate::run::Status;
use crate::store::{Filter, Rejection, RunRow};
use crate::text::{counted, duration, glimpse, shorten};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gatewatch runs --status flagged -n 10
  gatewatch runs --search \"cache latency\" --json
  gatewatch runs --prune 100")]
pub struct Args {
    /// The workspace folder
    #[arg(default_value = ".")]
    workspace: PathBuf,
    /// Only this topology's
    #[arg(long, value_name = "NAME")]
    topology: Option<String>,
    /// Only those that ended so
    #[arg(long, value_parser = statuses())]
    status: Option<Status>,
    /// Only those with all these words in their topology, status, id or input
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// At most this many
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// List the inputs that input_schema refused, which never became runs
    #[arg(long, conflicts_with = "status")]
    rejected: bool,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    /// Delete all but the newest KEEP runs
    #[arg(
        long,
        value_name = "KEEP",
        conflicts_with_all = ["topology", "status", "search", "limit", "rejected", "json"]
    )]
    prune: Option<u32>,
}

fn statuses() -> impl TypedValueParser<Value = Status> {
    PossibleValuesParser::new(Status::ALL.map(Status::name))
        .try_map(|name| serde_json::from_value(name.into()))
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let session = stored::open(&args.workspace)?;
    let (history, redactor) = (session.history(), session.redactor());
    let filter = Filter {
        topology: args.topology,
        status: args.status,
        words: args.search.unwrap_or_default(),
    };
    let hide = |text: &mut String| *text = redactor.text(text).into_owned();
    let limit = args.limit.unwrap_or(usize::MAX);
    if let Some(keep) = args.prune {
        output::line(&format!(
            "Deleted {}.",
            counted(history.prune(keep)?, "run")
        ))?;
    } else if args.rejected {
        let mut rows = history.rejections(&filter, limit)?;
        for row in &mut rows {
            hide(&mut row.input);
            for error in &mut row.errors {
                hide(&mut error.pointer);
                hide(&mut error.message);
            }
        }
        print_rows(&rows, args.json, "refused inputs", rejection_line)?;
    } else {
        let mut rows = history.list(&filter, limit)?;
        for row in &mut rows {
            hide(&mut row.input);
        }
        print_rows(&rows, args.json, "stored runs", run_line)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print_rows<T: Serialize>(
    rows: &[T],
    json: bool,
    noun: &str,
    line: fn(&T) -> Line,
) -> anyhow::Result<()> {
    if rows.is_empty() {
        if !json {
            output::note(&format!("No {noun} found."));
        }
    } else if json {
        let lines: Result<Vec<_>, _> = rows.iter().map(serde_json::to_string).collect();
        output::line(&lines?.join("\n"))?;
    } else {
        let mut table = Report::default();
        table.table(0, rows.iter().map(line).collect());
        print::report(&table)?;
    }
    Ok(())
}

fn run_line(run: &RunRow) -> Line {
    let mut about = String::new();
    if let Some(origin) = origin_phrase(&run.origin) {
        about += &format!("({}) ", origin.as_str());
    }
    if run.scripted {
        about += "(scripted) ";
    }
    vec![
        Tone::Dim.of(short_id(&run.run_id)),
        Tone::Dim.of(local_time(run.started_ms)),
        Label::of_run(run.status, run.checked).into(),
        Tone::Plain.of(&run.topology),
        Tone::Dim.of(duration(run.duration_ms.saturating_mul(1000))),
        Tone::Dim.of(tokens(run.usage.tokens())),
        Tone::Plain.of(about + &shorten(&run.input, 50)),
    ]
}

fn rejection_line(refused: &Rejection) -> Line {
    let errors: Vec<String> = refused
        .errors
        .iter()
        .map(|error| FindingNode::new(error).headline().into_string())
        .collect();
    vec![
        Tone::Dim.of(local_time(refused.at_ms)),
        Tone::Plain.of(&refused.topology),
        Tone::Bad.of(format!("✗ {}", shorten(&errors.join(", "), 60))),
        Tone::Plain.of(glimpse(&refused.input, 50)),
    ]
}
