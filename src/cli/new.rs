//! `gatewatch new`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;

use crate::scaffold::{self, TemplateKind};

#[derive(clap::Args)]
#[command(after_help = templates_and_examples())]
pub struct Args {
    kind: TemplateKind,
    /// Its id and file name: lower-case letters, digits and hyphens
    name: String,
    /// [default: the template called NAME, else the first of its kind]
    #[arg(short, long)]
    template: Option<String>,
    /// The workspace to add it to
    #[arg(short, long, default_value = ".")]
    workspace: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let written = scaffold::new(
        &args.workspace,
        args.kind,
        &args.name,
        args.template.as_deref(),
    )?;
    super::init::print_written(&written)
}

fn templates_and_examples() -> String {
    let templates: String = TemplateKind::value_variants()
        .iter()
        .map(|kind| format!("  {kind:10}{}\n", kind.template_names()))
        .collect();
    format!(
        "Templates:
{templates}
Examples:
  gatewatch new schema router
  gatewatch new skill clippy --template lint"
    )
}
