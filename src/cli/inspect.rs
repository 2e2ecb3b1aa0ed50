//! `gatewatch` and `gatewatch demo`: the inspector.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use super::headless::BAD_REQUEST;
use super::output;
use crate::interchange::read_export;
use crate::scaffold::demo;
use crate::tui::{self, InspectorTarget};

#[derive(clap::Args)]
pub struct Args {
    /// The workspace folder to inspect, or a run exported as FILE.jsonl
    #[arg(default_value = ".")]
    workspace: PathBuf,
    /// Run this topology at once
    #[arg(long, value_name = "TOPOLOGY")]
    run: Option<String>,
    /// The input for --run; without it, the input editor opens
    #[arg(
        short,
        long,
        value_name = "TEXT",
        requires = "run",
        allow_hyphen_values = true
    )]
    input: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let path = args.workspace;
    anyhow::ensure!(
        path.exists(),
        "`{}` is neither a command nor a folder; `gatewatch --help` lists the commands",
        path.display()
    );
    open(|| {
        if path.is_dir() {
            Ok(InspectorTarget::Workspace {
                root: path,
                run: args.run.map(|name| (name, args.input)),
                is_demo: false,
            })
        } else {
            let run = read_export(&path)?;
            Ok(InspectorTarget::Run(Box::new(run)))
        }
    })
}

pub fn demo() -> anyhow::Result<ExitCode> {
    let mut copy = None;
    let code = open(|| {
        let root = copy.insert(demo::unpack()?).clone();
        Ok(InspectorTarget::Workspace {
            root,
            run: Some((demo::TOPOLOGY.to_owned(), Some(demo::INPUT.to_owned()))),
            is_demo: true,
        })
    });
    if let Some(root) = &copy {
        output::note(&format!(
            "Your copy of the demo is kept. To open it again: gatewatch {}",
            root.display()
        ));
    }
    code
}

fn open(target: impl FnOnce() -> anyhow::Result<InspectorTarget>) -> anyhow::Result<ExitCode> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        output::note(
            "error: the inspector needs a terminal. \
             Without one, use `gatewatch run WORKSPACE TOPOLOGY -i TEXT`.",
        );
        return Ok(BAD_REQUEST.into());
    }
    tui::run(target()?, output::wants_colour(&io::stdout()))?;
    Ok(ExitCode::SUCCESS)
}
