//! What an earlier run can answer in place of a model or a tool.

use std::collections::HashMap;

use crate::model::Reply;
use crate::run::{Call, Run, Source};

#[derive(Debug, Default)]
pub struct Recording {
    /// By key, with whether a model or a person gave it.
    pub(super) replies: HashMap<String, (Reply, Source)>,
    pub(super) results: HashMap<String, String>,
    /// A slot, and the text to put in it.
    pub(super) typed: Option<(String, String)>,
    /// A call that it cannot answer ends the run.
    pub offline: bool,
}

impl Recording {
    /// Everything that `run` got from its models and capability tools, whole and unredacted.
    pub fn of(run: &Run) -> Self {
        let usable = run
            .calls
            .iter()
            .filter(|call| call.replied && !call.redacted && call.start.source != Source::Typed);
        let results = run.tools.iter().filter_map(|tool| {
            let end = tool.end.as_ref().filter(|end| end.error.is_none() && !end.redacted)?;
            Some((tool.start.key.clone()?, end.result.clone()))
        });
        Self {
            replies: usable
                .map(|call| (call.start.key.clone(), (call.reply.clone(), Source::Replayed)))
                .collect(),
            results: results.collect(),
            ..Self::default()
        }
    }

    /// `run` up to its `call`, which is asked again or, with `typed`, answered by that text.
    /// Replies typed earlier in `run` are kept, so that a fork can be forked.
    pub fn forked(run: &Run, call: &Call, typed: Option<String>) -> Self {
        let mut recording = Self::of(run);
        let earlier =
            run.calls[..call.start.call].iter().filter(|earlier| earlier.start.source == Source::Typed);
        recording.replies.extend(
            earlier.map(|earlier| (earlier.start.key.clone(), (earlier.reply.clone(), Source::Typed))),
        );
        for later in &run.calls[call.start.call..] {
            if later.start.owner.task == call.start.owner.task && later.start.speaker == call.start.speaker {
                recording.replies.remove(&later.start.key);
            }
        }
        recording.typed = typed.map(|text| (call.start.slot.clone(), text));
        recording
    }

    /// A person wrote one of its replies.
    pub fn is_edited(&self) -> bool {
        self.typed.is_some() || self.replies.values().any(|(_, source)| *source == Source::Typed)
    }
}
