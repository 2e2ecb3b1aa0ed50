//! A call to a model.

use super::{Phrase, Quote};
use crate::run::{Call, ReplySource};
use crate::text::duration;

const NO_TOKEN_COUNT: &str = "no token count reported";

#[derive(Debug, Clone, Copy)]
pub struct CallNode<'a> {
    pub record: &'a Call,
}

impl<'a> CallNode<'a> {
    /// What is said of a reply that no model wrote.
    pub const GIVEN: &'static str = "given, not generated";

    pub fn new(record: &'a Call) -> Self {
        Self { record }
    }

    /// The agent or skill that made the call.
    pub fn speaker(self) -> Quote<'a> {
        Quote(&self.record.start.speaker)
    }

    pub fn model(self) -> Phrase {
        let start = &self.record.start;
        Phrase(model_name(&start.provider, &start.model))
    }

    /// The reply without a leading reasoning block.
    pub fn reply(self) -> Quote<'a> {
        Quote(self.record.text())
    }

    pub fn error(self) -> Option<Quote<'a>> {
        self.record.error.as_deref().map(Quote)
    }

    /// A person, a canary or a stored attempt supplied the reply.
    pub fn is_given(self) -> bool {
        self.record.start.source == ReplySource::Typed
    }

    /// The tokens and the time that it took up to `now_us`, or why it took none.
    pub fn cost(self, now_us: u64) -> String {
        match self.record.start.source {
            ReplySource::Live => {
                let time = self.record.span.until(now_us);
                let took = duration(time.end - time.start);
                let usage = self.record.reply.usage;
                match (usage.input_tokens, usage.output_tokens) {
                    (0, 0) => format!("{NO_TOKEN_COUNT} · {took}"),
                    (input, output) => format!("{input} in, {output} out · {took}"),
                }
            }
            ReplySource::Replayed => "replayed".to_owned(),
            ReplySource::Typed => Self::GIVEN.to_owned(),
        }
    }

    /// "120 tokens in (100 cached), 8 out".
    pub fn long_tokens(self) -> String {
        let usage = self.record.reply.usage;
        match (usage.input_tokens, usage.cached_tokens, usage.output_tokens) {
            (0, _, 0) => NO_TOKEN_COUNT.to_owned(),
            (input, 0, output) => format!("{input} tokens in, {output} out"),
            (input, cached, output) => format!("{input} tokens in ({cached} cached), {output} out"),
        }
    }

    /// Where the reply came from, as a sentence, if nothing was sent to a model.
    pub fn long_source(self) -> Option<&'static str> {
        match self.record.start.source {
            ReplySource::Live => None,
            ReplySource::Replayed => {
                Some("Replayed from the earlier run, whose request was the same. Nothing was sent.")
            }
            ReplySource::Typed => Some("This reply was given, not generated. Nothing was sent."),
        }
    }
}

/// "provider/model", or the provider alone where it has no models to choose from.
pub fn model_name(provider: &str, model: &str) -> String {
    if model.is_empty() {
        provider.to_owned()
    } else {
        format!("{provider}/{model}")
    }
}
