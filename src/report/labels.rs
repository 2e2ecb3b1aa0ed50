//! How reports, exports and lists name the parts of a run.

use super::lines::short_id;
use super::{Line, Span, Tone};
use crate::run::{Attempt, Cause, Origin, Run, Task, TaskState};
use crate::text::{counted, duration};

pub(crate) fn title(run: &Run) -> Line {
    let id = Tone::Dim.of(format!("  run {}", run.header.run_id));
    vec![
        Tone::Heading.of(format!("{}  ", run.header.topology)),
        Span::status(run.status(), !run.is_unchecked()),
        id,
    ]
}

/// When it ran, what it cost, and where its words came from.
pub(crate) fn facts(run: &Run) -> Vec<String> {
    let mut facts = vec![
        local_time(run.header.started_ms),
        counted(run.usage.model_calls, "model call"),
        format!("{} tokens", run.usage.tokens()),
        duration(run.elapsed_us),
    ];
    facts.extend(run.usage.cost_usd.map(|cost| format!("${cost:.4}")));
    facts.extend(
        run.labels()
            .into_iter()
            .chain(origin_label(&run.header.origin)),
    );
    facts
}

/// "2026-03-01 14:02:07", in the user's time zone.
pub fn local_time(unix_ms: i64) -> String {
    let time = jiff::Timestamp::from_millisecond(unix_ms).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%F %T")
        .to_string()
}

/// Why a run was made, unless it was simply asked for.
pub fn origin_label(origin: &Origin) -> Option<String> {
    Some(match origin {
        Origin::Direct => return None,
        Origin::Server => "server".to_owned(),
        Origin::Rerun { of } => format!("rerun of {}", short_id(of)),
        Origin::Fork { of, .. } => format!("fork of {}", short_id(of)),
        Origin::Rejudge { of } => format!("re-judge of {}", short_id(of)),
        Origin::Eval { set, case } => format!("eval {set}/{case}"),
        Origin::Canary { file } => format!("canary {file}"),
    })
}

/// A task's path, with its agent where the path does not say it.
pub(crate) fn task_name(run: &Run, task: &Task) -> String {
    match task.start.name == task.start.agent {
        true => run.path(task),
        false => format!("{} ({})", run.path(task), task.start.agent),
    }
}

pub(crate) fn task_state(run: &Run, task: &Task) -> Span {
    match task.state {
        TaskState::Waiting => Tone::Dim.of("waiting"),
        TaskState::Running => Span::status(None, false),
        TaskState::Skipped => Tone::Warn.of("skipped"),
        TaskState::Ended(status) => Span::status(Some(status), run.checked(task)),
    }
}

pub(crate) fn attempt_name(index: usize, attempt: &Attempt) -> String {
    let cause = match attempt.cause {
        Cause::First => String::new(),
        Cause::Correction { round, of } => format!(", correction {round}/{of}"),
        Cause::Revision { round, of } => format!(", revision {round}/{of}"),
        Cause::SentBack => ", sent back".to_owned(),
        Cause::Synthesis => ", synthesis".to_owned(),
    };
    format!("attempt {}{cause}", index + 1)
}

pub fn model_name(provider: &str, model: &str) -> String {
    if model.is_empty() {
        provider.to_owned()
    } else {
        format!("{provider}/{model}")
    }
}
