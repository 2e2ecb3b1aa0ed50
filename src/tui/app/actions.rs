//! What each action of the key table does among the panes.

use super::panes::{areas, move_in};
use super::selection::{file_to_edit, text_to_copy};
use super::starting::{start, start_rerun};
use super::state::{App, Overlay, Pick, PromptPurpose, TerminalRequest, Work};
use super::tracing::open_path;
use super::viewing::{follow, open_stored};
use crate::tui::base::{Action, ActionError, ActionResult, Feed, OutputView, Pane, Scroll};
use crate::tui::fork::ReplyEditor;
use crate::tui::pager::Topic;
use crate::tui::running::RerunCause;
use crate::tui::{evals, fork, history, launch, output, proof, running, search, trace};

pub fn act(app: &mut App, action: Action) -> ActionResult {
    let focus = app.scene.screen.focus;
    match action {
        Action::Run => app.launcher.open(&app.scene, &mut app.background)?,
        Action::Rerun => start_rerun(app, RerunCause::Key)?,
        Action::ToggleRerunOnSave => {
            app.scene.project()?;
            app.rerun_on_save = !app.rerun_on_save;
        }
        Action::PickTopology => {
            app.open_picker(launch::topology_picker(&app.scene)?, Pick::Topology)
        }
        Action::PickModel => app.open_picker(launch::provider_picker(&app.scene)?, Pick::Provider),
        Action::Fork => start(app, Work::Run(fork::ask_again(&app.scene)?.into()))?,
        Action::TypeReply => {
            let reply = ReplyEditor::open(&mut app.scene, &app.reply_draft)?;
            app.overlay = Some(Overlay::Reply(Box::new(reply)));
        }
        Action::Rejudge => start(app, Work::Run(running::rejudge(&app.scene)?.into()))?,
        Action::Move(motion) => move_in(app, focus, motion),
        Action::Sideways(by) if focus.is_tab() => app.scene.screen.step_tab(by),
        Action::Sideways(by) | Action::Attempt(by) => output::step_attempt(&mut app.scene, by),
        Action::CyclePane(by) => app.scene.screen.cycle_focus(by),
        Action::Focus(pane) => app.scene.screen.focus_on(pane),
        Action::Open if focus == Pane::Runs => open_selected_run(app)?,
        Action::Open if trace::selected_value(&app.scene).is_some() => open_path(app)?,
        Action::Open => open_selected(app),
        Action::Back => back(app),
        Action::Next(by) if app.scene.search.is_some() => {
            let areas = areas(app);
            search::next_match(&mut app.scene, &areas, by > 0)?;
        }
        Action::Next(by) => search::next_failure(&mut app.scene, by > 0)?,
        Action::NextBroken => open_next_changed_output(app)?,
        Action::Follow => follow(app),
        Action::Search if focus == Pane::Runs && app.scene.project.is_some() => {
            app.open_prompt(app.runs.filter_prompt(), PromptPurpose::Filter);
        }
        Action::Search => app.open_prompt(search::prompt(), PromptPurpose::Search { under: None }),
        Action::Zoom => app.scene.screen.zoomed = !app.scene.screen.zoomed,
        Action::Tile => output::toggle_tiles(&mut app.scene),
        Action::Show(view) => output::toggle_view(&mut app.scene, view)?,
        Action::Trace => open_path(app)?,
        Action::NextValue(by) => app.tracing.step(&mut app.scene, by)?,
        Action::DiffRuns => history::compare(&app.runs, &app.scene, &mut app.background)?,
        Action::Edit => app.terminal_request = Some(TerminalRequest::Edit(file_to_edit(app)?)),
        Action::Copy => app.terminal_request = Some(TerminalRequest::Copy(text_to_copy(app))),
        Action::Eval if app.eval.is_some() => app.overlay = Some(Overlay::Evals),
        Action::Eval => app.open_picker(evals::set_picker(&app.scene)?, Pick::EvalSet),
        Action::Prove => start(app, Work::Prove)?,
        Action::SaveCanary => {
            if let Some(picker) = proof::save_canary_or_ask(&mut app.scene)? {
                app.open_picker(picker, Pick::Canary);
            }
        }
        Action::SaveCase => proof::save_case(&mut app.scene)?,
        Action::Help => app.open_pager(Topic::Help),
        Action::Interrupt => interrupt(app),
        Action::Redraw => app.terminal_request = Some(TerminalRequest::Redraw),
        Action::Quit => app.terminal_request = Some(TerminalRequest::Quit),
    }
    Ok(())
}

/// Opens the selection in a pager, or else gives it more room or the focus.
fn open_selected(app: &mut App) {
    if let Some(topic) = Topic::selected(&app.scene) {
        app.open_pager(topic);
        return;
    }
    let screen = &mut app.scene.screen;
    match screen.focus {
        Pane::Output | Pane::Final => screen.zoomed = !screen.zoomed,
        Pane::Agents | Pane::Gates => screen.focus = Pane::Output,
        Pane::Runs | Pane::Problems | Pane::Timeline => {}
    }
}

fn open_selected_run(app: &mut App) -> ActionResult {
    let row = app
        .runs
        .selected(&app.scene.screen)
        .ok_or(ActionError::NoRunToOpen)?;
    if app.own_runs.current_id() == Some(&row.run_id) {
        follow(app);
    } else {
        open_stored(app, row.run_id.clone(), Feed::Stored, None);
    }
    Ok(())
}

fn open_next_changed_output(app: &mut App) -> ActionResult {
    app.scene.project()?;
    let (run_id, at) = app.changed_outputs.walk_on()?;
    app.scene.screen.view = OutputView::Answer;
    app.runs.select(&mut app.scene.screen, &run_id);
    open_stored(app, run_id, Feed::Stored, Some(at));
    Ok(())
}

/// Undoes one thing, the latest first.
fn back(app: &mut App) {
    let has_a_value = trace::selected_value(&app.scene).is_some();
    let screen = &mut app.scene.screen;
    if app.scene.search.is_some() {
        app.scene.search = None;
    } else if has_a_value {
        app.scene.viewed.traces.selected = None;
    } else if screen.focus == Pane::Runs && !app.runs.filter().is_empty() {
        app.runs.set_filter(screen, String::new());
    } else if screen.view != OutputView::Answer {
        screen.view = OutputView::Answer;
        screen.output_scroll = Scroll::Home;
    } else if screen.zoomed {
        screen.zoomed = false;
    } else {
        screen.focus = Pane::Agents;
    }
}

/// Cancels whatever is under way, or else puts a draft away, or else quits.
fn interrupt(app: &mut App) {
    let cancellers = [
        app.own_runs.canceller(),
        app.prover.cancel.as_ref(),
        app.eval.as_ref().and_then(|grid| grid.cancel.as_ref()),
    ];
    let under_way = cancellers
        .into_iter()
        .flatten()
        .find(|cancel| !cancel.is_cancelled());
    if let Some(cancel) = under_way {
        cancel.cancel();
    } else if !app.close_editor() {
        app.terminal_request = Some(TerminalRequest::Quit);
    }
}
