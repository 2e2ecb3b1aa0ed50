//! What a server or command logged, in bounded memory.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::MAX_LOG_BYTES;

/// How much of a log an error message quotes.
const QUOTED_LINES: usize = 8;
const QUOTED_BYTES: usize = 1000;

#[derive(Clone, Default)]
pub(super) struct Log(Arc<Mutex<LogTail>>);

#[derive(Default)]
struct LogTail {
    bytes: VecDeque<u8>,
    /// How many bytes were written since the last `take_new`, kept or not.
    unread: usize,
}

impl Log {
    fn tail(&self) -> MutexGuard<'_, LogTail> {
        self.0.lock()
    }

    pub fn write(&self, bytes: &[u8]) {
        let mut tail = self.tail();
        tail.unread = tail.unread.saturating_add(bytes.len());
        tail.bytes
            .extend(&bytes[bytes.len().saturating_sub(MAX_LOG_BYTES)..]);
        let excess = tail.bytes.len().saturating_sub(MAX_LOG_BYTES);
        tail.bytes.drain(..excess);
    }

    pub fn write_line(&self, line: &str) {
        self.write(format!("{line}\n").as_bytes());
    }

    /// What was written since this was last called, with any cut marked.
    pub fn take_new(&self) -> String {
        let mut tail = self.tail();
        let unread = std::mem::take(&mut tail.unread);
        let bytes = tail.bytes.make_contiguous();
        let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(unread)..]);
        if unread <= bytes.len() {
            return text.into_owned();
        }
        let kept = without_first_word(&text);
        format!(
            "[{} earlier bytes were not kept]\n{kept}",
            unread.saturating_sub(kept.len())
        )
    }

    /// The last lines, for an error to quote.
    pub fn end(&self) -> LogEnd {
        let mut tail = self.tail();
        let text = String::from_utf8_lossy(tail.bytes.make_contiguous());
        LogEnd(last_lines(&text).to_owned())
    }
}

/// The last lines of a log. It displays as a sentence to follow an error, or as nothing.
#[derive(Debug, Clone)]
pub struct LogEnd(String);

/// What comes between a message and the log that it quotes.
pub(super) const LOG_ENDS: &str = ". Its log ends:\n";

impl fmt::Display for LogEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_str() {
            "" => Ok(()),
            lines => write!(f, "{LOG_ENDS}{lines}"),
        }
    }
}

fn last_lines(text: &str) -> &str {
    let mut text = text.trim();
    if let Some((newline, _)) = text.rmatch_indices('\n').nth(QUOTED_LINES - 1) {
        text = &text[newline + 1..];
    }
    if text.len() <= QUOTED_BYTES {
        return text;
    }
    without_first_word(&text[text.ceil_char_boundary(text.len() - QUOTED_BYTES)..])
}

/// A cut may fall inside a secret, and the redactor would not recognise the half that is left.
fn without_first_word(cut: &str) -> &str {
    cut.split_once(char::is_whitespace)
        .map_or("", |(_, rest)| rest)
}
