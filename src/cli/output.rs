//! Writing to standard output and standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::time::Duration;

use crate::text::visible;
use crate::workspace::Diagnostic;

/// How long a reader gets to take what is left, once gatewatch has been told to stop.
pub const LAST_CALL: Duration = Duration::from_secs(2);

/// Writes `text` and one newline to standard output: byte for byte to a pipe, and with its control
/// characters made visible to a terminal.
pub fn line(text: &str) -> io::Result<()> {
    if io::stdout().is_terminal() {
        styled_line(&visible(text))
    } else {
        styled_line(text)
    }
}

/// As [`line`], for text whose only escape sequences are our own.
pub fn styled_line(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let end: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
    let written = out
        .write_all(text.as_bytes())
        .and_then(|()| out.write_all(end));
    unless_reader_left(written)
}

/// A reader that has seen enough and closed the pipe, such as `head`, is no error.
pub fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Writes a line to standard error, with its control characters made visible.
pub fn note(text: &str) {
    styled_note(&visible(text));
}

/// Writes a problem in a workspace's files to standard error.
pub fn diagnostic(problem: &Diagnostic) {
    styled_note(&rendered(problem));
}

/// A problem in a workspace's files, as standard error shows it.
pub fn rendered(problem: &Diagnostic) -> String {
    problem.render(wants_colour(&io::stderr()))
}

/// As [`note`], for text whose only escape sequences are our own.
pub fn styled_note(text: &str) {
    // With standard error gone, there is nowhere left to say so.
    let _ = writeln!(io::stderr().lock(), "{text}");
}

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
