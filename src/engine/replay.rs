//! What an earlier run can answer in place of a model or a tool.

use std::collections::HashMap;

use crate::model::Reply;
use crate::run::{Call, ReplySource, Run};

#[derive(Debug, Default)]
pub struct ReplayCache {
    /// By key, with whether a model or a person gave it.
    pub(super) replies: HashMap<String, (Reply, ReplySource)>,
    pub(super) results: HashMap<String, String>,
    /// A slot, and the text to put in it.
    pub(super) typed: Option<(String, String)>,
    /// A call that it cannot answer ends the run.
    pub offline: bool,
}

impl ReplayCache {
    /// Everything that `run` got from its models and capability tools, whole and unredacted.
    pub fn of(run: &Run) -> Self {
        let usable = run.calls.iter().filter(|call| {
            call.replied && !call.redacted && call.start.source != ReplySource::Typed
        });
        let results = run.tools.iter().filter_map(|tool| {
            let end = tool
                .end
                .as_ref()
                .filter(|end| end.error.is_none() && !end.redacted)?;
            Some((tool.start.key.clone()?, end.result.clone()))
        });
        Self {
            replies: usable
                .map(|call| {
                    (
                        call.start.key.clone(),
                        (call.reply.clone(), ReplySource::Replayed),
                    )
                })
                .collect(),
            results: results.collect(),
            ..Self::default()
        }
    }

    /// `run` up to its `call`, which is asked again or, with `typed`, answered by that text.
    /// Replies typed earlier in `run` are kept, so that a fork can be forked.
    pub fn forked(run: &Run, call: &Call, typed: Option<String>) -> Self {
        let mut replay = Self::of(run);
        let earlier = run.calls[..call.start.call.index()]
            .iter()
            .filter(|earlier| earlier.start.source == ReplySource::Typed);
        replay.replies.extend(earlier.map(|earlier| {
            (
                earlier.start.key.clone(),
                (earlier.reply.clone(), ReplySource::Typed),
            )
        }));
        for later in &run.calls[call.start.call.index()..] {
            if later.start.owner.task == call.start.owner.task
                && later.start.speaker == call.start.speaker
            {
                replay.replies.remove(&later.start.key);
            }
        }
        replay.typed = typed.map(|text| (call.start.slot.clone(), text));
        replay
    }

    /// A person wrote one of its replies.
    pub fn is_edited(&self) -> bool {
        self.typed.is_some()
            || self
                .replies
                .values()
                .any(|(_, source)| *source == ReplySource::Typed)
    }
}
