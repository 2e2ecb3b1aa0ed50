//! `gatewatch validate`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use super::output;
use crate::workspace::{Loader, Validation};

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds workspace.yaml
    #[arg(default_value = ".")]
    workspace: PathBuf,
    /// Print JSON Lines: one for each problem, then a summary
    #[arg(long)]
    json: bool,
    /// Print the resolved agents and their checks
    #[arg(long)]
    tree: bool,
    /// Also fail unless a schema or a required check judges every root's answer
    #[arg(long)]
    require_verified: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // The process ends next, and freeing these piece by piece would only delay that.
    let mut loader = ManuallyDrop::new(Loader::new(&args.workspace));
    let workspace = ManuallyDrop::new(loader.load());
    let validation = Validation::of(&workspace, args.require_verified);
    let text = if args.json {
        let tree = if args.tree {
            workspace.tree_rows()
        } else {
            Vec::new()
        };
        tree.into_iter()
            .chain(validation.rows())
            .map(|row| row.to_string())
            .collect::<Vec<_>>()
            .join("\n")
    } else {
        let colour = output::wants_colour(&std::io::stdout());
        let tree = if args.tree {
            workspace.tree() + "\n\n"
        } else {
            String::new()
        };
        tree + &validation.text(colour)
    };
    if args.json {
        output::line(&text)
    } else {
        output::styled_line(&text)
    }?;
    Ok(if validation.is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
