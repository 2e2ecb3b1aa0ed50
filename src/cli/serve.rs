//! `gatewatch serve`.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use super::headless::{self, ModelFlags};
use super::log::Log;
use super::output;
use crate::model::Pace;
use crate::report::tree::OutcomeNode;
use crate::serve::{Job, Server, Settings, TOKEN_VARIABLE};
use crate::session::Session;
use crate::signals::termination;
use crate::text::duration;
use crate::workspace::{Change, Severity, Watcher, Workspace};

#[derive(clap::Args)]
#[command(after_help = "\
With GATEWATCH_TOKEN set, every request but for an A2A card needs it as a bearer token. \
Any address but loopback requires it.

Examples:
  gatewatch serve my-swarm
  curl localhost:8000/run/research --json '{\"input\": \"Did the cache help?\"}'")]
pub struct Args {
    /// The workspace folder
    #[arg(default_value = ".")]
    workspace: PathBuf,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = 8000)]
    port: u16,
    /// Another host name that clients may use for this server
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// How many runs may be in flight; more are refused with 429
    #[arg(long, value_name = "N", default_value = "64")]
    max_runs: NonZeroU16,
    #[command(flatten)]
    models: ModelFlags,
    /// Print no line for each run that ends
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let log = Log::start();
    let outcome = serve(args, &log);
    log.flush();
    outcome
}

fn serve(args: Args, log: &Arc<Log>) -> anyhow::Result<ExitCode> {
    let (session, loader) = Session::open(&args.workspace, Pace::Instant);
    report_errors(&session.workspace(), log);
    if !session.workspace().root.join("workspace.yaml").is_file() {
        return Ok(ExitCode::FAILURE);
    }
    let (watched, reloads, ends) = (session.clone(), log.clone(), log.clone());
    let _watcher = Watcher::start(loader, move |change| {
        watched.apply(&change);
        match change {
            Change::Reloaded(workspace) => {
                report_errors(&workspace, &reloads);
                reloads.note("reloaded the workspace");
            }
            Change::Notice(notice) => reloads.note(&format!("note: {notice}")),
            Change::OtherFile => {}
        }
    });
    let settings = Settings {
        host: args.host,
        port: args.port,
        other_names: args.allow_host,
        token: std::env::var(TOKEN_VARIABLE).ok(),
        most_runs: args.max_runs.get().into(),
        overrides: args.models.overrides(),
        on_end: Box::new(move |job| {
            if !args.quiet {
                report_end(job, &ends);
            }
        }),
    };
    headless::block_on(async {
        let stop = termination()?;
        let server = Server::bind(session.clone(), settings).await?;
        output::line(&format!("Listening on http://{}", server.address()))?;
        server.run_until(stop).await;
        session.close().await;
        Ok(ExitCode::SUCCESS)
    })
}

fn report_errors(workspace: &Workspace, log: &Log) {
    for problem in &workspace.diagnostics {
        if problem.severity == Severity::Error {
            log.diagnostic(problem);
        }
    }
}

fn report_end(job: &Job, log: &Log) {
    let Some(summary) = &job.summary else { return };
    let status = OutcomeNode::new(summary).state();
    let took = duration(summary.duration_ms * 1000);
    log.note(&format!(
        "{status} · {} · {took} · run {}",
        job.topology, job.id
    ));
    if let Some(error) = &summary.error {
        log.note(&format!("  {error}"));
    }
}
