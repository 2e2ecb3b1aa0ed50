//! Comparing the viewed run with another.

use super::list::RunList;
use crate::report::diff::diff_runs;
use crate::run::{Header, Origin};
use crate::session::{Session, redacted_run};
use crate::store;
use crate::store::RunRow;
use crate::tui::base::{
    ActionError, ActionResult, Background, BackgroundResult, Lane, Pane, Scene, Screen, Styled,
};

/// Starts the comparison, which arrives as `RunsCompared`.
pub fn compare(runs: &RunList, scene: &Scene, background: &mut Background) -> ActionResult {
    let header = &scene.ended_run()?.header;
    let other = counterpart(runs, &scene.screen, header).ok_or(ActionError::NoRunToCompare)?;
    let run_ids = [other.to_owned(), header.run_id.clone()];
    let session = scene.project()?.session.clone();
    background.compute(Lane::Diff, move |_| match diff_of(&session, run_ids) {
        Ok(text) => BackgroundResult::RunsCompared(text),
        Err(error) => BackgroundResult::Failed(error.into()),
    });
    Ok(())
}

/// The run that is selected in Runs, else the one that this run repeats, else the one before it.
fn counterpart<'a>(runs: &'a RunList, screen: &Screen, header: &'a Header) -> Option<&'a str> {
    if screen.focus == Pane::Runs
        && let Some(selected) = runs.selected(screen)
        && selected.run_id != header.run_id
    {
        return Some(&selected.run_id);
    }
    if let Origin::Rerun { of } | Origin::Fork { of, .. } | Origin::Rejudge { of } = &header.origin
    {
        return Some(of);
    }
    let is_earlier =
        |row: &&RunRow| row.topology == header.topology && row.started_ms < header.started_ms;
    Some(&runs.rows().iter().find(is_earlier)?.run_id)
}

fn diff_of(session: &Session, [one, other]: [String; 2]) -> Result<Styled, store::Error> {
    let mut runs = [redacted_run(session, &one)?, redacted_run(session, &other)?];
    runs.sort_by_key(|run| run.header.started_ms);
    let history = session.history();
    let files = runs.each_ref().map(|run| history.files(&run.header.run_id));
    let diff = diff_runs(&runs[0], &runs[1], files);
    Ok(diff.redacted(&session.redactor()).into())
}
