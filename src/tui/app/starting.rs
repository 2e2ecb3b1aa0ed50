//! Starting work that runs the workspace, once the user trusts what that can do.

use crossterm::event::KeyEvent;

use super::state::{App, Overlay, Work};
use super::viewing::start_run;
use crate::tui::base::{ActionResult, Ink};
use crate::tui::running::RerunCause;
use crate::tui::trust::Question;
use crate::tui::{evals, running};

/// Starts `work`, or asks first. Work that went round this would be refused by the session.
pub fn start(app: &mut App, work: Work) -> ActionResult {
    let workspace = app.scene.project()?.session.workspace();
    let exposure = workspace.exposure();
    if !app.trust.covers(&workspace.root, &exposure) {
        app.trust_question = Some((Question::new(exposure), work));
        return Ok(());
    }
    match work {
        Work::Run(request) => start_run(app, *request)?,
        // An editor stays open, with its text, if its run is refused.
        Work::RunFromEditor(request) => {
            start_run(app, *request)?;
            if let Some(Overlay::Input(_)) = app.overlay.take() {
                app.launcher.drop_draft();
            }
        }
        Work::Eval(set) => {
            app.eval = Some(evals::run_set(&app.scene, &mut app.background, &set)?);
            app.overlay = Some(Overlay::Evals);
        }
        Work::Prove => app.prover.start(&app.scene, &app.background)?,
    }
    Ok(())
}

pub fn start_rerun(app: &mut App, cause: RerunCause) -> ActionResult {
    match running::rerun(&app.scene, &mut app.background, cause)? {
        Some(request) => start(app, Work::Run(Box::new(request))),
        None => Ok(()),
    }
}

/// A yes covers the list that was shown. If a save has changed it meanwhile, `start` asks again.
pub fn take_trust_key(app: &mut App, key: KeyEvent) -> ActionResult {
    let Some((mut question, work)) = app.trust_question.take() else {
        return Ok(());
    };
    match question.take_key(&app.scene.screen, key) {
        None => app.trust_question = Some((question, work)),
        Some(false) => app.scene.notify("Nothing was started.", Ink::Dim),
        Some(true) => {
            let root = &app.scene.project()?.workspace.root;
            if let Err(error) = app.trust.grant(root, &question.exposure) {
                let notice = format!("Your answer holds only until you quit: {error}");
                app.scene.notify(notice, Ink::Warn);
            }
            start(app, work)?;
        }
    }
    Ok(())
}
