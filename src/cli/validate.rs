//! `gatewatch validate`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use super::{output, print};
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
    if args.json {
        let mut rows = Vec::new();
        if args.tree {
            rows = workspace.tree_rows();
        }
        rows.extend(validation.rows());
        let lines: Vec<String> = rows.iter().map(ToString::to_string).collect();
        output::line(&lines.join("\n"))?;
    } else {
        let mut text = String::new();
        if args.tree {
            text = workspace.tree() + "\n\n";
        }
        text += &validation.text(output::wants_colour(&std::io::stdout()));
        output::styled_line(&text)?;
    }
    Ok(print::exit_code(validation.is_ok()))
}
