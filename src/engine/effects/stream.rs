//! Turns a model call's progress into events, holding back what may be the start of a secret.

use parking_lot::Mutex;

use crate::engine::recorder::Recorder;
use crate::model::{Finish, Progress};
use crate::redact::{WITHHELD, is_long_enough};
use crate::run::{CallId, EventKind};

pub(super) struct StreamRedactor<'a> {
    call: CallId,
    recorder: &'a Recorder<'a>,
    held: Mutex<HeldBack>,
}

/// What the current try has sent and the journal does not have yet.
#[derive(Default)]
struct HeldBack {
    text: String,
    reasoning: String,
    arguments: String,
    response: Option<(u16, String)>,
    saw_secret: bool,
}

impl<'a> StreamRedactor<'a> {
    pub fn new(call: CallId, recorder: &'a Recorder<'a>) -> Self {
        Self {
            call,
            recorder,
            held: Mutex::default(),
        }
    }

    pub fn pass_on(&self, progress: Progress) {
        let call = self.call;
        match progress {
            Progress::Sent(request) => {
                self.close_try(false);
                self.recorder.emit(EventKind::CallSent { call, request });
            }
            Progress::Retrying { reason, wait_ms } => {
                self.close_try(false);
                self.recorder.emit(EventKind::CallRetrying {
                    call,
                    reason,
                    wait_ms,
                });
            }
            Progress::Text(piece) => self.emit_text(self.release(&piece, |held| &mut held.text)),
            Progress::Reasoning(piece) => {
                self.emit_reasoning(self.release(&piece, |held| &mut held.reasoning))
            }
            // Arguments are shown only once they are whole, but a secret in them taints the body.
            Progress::Arguments(piece) => drop(self.release(&piece, |held| &mut held.arguments)),
            Progress::Received { status, body } => self.held.lock().response = Some((status, body)),
        }
    }

    /// Shows what was held back, now that the reply has ended.
    pub fn flush(&self, finish: Finish) {
        let mut held = self.held.lock();
        if finish != Finish::Complete {
            self.recorder.redactor.cut_off(&mut held.reasoning);
            self.recorder.redactor.cut_off(&mut held.text);
        }
        self.emit_reasoning(std::mem::take(&mut held.reasoning));
        self.emit_text(std::mem::take(&mut held.text));
    }

    /// Records the raw response of the try that has ended.
    pub fn close_try(&self, held_a_secret: bool) {
        let held = std::mem::take(&mut *self.held.lock());
        let Some((status, mut body)) = held.response else {
            return;
        };
        // A stream that broke off inside a secret shows most of it.
        let broke_off = [held.text, held.reasoning, held.arguments]
            .iter()
            .any(|text| is_long_enough(text));
        if held_a_secret || held.saw_secret || broke_off {
            body = WITHHELD.to_owned();
        }
        self.recorder.emit(EventKind::CallReceived {
            call: self.call,
            status,
            body,
        });
    }

    /// Adds `piece` to a channel, and takes out as much of the channel as is safe to show.
    fn release(&self, piece: &str, channel: fn(&mut HeldBack) -> &mut String) -> String {
        let held = &mut *self.held.lock();
        channel(held).push_str(piece);
        held.saw_secret |= self.recorder.redactor.finds(channel(held));
        self.recorder.redactor.release(channel(held))
    }

    fn emit_text(&self, text: String) {
        if !text.is_empty() {
            self.recorder.emit(EventKind::CallText {
                call: self.call,
                text,
            });
        }
    }

    fn emit_reasoning(&self, text: String) {
        if !text.is_empty() {
            self.recorder.emit(EventKind::CallReasoning {
                call: self.call,
                text,
            });
        }
    }
}
