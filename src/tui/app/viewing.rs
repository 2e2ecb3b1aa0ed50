//! Putting another run on screen, which every feature has to follow.

use super::state::{App, Overlay, PromptPurpose};
use super::tracing::stop_waiting;
use crate::session::RunRequest;
use crate::tui::base::{ActionResult, AttemptRef, Feed, Lane, Pane, Scroll, ViewedRun};
use crate::tui::trace::Tracing;
use crate::tui::{gates, history, watching};

pub fn start_run(app: &mut App, request: RunRequest) -> ActionResult {
    let viewed = app
        .own_runs
        .start(&mut app.scene, &app.background, request)?;
    view_run(app, viewed);
    Ok(())
}

pub fn open_stored(app: &mut App, run_id: String, feed: Feed, at: Option<AttemptRef>) {
    history::open(&app.runs, &app.scene, &mut app.background, run_id, feed, at);
}

/// Shows a topology as it resolves, with no run.
pub fn view_topology(app: &mut App, name: &str) {
    let Some(project) = &app.scene.project else {
        return;
    };
    view_run(
        app,
        ViewedRun::new(project.unstarted_run(name), Feed::Preview),
    );
    let tab = if app.scene.has_errors() {
        Pane::Problems
    } else {
        Pane::Final
    };
    app.scene.screen.raise(tab);
}

/// Goes back to this process's run if it is out of sight, and follows the active agent again.
pub fn follow(app: &mut App) {
    if let Some(own) = app.own_runs.take_kept() {
        view_run(app, own);
    }
    app.scene.viewed.follow();
    app.scene.screen.output_scroll = Scroll::Home;
    app.gates_cursor.release();
}

/// Puts `viewed` on screen, and ends any opening or following of another run.
fn view_run(app: &mut App, viewed: ViewedRun) {
    app.background.take_lane(Lane::NextRun);
    replace_viewed(app, viewed);
}

pub fn replace_viewed(app: &mut App, viewed: ViewedRun) {
    let mut replaced = std::mem::replace(&mut app.scene.viewed, viewed);
    app.scene.viewed.keep_traces_of(&mut replaced);
    app.own_runs.keep_if_own(replaced);
    let is_outdated = match &app.overlay {
        Some(Overlay::Pager(pager)) => pager.topic.is_part_of_run(),
        Some(Overlay::Prompt(_, PromptPurpose::Search { under })) => under.is_some(),
        Some(Overlay::Path) => true,
        _ => false,
    };
    if is_outdated {
        app.overlay = None;
    }
    stop_waiting(app);
    app.tracing = Tracing::default();
    app.scene.screen.rewind();
    app.gates_cursor.release();
    compare_with_files(app);
}

/// Finds out how the viewed run stands against the files as they are now.
pub fn compare_with_files(app: &mut App) {
    app.scene.judge_by_todays_schemas();
    gates::look_up_proven(&app.scene, &mut app.background);
    watching::look_up_edited_files(&app.scene, &mut app.background);
}
