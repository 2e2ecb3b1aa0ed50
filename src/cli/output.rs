//! Writing to standard output and standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};

use crate::text::visible;

/// Writes `text` and one newline to standard output: byte for byte to a pipe, and with its control
/// characters made visible to a terminal.
pub fn line(text: &str) -> io::Result<()> {
    match io::stdout().is_terminal() {
        true => styled_line(&visible(text)),
        false => styled_line(text),
    }
}

/// As [`line`], for text whose only escape sequences are our own.
pub fn styled_line(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let end: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
    let written = out
        .write_all(text.as_bytes())
        .and_then(|()| out.write_all(end));
    // A reader that has seen enough, such as `head`, is no error.
    written.or_else(|error| {
        if error.kind() == ErrorKind::BrokenPipe {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// Writes a line to standard error, with its control characters made visible.
pub fn note(text: &str) {
    styled_note(&visible(text));
}

/// As [`note`], for text whose only escape sequences are our own.
pub fn styled_note(text: &str) {
    // With standard error gone, there is nowhere left to say so.
    let _ = writeln!(io::stderr().lock(), "{text}");
}

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
