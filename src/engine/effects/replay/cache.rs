//! What an earlier run got from its models and tools.

use std::collections::HashMap;

use crate::model::{Finish, Reply};
use crate::run::{Call, EarlierWrite, ReplySource, Run, ToolEnd};
use crate::tools::SideEffects;

#[derive(Debug, Default)]
pub struct ReplayCache {
    /// Each reply by its call's key.
    pub(super) replies: HashMap<String, StoredReply>,
    /// The outcome of each program that ran, by its call's key.
    pub(super) results: HashMap<String, StoredResult>,
    /// Every call that may have written, in that run or in one that it was a rerun of.
    pub(super) writes: Vec<EarlierWrite>,
    pub(super) typed: Option<TypedReply>,
    /// A call that the cache cannot answer ends the run.
    pub offline: bool,
    /// Every tool call is made again, and not answered from the cache.
    pub live_tools: bool,
}

#[derive(Debug)]
pub(super) struct StoredReply {
    pub reply: Reply,
    pub source: ReplySource,
    /// The reply was of no use, so that only asking again could mend the run.
    pub is_dud: bool,
}

#[derive(Debug)]
pub(super) struct StoredResult {
    pub end: ToolEnd,
    /// The state of the files that its command line named, if that was recorded.
    pub files: Option<String>,
}

/// A person's reply for the call in one slot, whatever that call asks.
#[derive(Debug)]
pub(super) struct TypedReply {
    pub slot: String,
    pub text: String,
}

impl ReplayCache {
    pub fn of(run: &Run) -> Self {
        let mut cache = Self {
            writes: run.header.earlier_writes.clone(),
            ..Self::default()
        };
        for call in &run.calls {
            if call.replied && !call.redacted && call.start.source != ReplySource::Typed {
                cache.keep(call, ReplySource::Replayed, is_dud(run, call));
            }
        }
        for tool in &run.tools {
            let start = &tool.start;
            let was_refused = tool.end.as_ref().is_some_and(|end| end.refused);
            if !start.is_skill || start.owner.for_check.is_some() || was_refused {
                continue;
            }
            if let (Some(key), Some(end)) = (&start.key, &tool.end) {
                let result = StoredResult {
                    end: end.clone(),
                    files: start.files.clone(),
                };
                cache.results.insert(key.clone(), result);
            }
            // Format 1 did not record effects, so any of its calls may have written.
            let is_unknown = run.header.migrated_from.is_some();
            if start.effects.map_or(is_unknown, SideEffects::may_write) {
                cache.writes.push(EarlierWrite::new(
                    &start.name,
                    &start.arguments,
                    start.effects,
                ));
            }
        }
        cache.writes.sort_by(|one, other| {
            (&one.skill, &one.arguments).cmp(&(&other.skill, &other.arguments))
        });
        cache.writes.dedup();
        cache
    }

    /// `run` up to its `call`, which is asked again or, with `typed`, answered by that text.
    /// Replies typed earlier in `run` are kept, so that a fork can be forked.
    pub fn forked(run: &Run, call: &Call, typed: Option<String>) -> Self {
        let mut cache = Self::of(run);
        let (before, from_here) = run.calls.split_at(call.start.call.index());
        for earlier in before {
            if earlier.start.source == ReplySource::Typed {
                cache.keep(earlier, ReplySource::Typed, false);
            }
        }
        for later in from_here {
            if later.start.owner.task == call.start.owner.task
                && later.start.speaker == call.start.speaker
            {
                cache.replies.remove(&later.start.key);
            }
        }
        cache.typed = typed.map(|text| TypedReply {
            slot: call.start.slot.clone(),
            text,
        });
        cache
    }

    /// A person wrote one of its replies.
    pub fn is_edited(&self) -> bool {
        self.typed.is_some()
            || self
                .replies
                .values()
                .any(|stored| stored.source == ReplySource::Typed)
    }

    pub(in crate::engine) fn writes(&self) -> &[EarlierWrite] {
        &self.writes
    }

    fn keep(&mut self, call: &Call, source: ReplySource, is_dud: bool) {
        let stored = StoredReply {
            reply: call.reply.clone(),
            source,
            is_dud,
        };
        self.replies.insert(call.start.key.clone(), stored);
    }
}

/// The reply left its check with no usable verdict, or was blank where no correction could follow.
fn is_dud(run: &Run, call: &Call) -> bool {
    let owner = call.start.owner;
    if let Some(check) = owner.for_check {
        return run.checks[check]
            .outcome()
            .is_some_and(|outcome| !outcome.is_usable());
    }
    let reply = &call.reply;
    let is_blank = reply.finish == Finish::Complete
        && reply.tool_calls.is_empty()
        && call.text().trim().is_empty();
    let mut attempts = run.tasks[owner.task].attempts.iter();
    is_blank && !attempts.any(|attempt| attempt.answer == Some(call.start.call))
}
