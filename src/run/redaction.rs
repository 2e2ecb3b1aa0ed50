//! Takes secrets out of events.

use std::borrow::Cow;

use super::{CallEnd, EventKind, Header, SourceKind, Summary, ToolEnd};
use crate::gate::{Flag, ShapeError, Verdict};
use crate::model::{Finish, Sent};
use crate::redact::Redactor;

impl EventKind {
    /// Redacts every text that a user, model, tool or file can have written.
    pub fn redact(&mut self, redactor: &Redactor) {
        if redactor.is_idle() {
            return;
        }
        let mut hider = Hider::new(redactor);
        match self {
            Self::RunStarted(header) => hider.header(header),
            Self::RunEnded(summary) => summary.redact(redactor),
            Self::Warning { message: text }
            | Self::ScopeWritten { scope: text }
            | Self::TaskSkipped { reason: text, .. }
            | Self::FeedbackGiven { feedback: text, .. }
            | Self::CallText { text, .. }
            | Self::CallReasoning { text, .. }
            | Self::CallReceived { body: text, .. }
            | Self::CallRetrying { reason: text, .. } => hider.text(text),
            Self::InputRejected { input, errors, .. } => {
                hider.text(input);
                hider.errors(errors);
            }
            Self::SourceAdded(source) => {
                hider.text(&mut source.name);
                match &mut source.kind {
                    SourceKind::Prompt { text }
                    | SourceKind::Schema { text }
                    | SourceKind::Declaration { text } => hider.text(text),
                    SourceKind::Input | SourceKind::Tool { .. } => {}
                }
            }
            Self::TaskPlanned(task) => {
                hider.texts([&mut task.name, &mut task.instruction]);
                hider.texts(&mut task.waits_for);
            }
            Self::TaskEnded { error: text, .. } | Self::AttemptStarted { feedback: text, .. } => {
                hider.texts(text)
            }
            Self::TaskReported { failure, flags, .. } => {
                hider.texts(failure);
                hider.flags(flags);
            }
            Self::AttemptAnswered {
                shape: Some(shape), ..
            } => hider.errors(&mut shape.errors),
            Self::CallStarted(call) => {
                hider.texts([&mut call.provider, &mut call.model, &mut call.slot])
            }
            Self::CallSent { request, .. } => hider.request(request),
            Self::CallEnded { end, .. } => end.redact(redactor),
            Self::ToolStarted(tool) => hider.texts([&mut tool.name, &mut tool.arguments]),
            Self::ToolEnded { end, .. } => end.redact(redactor),
            Self::CheckEnded {
                verdict: Some(verdict),
                ..
            } => hider.verdict(verdict),
            Self::InputValidated
            | Self::TaskStarted { .. }
            | Self::AttemptAnswered { shape: None, .. }
            | Self::ApprovalAsked(_)
            | Self::ApprovalAnswered { .. }
            | Self::CheckStarted(_)
            | Self::CheckEnded { verdict: None, .. } => {}
        }
    }
}

impl CallEnd {
    pub fn redact(&mut self, redactor: &Redactor) {
        let mut hider = Hider::new(redactor);
        hider.texts(&mut self.error);
        if let Some(reply) = &mut self.reply {
            for call in &mut reply.tool_calls {
                hider.texts([&mut call.id, &mut call.name, &mut call.arguments]);
            }
            hider.texts([&mut reply.text, &mut reply.reasoning]);
            if reply.finish != Finish::Complete {
                self.redacted |= redactor.cut_off(&mut reply.text);
                self.redacted |= redactor.cut_off(&mut reply.reasoning);
            }
            if let Some(state) = &mut reply.provider_state {
                self.redacted |= redactor.value(state);
            }
        }
        self.redacted |= hider.has_hidden;
    }
}

impl ToolEnd {
    pub fn redact(&mut self, redactor: &Redactor) {
        let mut hider = Hider::new(redactor);
        hider.text(&mut self.result);
        // `redacted` speaks of the result alone.
        self.redacted |= hider.has_hidden;
        hider.text(&mut self.log);
        hider.texts(&mut self.error);
    }
}

impl Summary {
    pub fn redact(&mut self, redactor: &Redactor) {
        let mut hider = Hider::new(redactor);
        hider.flags(&mut self.flags);
        hider.texts(&mut self.output);
        hider.texts(&mut self.error);
        hider.texts(&mut self.warnings);
    }
}

/// Redacts texts in place, and remembers whether any held a secret.
struct Hider<'a> {
    redactor: &'a Redactor,
    has_hidden: bool,
}

impl<'a> Hider<'a> {
    fn new(redactor: &'a Redactor) -> Self {
        Self {
            redactor,
            has_hidden: false,
        }
    }

    fn text(&mut self, text: &mut String) {
        if let Cow::Owned(hidden) = self.redactor.text(text) {
            *text = hidden;
            self.has_hidden = true;
        }
    }

    fn texts<'t>(&mut self, texts: impl IntoIterator<Item = &'t mut String>) {
        for text in texts {
            self.text(text);
        }
    }

    fn header(&mut self, header: &mut Header) {
        self.text(&mut header.input);
        self.texts(&mut header.topology_version);
        for agent in &mut header.snapshot.agents {
            self.texts([&mut agent.prompt, &mut agent.provider, &mut agent.model]);
        }
        if let Some(overrides) = &mut header.overrides {
            for swap in [
                &mut overrides.chosen,
                &mut overrides.environment,
                &mut overrides.judge,
            ] {
                self.texts(&mut swap.provider);
                self.texts(&mut swap.model);
            }
        }
    }

    fn request(&mut self, request: &mut Sent) {
        self.texts([&mut request.url, &mut request.body]);
        self.texts(request.headers.iter_mut().map(|(_, value)| value));
        self.texts(&mut request.notes);
    }

    fn errors(&mut self, errors: &mut [ShapeError]) {
        for error in errors {
            self.texts([&mut error.pointer, &mut error.message]);
            if let Some(rule) = &mut error.rule {
                self.text(&mut rule.text);
            }
        }
    }

    fn verdict(&mut self, verdict: &mut Verdict) {
        self.text(&mut verdict.reasoning);
        self.texts(&mut verdict.suggested_response);
        for item in &mut verdict.items {
            self.text(&mut item.text);
            self.texts(&mut item.issue);
        }
    }

    fn flags(&mut self, flags: &mut [Flag]) {
        for flag in flags {
            self.text(&mut flag.reasoning);
            self.texts(&mut flag.items);
            self.texts(&mut flag.task);
        }
    }
}
