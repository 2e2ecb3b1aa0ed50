//! Turns a model call's progress into events, holding back what may be the start of a secret.

use parking_lot::Mutex;

use super::recorder::Recorder;
use crate::model::{Finish, Progress};
use crate::redact::{WITHHELD, is_long_enough};
use crate::run::{CallId, EventKind};

pub(super) struct Relay<'a> {
    call: CallId,
    recorder: &'a Recorder,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    text: String,
    reasoning: String,
    arguments: String,
    response: Option<(u16, String)>,
    saw_secret: bool,
}

impl<'a> Relay<'a> {
    pub fn new(call: CallId, recorder: &'a Recorder) -> Self {
        Self {
            call,
            recorder,
            held: Mutex::default(),
        }
    }

    pub fn pass_on(&self, progress: Progress) {
        let call = self.call;
        let event = match progress {
            Progress::Sent(request) => {
                self.close_try(false);
                Some(EventKind::CallSent { call, request })
            }
            Progress::Retrying { reason, wait_ms } => {
                self.close_try(false);
                Some(EventKind::CallRetrying {
                    call,
                    reason,
                    wait_ms,
                })
            }
            Progress::Text(piece) => self
                .release(&piece, |held| &mut held.text)
                .map(|text| EventKind::CallText { call, text }),
            Progress::Reasoning(piece) => self
                .release(&piece, |held| &mut held.reasoning)
                .map(|text| EventKind::CallReasoning { call, text }),
            Progress::Arguments(piece) => {
                self.release(&piece, |held| &mut held.arguments);
                None
            }
            Progress::Received { status, body } => {
                self.held.lock().response = Some((status, body));
                None
            }
        };
        if let Some(event) = event {
            self.recorder.emit(event);
        }
    }

    fn release(&self, piece: &str, channel: fn(&mut Held) -> &mut String) -> Option<String> {
        let held = &mut *self.held.lock();
        channel(held).push_str(piece);
        held.saw_secret |= self.recorder.redactor.finds(channel(held));
        Some(self.recorder.redactor.release(channel(held))).filter(|text| !text.is_empty())
    }

    /// Shows what was held back, now that the reply has ended.
    pub fn flush(&self, finish: Finish) {
        let (call, held) = (self.call, &mut *self.held.lock());
        if finish != Finish::Complete {
            self.recorder.redactor.cut_off(&mut held.reasoning);
            self.recorder.redactor.cut_off(&mut held.text);
        }
        if !held.reasoning.is_empty() {
            self.recorder.emit(EventKind::CallReasoning {
                call,
                text: std::mem::take(&mut held.reasoning),
            });
        }
        if !held.text.is_empty() {
            self.recorder.emit(EventKind::CallText {
                call,
                text: std::mem::take(&mut held.text),
            });
        }
    }

    /// Records the raw response of the try that has ended.
    pub fn close_try(&self, held_a_secret: bool) {
        let held = std::mem::take(&mut *self.held.lock());
        // A stream that broke off inside a secret shows most of it.
        let broke_off = [held.text, held.reasoning, held.arguments]
            .iter()
            .any(|text| is_long_enough(text));
        if let Some((status, body)) = held.response {
            let body = if held_a_secret || held.saw_secret || broke_off {
                WITHHELD.to_owned()
            } else {
                body
            };
            self.recorder.emit(EventKind::CallReceived {
                call: self.call,
                status,
                body,
            });
        }
    }
}
