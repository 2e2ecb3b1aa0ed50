//! What a save changes on screen.

use std::sync::Arc;

use super::recheck::{ChangedOutputs, start_recheck};
use crate::session::edited_since;
use crate::tui::base::{
    Action, AgentRow, Background, BackgroundResult, Feed, Ink, Lane, ListCursor, Pane, Project,
    Scene, Styled, ViewedRun, hint_line, key_of,
};
use crate::workspace::{Loader, Watcher, Workspace};

/// Sends `FilesChanged` after every save, until the watcher is dropped.
pub fn watch_files(project: &Project, background: &Background, loader: Loader) -> Watcher {
    let session = project.session.clone();
    let mailer = background.mailer();
    Watcher::start(loader, move |change| {
        session.apply(&change);
        mailer.send(BackgroundResult::FilesChanged(change));
    })
}

/// Takes in the workspace as it resolves after a save.
pub fn take_workspace(scene: &mut Scene, background: &mut Background, workspace: Arc<Workspace>) {
    let had_errors = scene.has_errors();
    let Some(project) = &mut scene.project else {
        return;
    };
    let schemas_differ = project.reload(workspace);
    if schemas_differ {
        start_recheck(project, background);
    }
    if scene.viewed.feed == Feed::Preview {
        scene.viewed = refreshed_preview(project, &scene.viewed);
    }
    if scene.has_errors() {
        scene.screen.raise(Pane::Problems);
        *scene.screen.cursor_mut(Pane::Problems) = ListCursor::default();
    } else if had_errors {
        scene.notice = None;
        if scene.screen.tab == Pane::Problems {
            scene.screen.raise(Pane::Final);
        }
    }
}

fn refreshed_preview(project: &Project, old: &ViewedRun) -> ViewedRun {
    let mut name = old.run.header.topology.as_str();
    let is_gone = project.error_count() == 0 && project.workspace.topology(name).is_err();
    if is_gone || name.is_empty() {
        name = project.first_topology();
    }
    let mut preview = ViewedRun::new(project.unstarted_run(name), Feed::Preview);
    if let AgentRow::Agent(index) = old.row()
        && index < preview.run.header.snapshot.agents.len()
    {
        preview.pick(old.row(), None);
    }
    preview
}

/// Starts to compare the viewed run's files with today's, which ends in `EditedFilesFound`.
pub fn look_up_edited_files(scene: &Scene, background: &mut Background) {
    let Some(project) = &scene.project else {
        return;
    };
    let session = project.session.clone();
    let run_id = scene.viewed.run.header.run_id.clone();
    let topology = scene.topology().cloned();
    background.compute(Lane::EditedFiles, move |_| {
        let edited = match topology {
            Some(topology) if !run_id.is_empty() => {
                edited_since(&session, &run_id, &topology).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        BackgroundResult::EditedFilesFound(edited)
    });
}

/// The banner that names the edited files, unless an error or a broken output says more.
pub fn edited_banner(scene: &Scene, changed: &ChangedOutputs) -> Option<Styled> {
    let (first, rest) = scene.viewed.edited_files.split_first()?;
    if scene.has_errors() || (!changed.is_empty() && scene.viewed.breaks_anywhere_today()) {
        return None;
    }
    let mut line = Styled::new(format!("Edited since this run: {first}"), Ink::Warn);
    if !rest.is_empty() {
        line.push(format!(" and {} more", rest.len()), Ink::Warn);
    }
    let hint = hint_line(&[(key_of(Action::Rerun), "reruns")]);
    Some(line.with(" · ", Ink::Dim).then(&hint))
}
