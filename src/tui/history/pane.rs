//! The Runs pane: the history, newest first.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::list::RunList;
use crate::report::tree::{Label, origin_name};
use crate::store::RunRow;
use crate::tui::base::{Ink, List, ListRow, Pane, Scene, Screen, Styled, brief, mark};

pub fn list<'a>(runs: &'a RunList, scene: &'a Scene) -> List<'a> {
    let empty = if scene.project.is_none() {
        "No workspace is open."
    } else if !runs.has_been_read() {
        ""
    } else if runs.filter().is_empty() {
        "No run yet."
    } else {
        "No run matches."
    };
    List {
        length: runs.rows().len(),
        row: Box::new(move |index| row(scene, &runs.rows()[index])),
        empty,
    }
}

pub fn caption(runs: &RunList, screen: &Screen) -> Styled {
    if runs.filter().is_empty() {
        screen.cursor(Pane::Runs).caption(runs.rows().len())
    } else {
        Styled::new(format!("/{}", runs.filter()), Ink::Accent)
    }
}

fn row(scene: &Scene, run: &RunRow) -> ListRow {
    let mut left = match run.status {
        Some(status) => mark(Label::of_status(status, run.checked)),
        None => Styled::new("▶", Ink::Accent),
    };
    let mut right = Styled::new(origin_name(&run.origin), Ink::Dim);
    left.push(
        format!(" {} ", when(run.started_ms, scene.now_ms)),
        Ink::Dim,
    );
    if run.run_id == scene.viewed.run.header.run_id {
        left.push(&run.topology, Ink::Accent);
        right.push("◂", Ink::Accent);
    } else {
        left.push(&run.topology, Ink::Plain);
    }
    if scene.screen.zoomed {
        left.push(format!("  {}  {}", run.run_id, brief(&run.input)), Ink::Dim);
    }
    ListRow { left, right }
}

/// The time of day for today, and else the date.
fn when(started_ms: i64, now_ms: i64) -> String {
    let local = |ms| {
        Timestamp::from_millisecond(ms)
            .unwrap_or_default()
            .to_zoned_datetime(TimeZone::system())
    };
    let started = local(started_ms);
    let is_today = started.date() == local(now_ms).date();
    let format = if is_today { "%H:%M" } else { "%m-%d" };
    started.strftime(format).to_string()
}
