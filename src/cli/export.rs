//! `gatewatch export`.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use url::Url;

use super::{headless, output, stored};
use crate::interchange::{post_trace, trace, write_cases, write_jsonl};
use crate::report::markdown;
use crate::run::Origin;
use crate::session::{Session, redacted_events, redacted_run};
use crate::store::Filter;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gatewatch export . last --format jsonl -o run.jsonl
  gatewatch export . 3fa9 --format markdown
  gatewatch export . --format otlp --endpoint http://localhost:4318
  gatewatch export . --format cases > cases.jsonl")]
pub struct Args {
    /// The workspace folder
    workspace: PathBuf,
    /// The start of a run's id, or `last`. Without it: the last run, or for `cases` every run
    run: Option<String>,
    #[arg(long, value_enum, default_value_t = ExportFormat::Jsonl)]
    format: ExportFormat,
    /// Write to this new file in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Post the `otlp` trace to this OTLP/HTTP collector
    #[arg(long, value_name = "URL", conflicts_with = "output")]
    endpoint: Option<Url>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ExportFormat {
    /// The whole run, which `gatewatch FILE.jsonl` opens anywhere
    Jsonl,
    /// A report for an issue tracker
    Markdown,
    /// An OpenTelemetry trace, as OTLP JSON
    Otlp,
    /// One JSON line for each invalid or flagged attempt
    Cases,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.endpoint.is_some() && args.format != ExportFormat::Otlp {
        output::note("error: --endpoint needs --format otlp");
        return Ok(headless::BAD_REQUEST.into());
    }
    let session = stored::open(&args.workspace)?;
    if let Some(error) = session.workspace().errors_under("workspace.env.").next() {
        anyhow::bail!("nothing is exported while the list of secrets cannot be read: {error}");
    }
    let history = session.history();
    let ids = match (&args.run, args.format) {
        (None, ExportFormat::Cases) => {
            let runs = history.list(&Filter::default(), usize::MAX)?.into_iter();
            runs.filter(|run| !matches!(run.origin, Origin::Rejudge { .. }))
                .map(|run| run.run_id)
                .collect()
        }
        (name, _) => vec![history.find(name.as_deref().unwrap_or("last"))?],
    };
    let write = |out: &mut dyn Write| write_runs(&session, &ids, args.format, out);
    if let Some(endpoint) = args.endpoint {
        let trace = trace(&redacted_run(&session, &ids[0])?);
        headless::block_on(async { Ok(post_trace(&trace, endpoint).await?) })?;
        output::note(&format!("Posted the trace of run {}.", ids[0]));
    } else if let Some(path) = &args.output {
        let failure = || format!("cannot write {}", path.display());
        let mut file = BufWriter::new(File::create_new(path).with_context(failure)?);
        if let Err(error) = write(&mut file) {
            // Half an export must not pass for a whole one.
            _ = std::fs::remove_file(path);
            return Err(error).with_context(failure);
        }
    } else if io::stdout().is_terminal() {
        let mut text = Vec::new();
        write(&mut text)?;
        output::line(&String::from_utf8(text)?)?;
    } else {
        let written = write(&mut BufWriter::new(io::stdout().lock()));
        output::unless_reader_left(written)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn write_runs(
    session: &Session,
    ids: &[String],
    format: ExportFormat,
    out: &mut dyn Write,
) -> io::Result<()> {
    for id in ids {
        let run = || redacted_run(session, id).map_err(io::Error::other);
        match format {
            ExportFormat::Jsonl => {
                let events = redacted_events(session, id).map_err(io::Error::other)?;
                write_jsonl(&events, out)?;
            }
            ExportFormat::Markdown => out.write_all(markdown(&run()?).as_bytes())?,
            ExportFormat::Otlp => {
                writeln!(out, "{}", serde_json::to_string(&trace(&run()?))?)?;
            }
            ExportFormat::Cases => write_cases(&run()?, out)?,
        }
    }
    out.flush()
}
