//! The root of the tree: which run it is, what it cost and where it came from.

use super::{Label, OutcomeNode, Phrase, Quote, TaskNode};
use crate::report::trace::{unsourced_in_answer, unsourced_note};
use crate::run::{Origin, Run, RunUsage, Status};
use crate::text::{counted, duration, glimpse};

#[derive(Debug, Clone, Copy)]
pub struct RunNode<'a> {
    pub record: &'a Run,
}

impl<'a> RunNode<'a> {
    /// What stands before each of the [`Self::warnings`].
    pub const WARNING: &'static str = "warning: ";

    pub fn new(record: &'a Run) -> Self {
        Self { record }
    }

    pub fn id(self) -> Quote<'a> {
        Quote(&self.record.header.run_id)
    }

    pub fn topology(self) -> Quote<'a> {
        Quote(&self.record.header.topology)
    }

    pub fn input(self) -> Quote<'a> {
        Quote(&self.record.header.input)
    }

    pub fn state(self) -> Label {
        Label::of_run(self.record.status(), !self.record.is_unchecked())
    }

    /// The words of [`Self::state`] for a headline: "PASSED, unchecked".
    pub fn state_in_capitals(self) -> String {
        let words = self.state().words;
        let (status, qualifier) = words.split_at(words.find(',').unwrap_or(words.len()));
        status.to_uppercase() + qualifier
    }

    pub fn never_fired_note(self) -> Option<Phrase> {
        self.outcome()?.never_fired_note()
    }

    /// What the status means. A live run has no status, and an interrupted run's error says it.
    pub fn explanation(self) -> Option<&'static str> {
        Some(match self.record.status()? {
            Status::Passed if self.record.is_unchecked() => "nothing was checked",
            Status::Passed if self.record.is_direct_check() => {
                "this one reply passes today's checks; nothing else ran"
            }
            Status::Passed if self.never_fired_note().is_some() => {
                "every required check that fired passed"
            }
            Status::Passed => "every required check passed",
            Status::Failed => "the run could not finish",
            Status::Rejected => "a pre_input check refused the input",
            Status::Flagged => "a required check still fails",
            Status::Unverified => "a required check gave no usable verdict",
            Status::Invalid => "the answer never met its output_schema",
            Status::Cancelled => "stopped by the user",
            Status::Interrupted => return None,
        })
    }

    /// When it ran, what it cost, and where its words came from.
    pub fn facts(self) -> Phrase {
        let run = self.record;
        let mut facts = vec![local_time(run.header.started_ms)];
        facts.extend(spending(run.usage, run.elapsed_us));
        if let Some(price) = price(run.usage) {
            facts.push(price);
        }
        facts.extend(run.labels());
        if let Some(origin) = origin_phrase(&run.header.origin) {
            facts.push(origin.0);
        }
        Phrase(facts.join(" · "))
    }

    /// What providers charged, if any of them said.
    pub fn price(self) -> Option<String> {
        price(self.record.usage)
    }

    pub fn tasks(self) -> impl Iterator<Item = TaskNode<'a>> {
        let run = self.record;
        run.tasks.iter().map(|task| TaskNode::new(run, task))
    }

    /// The last version of `scope.json`.
    pub fn scope(self) -> Option<Quote<'a>> {
        self.record.scope().map(Quote)
    }

    /// "2 values in no source: 40%, ORD-7713", if the answer has any. It traces the answer, so it
    /// is too slow for a frame.
    pub fn unsourced_note(self) -> Option<Phrase> {
        let values = unsourced_in_answer(self.record);
        if values.is_empty() {
            return None;
        }
        let texts: Vec<&str> = values.iter().map(|value| value.text.as_str()).collect();
        let note = unsourced_note(values.len());
        Some(Phrase(format!(
            "{note}: {}",
            glimpse(&texts.join(", "), 200)
        )))
    }

    pub fn warnings(self) -> impl Iterator<Item = Quote<'a>> {
        self.record.warnings.iter().map(|warning| Quote(warning))
    }

    /// How the run ended, once it has.
    pub fn outcome(self) -> Option<OutcomeNode<'a>> {
        self.record.summary.as_ref().map(OutcomeNode::new)
    }
}

/// The model calls, tokens and time that a run took.
pub(super) fn spending(usage: RunUsage, elapsed_us: u64) -> [String; 3] {
    [
        counted(usage.model_calls, "model call"),
        tokens(usage.tokens()),
        duration(elapsed_us),
    ]
}

/// What providers charged for `usage`, if any of them said.
pub fn price(usage: RunUsage) -> Option<String> {
    usage.cost_usd.map(|cost| format!("${cost:.4}"))
}

/// "1200 tokens".
pub fn tokens(count: u64) -> String {
    format!("{count} tokens")
}

/// Why a run was made, in one word. It is empty for a run that was simply asked for.
pub fn origin_name(origin: &Origin) -> &'static str {
    match origin {
        Origin::Direct => "",
        Origin::Server { .. } => "server",
        Origin::Rerun { .. } => "rerun",
        Origin::Fork { edited: true, .. } => "edited",
        Origin::Fork { .. } => "fork",
        Origin::Rejudge { .. } => "re-judge",
        Origin::Eval { .. } => "eval",
        Origin::Canary { .. } => "canary",
    }
}

/// Why a run was made and from what, unless it was simply asked for.
pub fn origin_phrase(origin: &Origin) -> Option<Phrase> {
    let name = origin_name(origin);
    Some(Phrase(match origin {
        Origin::Direct => return None,
        Origin::Server { .. } => name.to_owned(),
        // The run's labels already say whether a fork was edited.
        Origin::Fork { of, .. } => format!("fork of {}", short_id(of)),
        Origin::Rerun { of } | Origin::Rejudge { of } => format!("{name} of {}", short_id(of)),
        Origin::Eval { set, case } => format!("{name} {set}/{case}"),
        Origin::Canary { file } => format!("{name} {file}"),
    }))
}

/// The start of an id, which is enough to name a run.
pub fn short_id(run_id: &str) -> &str {
    &run_id[..run_id.floor_char_boundary(8)]
}

/// "2026-03-01 14:02:07", in the user's time zone.
pub fn local_time(unix_ms: i64) -> String {
    let time = jiff::Timestamp::from_millisecond(unix_ms).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%F %T")
        .to_string()
}
