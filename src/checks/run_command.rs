//! `run-command`: a program's exit code as a verdict.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde::Deserialize;

use super::arguments::Arguments;
use super::verdict::{Decision, Verdict};
use crate::tools::{MAX_MESSAGE_BYTES, Program};

/// A backstop. The client's own limit, such as a skill's `timeout_seconds`, normally ends the call first.
const TIMEOUT: Duration = Duration::from_secs(3600);
/// How many bytes from the end of each output stream the agent is shown.
const QUOTED_BYTES: usize = 3000;
/// What a shell exits with when it could not run the real program.
const NOT_RUN: [i32; 2] = [126, 127];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    program: Option<String>,
}

/// The only programs that a call may run. A call picks one by name and adds nothing to its command.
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
            let argv =
                shell_words::split(command).with_context(|| format!("--program `{entry}`"))?;
            let name = name.trim();
            ensure!(
                !name.is_empty() && !name.contains(' ') && !argv.is_empty(),
                "--program `{entry}` is not NAME=COMMAND, as in 'tests=cargo test'"
            );
            ensure!(
                !argv
                    .iter()
                    .any(|word| matches!(word.as_str(), "&&" | "||" | "|" | ">")),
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
        let (name, program) = self.pick(arguments.settings::<Settings>()?.program)?;
        let exited = program
            .run(
                arguments.content().unwrap_or_default(),
                TIMEOUT,
                MAX_MESSAGE_BYTES,
            )
            .await?;
        if exited.code == 0 {
            return Ok(Verdict::pass(format!("`{name}` exited with code 0.")));
        }
        let output = format!("{}\n{}", ending(&exited.stdout), ending(&exited.stderr));
        let (code, output) = (exited.code, output.trim());
        if NOT_RUN.contains(&code) {
            return Err(format!(
                "`{name}` could not run (exit code {code}): {output}"
            ));
        }
        let advice = match output {
            "" => "It printed nothing.".to_owned(),
            _ => format!("Fix what it reports:\n{output}"),
        };
        Ok(Verdict::fail(
            format!("`{name}` exited with code {code}. {advice}"),
            Vec::new(),
        ))
    }

    fn pick(&self, wanted: Option<String>) -> Result<(&String, &Program), String> {
        let found = match &wanted {
            Some(name) => self.0.get_key_value(name),
            None => self.0.first_key_value().filter(|_| self.0.len() == 1),
        };
        found.ok_or_else(|| match wanted {
            None if !self.0.is_empty() => {
                let names: Vec<_> = self.0.keys().map(String::as_str).collect();
                format!("say which `program` to run: {}", names.join(", "))
            }
            _ => format!(
                "the program is not configured: add `--program '{}=COMMAND'` to this server's command",
                wanted.as_deref().unwrap_or("NAME")
            ),
        })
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
