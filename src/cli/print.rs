//! Printing a report, or the same facts as JSON.

use std::io;
use std::process::ExitCode;

use crossterm::style::Stylize;
use serde::Serialize;

use super::output;
use crate::report::{Report, Span, Tone};

pub fn report(report: &Report) -> io::Result<()> {
    if !output::wants_colour(&io::stdout()) {
        return output::styled_line(&report.to_string());
    }
    let lines = report
        .lines
        .iter()
        .map(|line| line.iter().map(painted).collect::<String>() + "\n");
    output::styled_line(&lines.collect::<String>())
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    output::line(&serde_json::to_string(value)?)
}

pub fn exit_code(passed: bool) -> ExitCode {
    if passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn painted(span: &Span) -> String {
    let text = span.text.as_str();
    match span.tone {
        Tone::Plain => text.stylize(),
        Tone::Dim => text.dim(),
        Tone::Heading => text.bold(),
        Tone::Good | Tone::Added => text.dark_green(),
        Tone::Bad | Tone::Removed => text.dark_red(),
        Tone::Warn => text.dark_yellow(),
    }
    .to_string()
}
