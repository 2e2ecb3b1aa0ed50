//! `run-command`: a program's exit code as a verdict.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde::Deserialize;

use super::arguments::Arguments;
use super::error::CheckError;
use super::verdict::{Decision, ToolVerdict};
use crate::tools::{MAX_MESSAGE_BYTES, Program, needs_shell};

/// The client's own limit, such as a skill's `timeout_seconds`, normally ends a call before this.
const TIMEOUT: Duration = Duration::from_secs(3600);
/// How many bytes from the end of each output stream the agent is shown.
const QUOTED_BYTES: usize = 3000;
/// What a shell exits with when it could not run the real program.
const NOT_RUN: [i32; 2] = [126, 127];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CommandSettings {
    program: Option<String>,
}

/// The only programs that a call may run. A call picks one by name, and cannot add arguments.
pub(super) struct Programs(BTreeMap<String, Program>);

impl Programs {
    pub fn parse(entries: &[String]) -> anyhow::Result<Self> {
        let cwd = std::env::current_dir()?;
        // Whoever started this server has already chosen its environment.
        let env: BTreeMap<_, _> = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        let mut programs = BTreeMap::new();
        for entry in entries {
            let (name, command) = entry.split_once('=').unwrap_or_default();
            let argv = crate::command_line::split(command)
                .with_context(|| format!("--program `{entry}`"))?;
            let name = name.trim();
            ensure!(
                !name.is_empty() && !name.contains(' ') && !argv.is_empty(),
                "--program `{entry}` is not NAME=COMMAND, as in 'tests=cargo test'"
            );
            ensure!(
                !needs_shell(command),
                "--program `{entry}` is run without a shell: write it as {name}=sh -c \"…\""
            );
            let program = Program {
                argv,
                cwd: cwd.clone(),
                env: env.clone(),
            };
            ensure!(
                programs.insert(name.to_owned(), program).is_none(),
                "--program `{name}` is given twice"
            );
        }
        Ok(Self(programs))
    }

    pub async fn check(&self, arguments: Arguments) -> Decision {
        let (name, program) = self.pick(arguments.settings::<CommandSettings>()?.program)?;
        let exited = program
            .run(
                arguments.content().unwrap_or_default(),
                TIMEOUT,
                MAX_MESSAGE_BYTES,
            )
            .await?;
        if exited.code == 0 {
            return Ok(ToolVerdict::pass(format!("`{name}` exited with code 0.")));
        }
        let output = format!("{}\n{}", ending(&exited.stdout), ending(&exited.stderr));
        let (code, output) = (exited.code, output.trim());
        if NOT_RUN.contains(&code) {
            return Err(CheckError::ProgramNotRun {
                name: name.clone(),
                code,
                output: output.to_owned(),
            });
        }
        let advice = match output {
            "" => "It printed nothing.".to_owned(),
            _ => format!("Fix what it reports:\n{output}"),
        };
        Ok(ToolVerdict::fail(
            format!("`{name}` exited with code {code}. {advice}"),
            Vec::new(),
        ))
    }

    /// The program that a call names. It need not name the only one.
    fn pick(&self, wanted: Option<String>) -> Result<(&String, &Program), CheckError> {
        let found = match &wanted {
            Some(name) => self.0.get_key_value(name),
            None if self.0.len() > 1 => {
                let configured = self.0.keys().cloned().collect();
                return Err(CheckError::ProgramNotChosen { configured });
            }
            None => self.0.first_key_value(),
        };
        found.ok_or(CheckError::ProgramNotConfigured { name: wanted })
    }
}

/// The end of an output, where test runners and linters sum up. It is cut between words.
fn ending(output: &str) -> String {
    let output = output.trim();
    match output.ceil_char_boundary(output.len().saturating_sub(QUOTED_BYTES)) {
        0 => output.to_owned(),
        cut => format!(
            "…{}",
            output[cut..].trim_start_matches(|c: char| !c.is_whitespace())
        ),
    }
}
