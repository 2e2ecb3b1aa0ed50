//! The Runs pane: the history, newest first.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{List, ListRow};
use crate::run::Origin;
use crate::store::RunRow;
use crate::tui::state::App;
use crate::tui::text::{Styled, Tone};

pub fn list(app: &App) -> List<'_> {
    let runs = app
        .project
        .as_ref()
        .map_or(&[][..], |project| project.runs());
    let empty = match &app.project {
        Some(project) if project.runs.is_none() => "",
        Some(project) if !project.filter.is_empty() => "No run matches.",
        Some(_) => "No run yet.",
        None => "No workspace is open.",
    };
    List {
        length: runs.len(),
        row: Box::new(move |index| row(app, &runs[index])),
        empty,
    }
}

fn row(app: &App, run: &RunRow) -> ListRow {
    let mark = run.status.map_or_else(
        || Styled::new("▶", Tone::Accent),
        |status| super::agents::status_mark(status, run.checked),
    );
    let is_shown = run.run_id == app.shown.run.header.run_id;
    let left = mark.with(format!(" {} ", when(run.started_ms, app.now_ms)), Tone::Dim);
    let left = left.with(
        &run.topology,
        if is_shown { Tone::Accent } else { Tone::Plain },
    );
    let origin = Styled::new(origin_name(&run.origin), Tone::Dim)
        .with(if is_shown { "◂" } else { "" }, Tone::Accent);
    ListRow {
        left: left.with(
            if app.screen.zoomed {
                format!("  {}  {}", &run.run_id, super::brief(&run.input))
            } else {
                String::new()
            },
            Tone::Dim,
        ),
        right: origin,
    }
}

pub fn origin_name(origin: &Origin) -> &'static str {
    match origin {
        Origin::Direct => "",
        Origin::Server => "server",
        Origin::Rerun { .. } => "rerun",
        Origin::Fork { edited: true, .. } => "edited",
        Origin::Fork { .. } => "fork",
        Origin::Rejudge { .. } => "re-judge",
        Origin::Eval { .. } => "eval",
        Origin::Canary { .. } => "canary",
    }
}

/// The time of day for today, and else the date.
fn when(started_ms: i64, now_ms: i64) -> String {
    let local = |ms| {
        Timestamp::from_millisecond(ms)
            .unwrap_or_default()
            .to_zoned_datetime(TimeZone::system())
    };
    let started = local(started_ms);
    started
        .strftime(if started.date() == local(now_ms).date() {
            "%H:%M"
        } else {
            "%m-%d"
        })
        .to_string()
}
