//! The command line.
//!
//! Each command has a file with its flags and a `run` function, which calls the layers below and
//! prints what they give. The other files are what commands share: `stored` opens a workspace for
//! its history, `headless` follows a run without the inspector and `progress` tells of it, `print`
//! writes a report or its JSON, `output` guards the terminal from control characters, and `log`
//! keeps the server from waiting for whoever reads its messages.

mod checks;
mod diff;
mod eval;
mod export;
mod headless;
mod init;
mod inspect;
mod log;
mod new;
mod output;
mod print;
mod progress;
mod prove;
mod recheck;
mod rerun;
mod run;
mod runs;
mod serve;
mod show;
mod stored;
mod trace;
mod validate;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  gatewatch demo                                 Watch a claim get flagged; needs no key
  gatewatch init my-swarm && gatewatch my-swarm  Start a workspace and open it
  gatewatch run . research -i \"Did it help?\"     Run once; the exit code is the status
  gatewatch show . last                          Every attempt and verdict of the last run";

/// Inspect multi-agent LLM topologies and the checks that guard them.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    inspect: inspect::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Open the inspector on a copy of the built-in demo; needs no key
    Demo,
    /// Report every problem in a workspace
    Validate(validate::Args),
    /// Run a topology once; the exit code is its status
    Run(run::Args),
    /// List stored runs, newest first
    Runs(runs::Args),
    /// Print every attempt, error and verdict of a stored run
    Show(show::Args),
    /// Show where each value in a run came from
    Trace(trace::Args),
    /// Try today's schemas on every stored output, with no model call
    Recheck(recheck::Args),
    /// Run a stored input on today's files, replaying the calls that are unchanged
    Rerun(rerun::Args),
    /// Compare two stored runs
    Diff(diff::Args),
    /// Run an eval set
    Eval(eval::Args),
    /// Hand each canary to its check, to show that the check can fail
    Prove(prove::Args),
    /// Write runs out as JSON Lines, Markdown, an OTLP trace or eval cases
    Export(export::Args),
    /// Serve the topologies over HTTP and A2A
    Serve(serve::Args),
    /// Write a small working workspace
    Init(init::Args),
    /// Add a schema, skill or topology from a template
    New(new::Args),
    /// Serve the built-in checks over MCP, on standard input and output
    Checks(checks::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        None => inspect::run(cli.inspect),
        Some(Command::Demo) => inspect::demo(),
        Some(Command::Validate(args)) => validate::run(args),
        Some(Command::Run(args)) => run::run(args),
        Some(Command::Runs(args)) => runs::run(args),
        Some(Command::Show(args)) => show::run(args),
        Some(Command::Trace(args)) => trace::run(args),
        Some(Command::Recheck(args)) => recheck::run(args),
        Some(Command::Rerun(args)) => rerun::run(args),
        Some(Command::Diff(args)) => diff::run(args),
        Some(Command::Eval(args)) => eval::run(args),
        Some(Command::Prove(args)) => prove::run(args),
        Some(Command::Export(args)) => export::run(args),
        Some(Command::Serve(args)) => serve::run(args),
        Some(Command::Init(args)) => init::run(args),
        Some(Command::New(args)) => new::run(args),
        Some(Command::Checks(args)) => checks::run(args),
        Some(Command::Completions { shell }) => completions(shell),
    };
    outcome.unwrap_or_else(|error| {
        output::note(&format!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "gatewatch", &mut script);
    output::line(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
