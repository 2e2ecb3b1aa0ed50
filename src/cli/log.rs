//! The server's standard error, which a thread of its own writes, so that no job waits for it.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::output;
use crate::text::{counted, visible};
use crate::workspace::Diagnostic;

/// How much may wait for a slow reader before messages are left out.
const MOST_WAITING_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Log {
    backlog: Mutex<Backlog>,
    changed: Condvar,
}

#[derive(Default)]
struct Backlog {
    messages: Vec<String>,
    /// The size of the messages that are not written yet, with those that the thread has taken.
    bytes: usize,
    left_out: usize,
}

impl Log {
    pub fn start() -> Arc<Self> {
        let log = Arc::new(Self::default());
        let written = log.clone();
        std::thread::spawn(move || written.write_out());
        log
    }

    pub fn note(&self, text: &str) {
        self.add(visible(text).into_owned());
    }

    pub fn diagnostic(&self, problem: &Diagnostic) {
        self.add(output::rendered(problem));
    }

    /// Gives the reader a last moment to take what waits.
    pub fn flush(&self) {
        let deadline = Instant::now() + output::LAST_CALL;
        let is_behind = |backlog: &mut Backlog| backlog.bytes > 0;
        self.changed
            .wait_while_until(&mut self.backlog.lock(), is_behind, deadline);
    }

    fn add(&self, message: String) {
        let mut backlog = self.backlog.lock();
        if backlog.bytes < MOST_WAITING_BYTES {
            backlog.bytes += message.len();
            backlog.messages.push(message);
        } else {
            backlog.left_out += 1;
        }
        self.changed.notify_all();
    }

    fn write_out(&self) {
        let mut backlog = self.backlog.lock();
        loop {
            self.changed.wait_while(&mut backlog, |backlog| {
                backlog.messages.is_empty() && backlog.left_out == 0
            });
            let messages = std::mem::take(&mut backlog.messages);
            let left_out = std::mem::take(&mut backlog.left_out);
            MutexGuard::unlocked(&mut backlog, || {
                for message in &messages {
                    output::styled_note(message);
                }
                if left_out > 0 {
                    let count = counted(left_out, "message");
                    output::note(&format!("note: {count} left out, for want of a reader"));
                }
            });
            backlog.bytes -= messages.iter().map(String::len).sum::<usize>();
            self.changed.notify_all();
        }
    }
}
