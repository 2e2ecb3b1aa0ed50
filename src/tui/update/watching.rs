//! Keeping the screen true to the files: saves, previews and the re-check of stored outputs.

use std::time::Duration;

use super::{editing, history, proof, report, running};
use crate::engine::snapshot;
use crate::eval::recheck;
use crate::run::{Event, EventKind, Header, Run};
use crate::session::edited_since;
use crate::store::HistoryWatch;
use crate::tui::jobs::{Jobs, Lane};
use crate::tui::state::{App, Cursor, Feed, Node, Overlay, Pane, Project, Shown, Topic};
use crate::tui::text::Tone;
use crate::workspace::{Change, Loader, Watcher};

/// The watcher reports a change once it has settled, so one that a run's own tools made can come
/// just after the run has ended.
const SETTLING: Duration = Duration::from_millis(200);

/// They watch until they are dropped.
pub type Watchers = (Watcher, HistoryWatch);

pub fn start_watching(project: &Project, jobs: &Jobs, loader: Loader) -> Watchers {
    let (session, mailer) = (project.session.clone(), jobs.mailer.clone());
    let files = Watcher::start(loader, move |change| {
        session.apply(&change);
        mailer.then(|app, jobs| take_change(app, jobs, change));
    });
    (
        files,
        history::start_listing(project.session.history(), jobs),
    )
}

fn take_change(app: &mut App, jobs: &mut Jobs, change: Change) {
    let Some(project) = &mut app.project else {
        return;
    };
    if let Some(grid) = &mut project.eval {
        grid.is_outdated |= !matches!(change, Change::Notice(_));
    }
    match change {
        Change::Notice(notice) => return app.notify(notice, Tone::Warn),
        Change::OtherFile => proof::look_up_proven(app, jobs),
        Change::Reloaded(workspace) => {
            let had_errors = project.error_count() > 0;
            if project.reload(workspace) {
                start_recheck(project, jobs);
            }
            let has_errors = project.error_count() > 0;
            if has_errors {
                app.screen.raise(Pane::Problems);
                *app.screen.cursor_mut(Pane::Problems) = Cursor::default();
            } else if had_errors {
                app.notice = None;
                if app.screen.tab == Pane::Problems {
                    app.screen.raise(Pane::Final);
                }
            }
            refresh(app, jobs);
        }
    }
    let is_idle = app.own.is_none() && app.own_ended.is_none_or(|ended| ended.elapsed() > SETTLING);
    let is_wanted = app.project.as_ref().is_some_and(|project| {
        project.rerun_on_save && !project.is_stale(&app.shown.run.header.topology)
    });
    if is_wanted && is_idle && !app.is_typing() && running::finished(app).is_ok() {
        let outcome = running::rerun(app, jobs);
        report(app, outcome);
    }
}

fn refresh(app: &mut App, jobs: &mut Jobs) {
    let Some(project) = &app.project else { return };
    if app.shown.feed == Feed::Preview {
        let (name, node) = (&app.shown.run.header.topology, app.shown.node());
        let is_gone = project.error_count() == 0 && project.workspace.topology(name).is_err();
        let name = if is_gone || name.is_empty() {
            project.first_topology()
        } else {
            name
        };
        app.shown = Shown::new(outlined(project, name), Feed::Preview);
        if matches!(node, Node::Agent(index) if index < app.shown.run.header.snapshot.agents.len())
        {
            app.shown.pick(node, None);
        }
    }
    editing::remark(app);
    hold_to_today(app, jobs);
}

/// Finds out how the shown run stands against the files as they are now.
fn hold_to_today(app: &mut App, jobs: &mut Jobs) {
    judge_again(app);
    proof::look_up_proven(app, jobs);
    let Some(project) = &app.project else { return };
    let (session, run_id) = (project.session.clone(), app.shown.run.header.run_id.clone());
    let topology = project
        .topology(&app.shown.run.header.topology)
        .filter(|_| !run_id.is_empty())
        .cloned();
    let compare =
        move |_: &_| topology.and_then(|topology| edited_since(&session, &run_id, &topology).ok());
    jobs.compute(Lane::Edits, compare, |app, _, edited| {
        app.shown.edited_files = edited.unwrap_or_default()
    });
}

fn start_recheck(project: &Project, jobs: &mut Jobs) {
    let session = project.session.clone();
    jobs.compute(
        Lane::Recheck,
        move |cancel| recheck(&session, cancel),
        |app, _, outcome| {
            let Some(project) = &mut app.project else {
                return;
            };
            match outcome {
                Ok(found) if found.newly_failing.is_empty() && found.newly_passing.is_empty() => {
                    project.recheck = None;
                    if found.checked > 0 && found.unchecked.is_empty() {
                        app.notify(
                            format!(
                                "✓ Today's schemas break none of {} stored.",
                                crate::text::counted(found.checked, "output")
                            ),
                            Tone::Good,
                        );
                    }
                }
                Ok(found) => project.recheck = Some((found, 0)),
                Err(error) => app.notify(
                    format!("The stored outputs could not be checked: {error}"),
                    Tone::Warn,
                ),
            }
        },
    );
}

pub fn judge_again(app: &mut App) {
    let topology = app
        .project
        .as_ref()
        .and_then(|project| project.topology(&app.shown.run.header.topology));
    app.shown.judge_by(topology);
}

/// A run that has not started: the topology as it last resolved, redacted as a run's would be.
pub fn outlined(project: &Project, name: &str) -> Run {
    let snapshot = project
        .topology(name)
        .map(|topology| snapshot(topology, &project.overrides()))
        .unwrap_or_default();
    let mut kind = EventKind::RunStarted(Box::new(Header {
        topology: name.to_owned(),
        snapshot,
        ..Header::default()
    }));
    kind.redact(&project.session.redactor());
    Run::from_iter([Event { kind, at_us: 0 }])
}

pub fn preview(app: &mut App, jobs: &mut Jobs, name: &str) {
    if let Some(project) = &app.project {
        let (run, has_errors) = (outlined(project, name), project.error_count() > 0);
        display(app, jobs, Shown::new(run, Feed::Preview));
        app.screen.raise(if has_errors {
            Pane::Problems
        } else {
            Pane::Final
        });
    }
}

/// Puts `shown` on screen, and ends any opening or following of another run.
pub fn display(app: &mut App, jobs: &mut Jobs, shown: Shown) {
    jobs.take_lane(Lane::Open);
    replace_shown(app, jobs, shown);
}

/// An own run that is under way is kept, out of sight.
pub fn replace_shown(app: &mut App, jobs: &mut Jobs, shown: Shown) {
    let replaced = std::mem::replace(&mut app.shown, shown);
    if let Some(own) = app
        .own
        .as_mut()
        .filter(|own| own.id == replaced.run.header.run_id)
    {
        own.parked = Some(replaced);
    }
    // These name parts of the run that is gone.
    app.overlay.take_if(|open| match open {
        Overlay::Reader(reader) => matches!(reader.topic, Topic::Checks { .. } | Topic::Step(_)),
        Overlay::Prompt(prompt) => prompt.under.is_some(),
        _ => false,
    });
    app.screen.rewind();
    hold_to_today(app, jobs);
}
