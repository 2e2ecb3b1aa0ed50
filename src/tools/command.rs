//! Running a program to its end, within limits of time and output.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::log::Log;
use super::process::{Pipes, Process};
use super::{CommandError, CommandSpec, OutputParse, Program, ToolError, ToolOutput};
use crate::timer::{pause, within};

/// How long a process that the program left behind may keep the output open.
const STRAGGLER_WAIT: Duration = Duration::from_secs(1);

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([A-Za-z_][A-Za-z0-9_.]*)\}").expect("the pattern is valid"));

/// A program that ran to its own end.
#[derive(Debug)]
pub struct Exited {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandSpec {
    /// The names of the `{name}` placeholders in `argv`, each once.
    pub fn placeholders(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for word in &self.program.argv {
            for found in PLACEHOLDER.captures_iter(word) {
                let (_, [name]) = found.extract();
                if !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        names
    }

    /// Runs the command with `stdin` as its input. Dropping the future ends its process group.
    pub async fn run(&self, arguments: &Map<String, Value>, stdin: &str) -> ToolOutput {
        let log = Log::default();
        let ran = async {
            let program = self.filled(arguments)?;
            supervise(&program, stdin, self.timeout, self.max_output_bytes, &log).await
        };
        match ran.await {
            Ok((0, stdout)) => ToolOutput::new(self.parsed(stdout), log.take_new()),
            Ok((code, stdout)) => {
                let error = self.program.failure(CommandError::ExitCode(code), &log);
                ToolOutput {
                    text: stdout,
                    ..ToolOutput::new(Err(error), log.take_new())
                }
            }
            Err(error) => ToolOutput::new(Err(error), log.take_new()),
        }
    }

    /// The program with its placeholders filled. A value never becomes more than one argument.
    /// The command line with its placeholders filled in.
    pub fn filled(&self, arguments: &Map<String, Value>) -> Result<Program, ToolError> {
        let mut missing = self.placeholders();
        missing.retain(|name| arguments.get(*name).is_none_or(Value::is_null));
        if !missing.is_empty() {
            return Err(ToolError::MissingArguments {
                program: self.program.name().to_owned(),
                names: missing.into_iter().map(str::to_owned).collect(),
            });
        }
        let value = |found: &Captures<'_>| match &arguments[&found[1]] {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let argv = self
            .program
            .argv
            .iter()
            .map(|word| PLACEHOLDER.replace_all(word, value).into_owned());
        Ok(Program {
            argv: argv.collect(),
            ..self.program.clone()
        })
    }

    fn parsed(&self, stdout: String) -> Result<String, ToolError> {
        match self.parse {
            OutputParse::Text => Ok(stdout),
            OutputParse::Json => match serde_json::from_str::<IgnoredAny>(&stdout) {
                Ok(_) => Ok(stdout),
                Err(error) => Err(ToolError::NotJson {
                    program: self.program.name().to_owned(),
                    cause: Arc::new(error),
                }),
            },
            OutputParse::Lines => Ok(stdout
                .lines()
                .filter(|line| !line.is_empty())
                .collect::<Value>()
                .to_string()),
        }
    }
}

impl Program {
    /// Runs the program as it is written. It is an error only if it gives no exit code of its own.
    pub async fn run(
        &self,
        stdin: &str,
        timeout: Duration,
        max_output: usize,
    ) -> Result<Exited, ToolError> {
        let log = Log::default();
        let (code, stdout) = supervise(self, stdin, timeout, max_output, &log).await?;
        Ok(Exited {
            code,
            stdout,
            stderr: log.take_new(),
        })
    }

    fn failure(&self, cause: CommandError, log: &Log) -> ToolError {
        ToolError::Command {
            program: self.name().to_owned(),
            cause,
            log: log.end(),
        }
    }
}

/// Starts `program`, and gives its exit code and standard output if it ends in time.
async fn supervise(
    program: &Program,
    input: &str,
    timeout: Duration,
    max_output: usize,
    log: &Log,
) -> Result<(i32, String), ToolError> {
    let (process, pipes) = Process::start(program)?;
    let talking = communicate(process, pipes, input, max_output, log);
    within(timeout, talking)
        .await
        .unwrap_or(Err(CommandError::TimedOut(timeout)))
        .map_err(|cause| program.failure(cause, log))
}

/// Writes the input and reads both outputs at once, since a full pipe would block the program.
async fn communicate(
    mut process: Process,
    pipes: Pipes,
    input: &str,
    max_output: usize,
    log: &Log,
) -> Result<(i32, String), CommandError> {
    let Pipes {
        mut stdin,
        stdout,
        mut stderr,
    } = pipes;
    let mut output = Vec::new();
    let write_input = async move {
        // A program is free not to read its input.
        let _ = stdin.write_all(input.as_bytes()).await;
        Ok(())
    };
    let read_output = async {
        let mut bounded = stdout.take((max_output as u64).saturating_add(1));
        while bounded.read_buf(&mut output).await? > 0 {}
        if output.len() > max_output {
            return Err(CommandError::TooMuchOutput(max_output));
        }
        Ok(())
    };
    let read_log = async {
        let mut chunk = Vec::with_capacity(8192);
        while stderr.read_buf(&mut chunk).await? > 0 {
            log.write(&chunk);
            chunk.clear();
        }
        Ok(())
    };
    let only_stragglers_left = async {
        let _ = process.child.wait().await;
        pause(STRAGGLER_WAIT).await;
    };
    tokio::select! {
        biased;
        piped = async { tokio::try_join!(write_input, read_output, read_log) } => { piped?; }
        () = only_stragglers_left => {}
    }
    let status = process.child.wait().await?;
    let code = status.code().ok_or(CommandError::Killed(status))?;
    Ok((code, String::from_utf8_lossy(&output).into_owned()))
}
