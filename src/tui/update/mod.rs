//! Keys, the mouse and background results become changes to the state.

mod dialogs;
mod editing;
mod history;
mod launch;
mod mouse;
mod navigate;
mod proof;
mod running;
mod search;
mod target;
mod watching;

use crossterm::event::{Event, KeyEvent, KeyEventKind};
pub use launch::launch_at_once;
pub use navigate::settle;
pub use running::take_event;
pub use watching::{Watchers, preview, start_watching};

use super::jobs::Jobs;
use super::keys::{Action, action_of};
use super::state::{App, Effect, Pane, Topic, View};
use super::text::{Scroll, Tone};

/// A step that the user asked for, or in its place what to tell them.
type Attempted = Result<(), String>;

/// Says whether the screen may have changed.
pub fn take_input(app: &mut App, jobs: &mut Jobs, event: Event) -> bool {
    let outcome = match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            app.notice = None;
            take_key(app, jobs, key)
        }
        Event::Paste(text) => dialogs::paste(app, jobs, &text),
        Event::Mouse(mouse) if mouse::matters(mouse) => mouse::take(app, jobs, mouse),
        Event::Resize(..) => Ok(()),
        _ => return false,
    };
    report(app, outcome);
    true
}

fn report(app: &mut App, outcome: Attempted) {
    if let Err(reason) = outcome {
        app.notify(reason, Tone::Warn);
    }
}

fn take_key(app: &mut App, jobs: &mut Jobs, key: KeyEvent) -> Attempted {
    match action_of(key) {
        Some(action @ (Action::Interrupt | Action::Redraw)) => return act(app, jobs, action),
        _ if app.pending_approval().is_some() => dialogs::answer_approval(app, key),
        _ if app.overlay.is_some() => {
            app.approvals.note_key(key.code);
            return dialogs::take_key(app, jobs, key);
        }
        Some(action) => {
            app.approvals.note_key(key.code);
            return act(app, jobs, action);
        }
        None => {}
    }
    Ok(())
}

fn act(app: &mut App, jobs: &mut Jobs, action: Action) -> Attempted {
    let focus = app.screen.focus;
    match action {
        Action::Run => launch::open_launcher(app)?,
        Action::Rerun => running::rerun(app, jobs)?,
        Action::ToggleRerunOnSave => app.project_mut()?.rerun_on_save ^= true,
        Action::PickTopology => launch::pick_topology(app)?,
        Action::PickModel => launch::pick_model(app)?,
        Action::Fork => running::fork(app, jobs)?,
        Action::TypeReply => editing::open_reply(app)?,
        Action::Rejudge => running::rejudge(app, jobs)?,
        Action::Move(motion) => navigate::move_in(app, focus, motion),
        Action::Sideways(by) if focus.is_tab() => navigate::step_tab(app, by),
        Action::Sideways(by) | Action::Attempt(by) => navigate::step_attempt(app, by),
        Action::CyclePane(by) => navigate::cycle_pane(app, by),
        Action::Focus(pane) => app.screen.focus_on(pane),
        Action::Open if focus == Pane::Runs => history::open_selected(app, jobs)?,
        Action::Open => navigate::open(app),
        Action::Back => back(app, jobs),
        Action::Next(by) if app.search.is_some() => search::next_match(app, by > 0)?,
        Action::Next(by) => search::next_failure(app, by > 0)?,
        Action::NextBroken => history::next_broken(app, jobs)?,
        Action::Follow => running::follow(app, jobs),
        Action::Search => search::open_prompt(app, None),
        Action::Zoom => app.screen.zoomed ^= true,
        Action::Tile => navigate::toggle_tiles(app),
        Action::Show(view) => navigate::toggle_view(app, view)?,
        Action::DiffRuns => history::diff(app, jobs)?,
        Action::Edit => app.effect = Some(Effect::Edit(target::to_edit(app)?)),
        Action::Copy => app.effect = Some(Effect::Copy(target::to_copy(app))),
        Action::Eval => proof::open_evals(app)?,
        Action::Prove => proof::prove(app, jobs)?,
        Action::SaveCanary => proof::save_canary(app)?,
        Action::SaveCase => proof::save_case(app)?,
        Action::Help => app.overlay = Some(Topic::Help.into()),
        Action::Interrupt => running::interrupt(app),
        Action::Redraw => app.effect = Some(Effect::Redraw),
        Action::Quit => app.effect = Some(Effect::Quit),
    }
    Ok(())
}

/// Undoes one thing, the latest first.
fn back(app: &mut App, jobs: &mut Jobs) {
    let is_filtered = app
        .project
        .as_ref()
        .is_some_and(|project| !project.filter.is_empty());
    if app.search.is_some() {
        app.search = None;
    } else if is_filtered && app.screen.focus == Pane::Runs {
        history::set_filter(app, jobs, String::new());
    } else if app.screen.view != View::Answer {
        (app.screen.view, app.screen.output_scroll) = (View::Answer, Scroll::Home);
    } else if app.screen.zoomed {
        app.screen.zoomed = false;
    } else {
        app.screen.focus = Pane::Agents;
    }
}
