//! Takes secrets out of events.

use std::borrow::Cow;

use super::{CallEnd, EventKind, Summary, ToolEnd};
use crate::gate::{Flag, ShapeError, Verdict};
use crate::model::Finish;
use crate::redact::Redactor;

impl EventKind {
    /// Redacts every text that a user, model, tool or file can have written.
    pub fn redact(&mut self, redactor: &Redactor) {
        if redactor.is_idle() {
            return;
        }
        let hide = Hide(redactor);
        match self {
            Self::RunStarted(header) => {
                hide.all([&mut header.input]);
                for agent in &mut header.snapshot.agents {
                    hide.all([&mut agent.prompt, &mut agent.provider, &mut agent.model]);
                }
                true
            }
            Self::RunEnded(summary) => hide.summary(summary),
            Self::Warning { message: text }
            | Self::ScopeWritten { scope: text }
            | Self::TaskSkipped { reason: text, .. }
            | Self::CallText { text, .. }
            | Self::CallReasoning { text, .. }
            | Self::CallReceived { body: text, .. }
            | Self::CallRetrying { reason: text, .. } => hide.all([text]),
            Self::InputRejected { input, errors, .. } => hide.errors(errors) | hide.all([input]),
            Self::TaskPlanned(task) => {
                hide.all([&mut task.name, &mut task.instruction]) | hide.all(&mut task.waits_for)
            }
            Self::TaskEnded { error: text, .. } | Self::AttemptStarted { feedback: text, .. } => {
                hide.all(text)
            }
            Self::TaskReported { failure, flags, .. } => hide.all(failure) | hide.flags(flags),
            Self::AttemptAnswered { shape, .. } => shape
                .as_mut()
                .is_some_and(|shape| hide.errors(&mut shape.errors)),
            Self::CallStarted(call) => {
                hide.all([&mut call.provider, &mut call.model, &mut call.slot])
            }
            Self::CallSent { request, .. } => {
                hide.all([&mut request.url, &mut request.body]);
                hide.all(
                    request
                        .headers
                        .iter_mut()
                        .map(|(_, value)| value)
                        .chain(&mut request.notes),
                )
            }
            Self::CallEnded { end, .. } => hide.call_end(end),
            Self::ToolStarted(tool) => hide.all([&mut tool.name, &mut tool.arguments]),
            Self::ToolEnded { end, .. } => hide.tool_end(end),
            Self::CheckEnded { verdict, .. } => verdict
                .as_mut()
                .is_some_and(|verdict| hide.verdict(verdict)),
            Self::InputValidated | Self::TaskStarted { .. } | Self::CheckStarted(_) => false,
        };
    }
}

impl CallEnd {
    pub fn redact(&mut self, redactor: &Redactor) {
        Hide(redactor).call_end(self);
    }
}

impl ToolEnd {
    pub fn redact(&mut self, redactor: &Redactor) {
        Hide(redactor).tool_end(self);
    }
}

impl Summary {
    pub fn redact(&mut self, redactor: &Redactor) {
        Hide(redactor).summary(self);
    }
}

/// Each method says whether it hid anything.
struct Hide<'a>(&'a Redactor);

impl Hide<'_> {
    fn all<'t>(&self, texts: impl IntoIterator<Item = &'t mut String>) -> bool {
        let mut found = false;
        for text in texts {
            if let Cow::Owned(hidden) = self.0.text(text) {
                (*text, found) = (hidden, true);
            }
        }
        found
    }

    fn errors(&self, errors: &mut [ShapeError]) -> bool {
        self.all(errors.iter_mut().flat_map(|error| {
            [&mut error.pointer, &mut error.message]
                .into_iter()
                .chain(error.rule.as_mut().map(|rule| &mut rule.text))
        }))
    }

    fn verdict(&self, verdict: &mut Verdict) -> bool {
        let items = verdict
            .items
            .iter_mut()
            .flat_map(|item| [&mut item.text].into_iter().chain(&mut item.issue));
        self.all(
            items
                .chain([&mut verdict.reasoning])
                .chain(&mut verdict.suggested_response),
        )
    }

    fn call_end(&self, end: &mut CallEnd) -> bool {
        end.redacted |= self.all(&mut end.error);
        if let Some(reply) = &mut end.reply {
            let calls = reply
                .tool_calls
                .iter_mut()
                .flat_map(|call| [&mut call.id, &mut call.name, &mut call.arguments]);
            end.redacted |= self.all(calls.chain([&mut reply.text, &mut reply.reasoning]));
            if reply.finish != Finish::Complete {
                end.redacted |=
                    self.0.cut_off(&mut reply.text) | self.0.cut_off(&mut reply.reasoning);
            }
            end.redacted |= reply
                .provider_state
                .as_mut()
                .is_some_and(|state| self.0.value(state));
        }
        end.redacted
    }

    fn tool_end(&self, end: &mut ToolEnd) -> bool {
        end.redacted |= self.all([&mut end.result]);
        self.all([&mut end.log].into_iter().chain(&mut end.error))
    }

    fn flags(&self, flags: &mut [Flag]) -> bool {
        self.all(flags.iter_mut().flat_map(|flag| {
            flag.items
                .iter_mut()
                .chain([&mut flag.reasoning])
                .chain(&mut flag.task)
        }))
    }

    fn summary(&self, summary: &mut Summary) -> bool {
        self.flags(&mut summary.flags)
            | self.all(
                summary
                    .output
                    .iter_mut()
                    .chain(&mut summary.error)
                    .chain(&mut summary.warnings),
            )
    }
}
