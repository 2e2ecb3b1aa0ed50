//! Hands each result of background work to the features that it concerns.

use std::rc::Rc;

use super::actions::act;
use super::starting::{start, start_rerun};
use super::state::{App, Overlay, Work};
use super::tracing::show_path;
use super::viewing::{compare_with_files, open_stored, replace_viewed};
use crate::tui::base::{ActionResult, AgentRow, BackgroundResult, Feed, Ink, Styled, ViewedRun};
use crate::tui::gates::ProvenBindings;
use crate::tui::pager::Topic;
use crate::tui::running::RerunCause;
use crate::tui::{gates, watching};
use crate::workspace::Change;

pub fn take_result(app: &mut App, result: BackgroundResult) -> ActionResult {
    match result {
        BackgroundResult::OwnEvent(event) => {
            app.reply_draft.drop_if_used(&event);
            app.own_runs.take_event(&mut app.scene, event);
        }
        BackgroundResult::ApprovalAsked(request) => app.approvals.push(request),
        BackgroundResult::RerunPrepared(request) => start(app, Work::Run(request))?,
        BackgroundResult::RecentInputsRead(recent) => {
            if let Some(input) = app.launcher.finish_opening(&app.scene, recent) {
                app.overlay = Some(Overlay::Input(Box::new(input)));
            }
        }
        BackgroundResult::RunsListed(rows) => {
            let arrived = app.runs.take_rows(&mut app.scene.screen, rows);
            if let Some(run_id) = arrived
                && is_only_watching(app)
            {
                open_stored(app, run_id, Feed::Arrived, None);
            }
        }
        BackgroundResult::RunOpened { run, feed, at } => {
            replace_viewed(app, ViewedRun::new(*run, feed));
            if let Some(at) = at {
                app.scene.show(AgentRow::Task(at.task), Some(at.index));
            }
        }
        BackgroundResult::RunContinued { events, is_live } => {
            for event in events {
                app.scene.apply(event);
            }
            if !is_live {
                app.scene.viewed.interrupt();
            }
        }
        BackgroundResult::RunsCompared(diff) => present(app, "Diff of two runs", diff),
        BackgroundResult::ValuesTraced => {
            if let Some(action) = app.tracing.waiting.take() {
                app.scene.notice = None;
                act(app, action)?;
            }
        }
        BackgroundResult::PathFound(path) => show_path(app, *path),
        BackgroundResult::FilesChanged(change) => take_change(app, change)?,
        BackgroundResult::EditedFilesFound(files) => app.scene.viewed.edited_files = files,
        BackgroundResult::OutputsRechecked(found) => {
            app.changed_outputs.take_recheck(&mut app.scene, found)
        }
        BackgroundResult::ProvenBindingsFound { topology, bindings } => {
            app.proven = ProvenBindings { topology, bindings }
        }
        BackgroundResult::CanariesTried(report) => {
            app.prover.finish();
            present(app, "Canaries", report);
            gates::look_up_proven(&app.scene, &mut app.background);
        }
        BackgroundResult::CaseEnded(result) => {
            if let Some(grid) = &mut app.eval {
                grid.record(result);
            }
        }
        BackgroundResult::EvalEnded(report) => {
            if let Some(grid) = &mut app.eval {
                grid.finish(report);
            }
        }
        BackgroundResult::Failed(error) => return Err(error),
    }
    Ok(())
}

/// Someone who has only been watching wants to see a new run. Someone who is reading does not.
fn is_only_watching(app: &App) -> bool {
    let viewed = &app.scene.viewed;
    matches!(viewed.feed, Feed::Preview | Feed::Arrived)
        && viewed.is_following()
        && !viewed.is_live()
        && !app.own_runs.is_under_way()
        && app.overlay.is_none()
        && !app.is_typing()
}

/// Opens a report that took a while, unless that would take away what the user is typing.
fn present(app: &mut App, title: &'static str, text: Styled) {
    if !app.is_typing() {
        app.open_pager(Topic::Report {
            title,
            text: Rc::new(text),
        });
    }
}

fn take_change(app: &mut App, change: Change) -> ActionResult {
    match change {
        Change::Notice(notice) => {
            app.scene.notify(notice, Ink::Warn);
            return Ok(());
        }
        Change::OtherFile => gates::look_up_proven(&app.scene, &mut app.background),
        Change::Reloaded(workspace) => {
            watching::take_workspace(&mut app.scene, &mut app.background, workspace);
            app.check_editor();
            compare_with_files(app);
        }
    }
    if let Some(grid) = &mut app.eval {
        grid.is_outdated = true;
    }
    let can_rerun = app.scene.ended_run().is_ok() && !app.scene.is_stale();
    if app.rerun_on_save && can_rerun && !app.own_runs.may_be_writing() && !app.is_typing() {
        start_rerun(app, RerunCause::Save)?;
    }
    Ok(())
}
