//! Running without the inspector: the flags and the reporting that `run` and `rerun` share.

use std::panic::resume_unwind;
use std::process::ExitCode;
use std::sync::mpsc;
use std::{io, thread};

use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use super::output;
use super::progress::ProgressLines;
use crate::engine::Approvals;
use crate::run::{Overrides, Status, Summary};
use crate::session::{PreparedRun, Refusal, RunRequest, Session};
use crate::signals::termination;

/// The exit code for wrong flags or input.
pub const BAD_REQUEST: u8 = 2;

#[derive(clap::Args)]
pub struct ModelFlags {
    /// Use this provider for every agent and judge
    #[arg(long, value_name = "ID")]
    provider: Option<String>,
    /// Use this model for every agent and judge
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
}

#[derive(clap::Args)]
pub struct ApprovalFlags {
    /// Approve, in advance, a skill that needs approval
    #[arg(long, value_name = "SKILL", value_delimiter = ',')]
    allow: Vec<String>,
}

impl ModelFlags {
    pub fn overrides(&self) -> Overrides {
        Overrides::new(self.provider.clone(), self.model.clone())
    }
}

impl ApprovalFlags {
    pub fn approvals(&self) -> Approvals {
        Approvals {
            allowed: self.allow.clone(),
            ..Approvals::default()
        }
    }
}

#[derive(clap::Args)]
pub struct ReportFlags {
    /// Print one JSON object in place of the answer
    #[arg(long)]
    json: bool,
    /// Stream every event as a line of JSON, and no answer
    #[arg(long, conflicts_with = "json")]
    events: bool,
    /// Show no progress; warnings and errors still go to standard error
    #[arg(short, long)]
    quiet: bool,
}

/// One thread is enough for a command that only waits on models and tools.
fn runtime() -> io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
}

pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = runtime()?;
    let outcome = runtime.block_on(work);
    // A read of standard input cannot be cancelled, so nothing is waited for.
    runtime.shutdown_background();
    outcome
}

/// Runs `request`, reports it, and gives its exit code.
pub fn run(
    session: &Session,
    request: RunRequest,
    flags: &ReportFlags,
) -> anyhow::Result<ExitCode> {
    let topology = request.topology.clone();
    match session.prepare(request) {
        Ok(prepared) => follow(session, prepared, flags),
        Err(refusal) => block_on(async {
            session.close().await;
            refuse(&refusal, &topology, flags)
        }),
    }
}

/// Does a batch of runs, which a signal cancels, and then closes the session.
pub fn batch<T>(
    session: &Session,
    work: impl AsyncFnOnce(&CancellationToken) -> T,
) -> anyhow::Result<T> {
    let cancel = CancellationToken::new();
    Ok(until_signal(session, cancel.clone(), work(&cancel))?)
}

/// Does `work`, which a signal ends through `cancel`, and closes the session. Only printing is left
/// then, and after a signal the process does not wait long for a reader that is slow to take it.
fn until_signal<T>(
    session: &Session,
    cancel: CancellationToken,
    work: impl Future<Output = T>,
) -> io::Result<T> {
    let runtime = runtime()?;
    let stop = {
        let _inside = runtime.enter();
        termination()?
    };
    let signalled = runtime.spawn(async move {
        stop.await;
        cancel.cancel();
    });
    let outcome = runtime.block_on(async {
        let outcome = work.await;
        session.close().await;
        outcome
    });
    thread::spawn(move || {
        _ = runtime.block_on(signalled);
        thread::sleep(output::LAST_CALL);
        std::process::exit(Status::Cancelled.exit_code().into());
    });
    Ok(outcome)
}

fn follow(
    session: &Session,
    prepared: PreparedRun,
    flags: &ReportFlags,
) -> anyhow::Result<ExitCode> {
    let (run_id, topology) = (prepared.id().to_owned(), prepared.topology().name.clone());
    let (sender, events) = mpsc::channel();
    let mut progress = ProgressLines::new(flags.quiet);
    let (summary, printed) = thread::scope(|scope| {
        // Printing waits for its reader, so it has a thread of its own.
        let printer = scope.spawn(|| {
            for event in events {
                if flags.events {
                    progress.aside(|| output::line(&serde_json::to_string(&event)?))?;
                }
                progress.take(event);
            }
            io::Result::Ok(())
        });
        let cancel = prepared.canceller();
        let running = prepared.run(Box::new(move |event| _ = sender.send(event)));
        let summary = until_signal(session, cancel, running);
        (
            summary,
            printer.join().unwrap_or_else(|panic| resume_unwind(panic)),
        )
    });
    progress.clear();
    let summary = summary?;
    printed?;
    if flags.json {
        output::line(&serde_json::to_string(
            &summary.result(Some(&run_id), &topology),
        )?)?;
    } else if !flags.events
        && let Some(answer) = summary.annotated()
    {
        output::line(answer.trim_end_matches('\n'))?;
    }
    progress.conclude(&summary);
    Ok(summary.status.exit_code().into())
}

fn refuse(refusal: &Refusal, topology: &str, flags: &ReportFlags) -> anyhow::Result<ExitCode> {
    match refusal {
        Refusal::Broken(problems) => {
            for problem in problems.iter() {
                output::diagnostic(problem);
            }
        }
        _ => output::note(&format!("error: {refusal}")),
    }
    if let Refusal::Input { event, .. } = refusal {
        if flags.events {
            output::line(&serde_json::to_string(event)?)?;
        }
        return Ok(BAD_REQUEST.into());
    }
    if flags.json {
        let summary = Summary::unanswered(Status::Failed, Some(refusal.to_string()));
        output::line(&serde_json::to_string(&summary.result(None, topology))?)?;
    }
    Ok(Status::Failed.exit_code().into())
}
