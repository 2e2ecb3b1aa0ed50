//! Keys and pastes while something is open in front of the panes.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui_textarea::TextArea;

use super::actions::act;
use super::panes::areas;
use super::starting::start;
use super::state::{App, Overlay, Pick, PromptPurpose, Work};
use super::tracing::open_step;
use super::viewing::{open_stored, view_topology};
use crate::tui::base::{Action, ActionResult, Feed, Ink, Motion, action_of, key_of};
use crate::tui::{evals, launch, proof, search};

pub fn take_key_in_front(app: &mut App, key: KeyEvent) -> ActionResult {
    let action = action_of(key);
    let is_a_letter = matches!(key.code, KeyCode::Char(_));
    let Some(overlay) = &mut app.overlay else {
        return Ok(());
    };
    match (overlay, action) {
        (Overlay::Input(_) | Overlay::Reply(_), _) => take_editor_key(app, key)?,
        (Overlay::Prompt(..), Some(Action::Open)) => close_prompt(app, true)?,
        (Overlay::Prompt(..), Some(Action::Back)) => close_prompt(app, false)?,
        (Overlay::Picker(_), Some(Action::Open)) => choose(app)?,
        (Overlay::Picker(_), Some(Action::Back)) => app.overlay = None,
        (Overlay::Picker(_), Some(Action::Move(motion))) if !is_a_letter => {
            move_in_front(app, motion)
        }
        (Overlay::Picker(_) | Overlay::Prompt(..), _) => edit_line(app, |line| _ = line.input(key)),
        // From here on it is the pager, a path or the eval grid, in which nothing is typed.
        (_, Some(Action::Move(motion))) => move_in_front(app, motion),
        (Overlay::Pager(pager), Some(Action::Sideways(by) | Action::Attempt(by))) => pager.step(by),
        (Overlay::Pager(pager), Some(Action::Next(by))) => {
            pager.next_match(&app.scene, &app.proven, by > 0)?
        }
        (Overlay::Pager(_), Some(Action::Search)) => search_in_pager(app),
        (Overlay::Pager(_), Some(action @ (Action::Edit | Action::Copy)))
        | (Overlay::Path, Some(action @ Action::Copy)) => act(app, action)?,
        (
            Overlay::Pager(pager),
            Some(Action::Back | Action::Quit | Action::Open | Action::Trace),
        ) if pager.is_from_path => {
            app.overlay = Some(Overlay::Path);
            app.scene.search = None;
        }
        (Overlay::Path, Some(Action::Sideways(by) | Action::NextValue(by))) => {
            app.tracing.step_path(&app.scene, &mut app.background, by)?
        }
        (Overlay::Path, Some(Action::Open)) => open_step(app),
        (Overlay::Path, Some(Action::Trace)) => app.overlay = None,
        (Overlay::Evals, Some(Action::Sideways(by))) => {
            if let Some(grid) = &mut app.eval {
                grid.step_case(&app.scene.screen, by);
            }
        }
        (Overlay::Evals, Some(Action::Open)) => open_case(app)?,
        (Overlay::Evals, Some(Action::Eval)) => {
            app.open_picker(evals::set_picker(&app.scene)?, Pick::EvalSet)
        }
        (_, Some(Action::Back | Action::Quit | Action::Open | Action::Help)) => {
            app.overlay = None;
            app.scene.search = None;
        }
        _ => {}
    }
    Ok(())
}

pub fn move_in_front(app: &mut App, motion: Motion) {
    if app.is_asking_approval() {
        app.approvals.scroll_by(&app.scene, motion);
        return;
    }
    match (&mut app.overlay, &mut app.eval) {
        (Some(Overlay::Pager(pager)), _) => pager.scroll_by(&app.scene, &app.proven, motion),
        (Some(Overlay::Picker(picker)), _) => picker.move_by(&app.scene.screen, motion),
        (Some(Overlay::Path), _) => {
            if let Some(path) = &mut app.tracing.path {
                path.move_by(motion);
            }
        }
        (Some(Overlay::Evals), Some(grid)) => evals::move_by(grid, &app.scene.screen, motion),
        _ => {}
    }
}

pub fn paste(app: &mut App, text: &str) {
    // Terminals send a pasted line break as a carriage return.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match &mut app.overlay {
        Some(Overlay::Input(input)) => _ = input.editor.field.insert_str(&text),
        Some(Overlay::Reply(reply)) => _ = reply.editor.field.insert_str(&text),
        _ => edit_line(app, |line| {
            _ = line.insert_str(text.trim().replace('\n', " "))
        }),
    }
    app.check_editor();
}

/// Closes the picker, and does what its selected entry stands for.
pub fn choose(app: &mut App) -> ActionResult {
    let Some(Overlay::Picker(picker)) = &app.overlay else {
        return Ok(());
    };
    let Some(pick) = picker.selected().cloned() else {
        return Ok(());
    };
    app.overlay = None;
    match pick {
        Pick::Topology(name) => view_topology(app, &name),
        Pick::Provider(None) => app.scene.project_mut()?.choose_declared_models(),
        Pick::Provider(Some(provider)) => {
            match launch::model_prompt(app.scene.project()?, &provider) {
                Some(prompt) => app.open_prompt(prompt, PromptPurpose::Model { provider }),
                None => app.scene.project_mut()?.choose_model(provider, ""),
            }
        }
        Pick::EvalSet(name) => start(app, Work::Eval(name))?,
        Pick::Canary(choice) => proof::save_canary(&mut app.scene, choice)?,
    }
    Ok(())
}

fn take_editor_key(app: &mut App, key: KeyEvent) -> ActionResult {
    let editor = match &mut app.overlay {
        Some(Overlay::Input(input)) => &mut input.editor,
        Some(Overlay::Reply(reply)) => &mut reply.editor,
        _ => return Ok(()),
    };
    if editor.page_remarks(&app.scene.screen, key) {
        return Ok(());
    }
    let submits = key.code == KeyCode::Enter && key.modifiers.is_empty();
    match &mut app.overlay {
        _ if key.code == KeyCode::Esc => _ = app.close_editor(),
        Some(Overlay::Input(input)) if submits => {
            let request = input.request();
            start(app, Work::RunFromEditor(request.into()))?;
        }
        Some(Overlay::Reply(reply)) if submits => {
            let request = reply.submit(&app.scene, &mut app.reply_draft)?;
            start(app, Work::RunFromEditor(request.into()))?;
        }
        Some(Overlay::Input(input)) => {
            app.launcher
                .take_key(&app.scene, &mut app.background, input, key)?
        }
        Some(Overlay::Reply(reply)) => {
            reply.editor.take_key(key);
            reply.check(&app.scene);
        }
        _ => {}
    }
    Ok(())
}

/// Changes the line of a picker or a prompt. A filter narrows the runs as it is typed.
fn edit_line(app: &mut App, change: impl FnOnce(&mut TextArea<'static>)) {
    match &mut app.overlay {
        Some(Overlay::Picker(picker)) => picker.edit(change),
        Some(Overlay::Prompt(prompt, purpose)) => {
            change(&mut prompt.field);
            if matches!(purpose, PromptPurpose::Filter) {
                app.runs.set_filter(&mut app.scene.screen, prompt.text());
            }
        }
        _ => {}
    }
}

fn search_in_pager(app: &mut App) {
    if let Some(Overlay::Pager(pager)) = app.overlay.take() {
        app.open_prompt(
            search::prompt(),
            PromptPurpose::Search { under: Some(pager) },
        );
    }
}

fn close_prompt(app: &mut App, is_accepted: bool) -> ActionResult {
    let Some(Overlay::Prompt(prompt, purpose)) = app.overlay.take() else {
        return Ok(());
    };
    match purpose {
        PromptPurpose::Search { under } => {
            app.overlay = under.map(Overlay::Pager);
            if is_accepted {
                begin_search(app, &prompt.text())?;
            }
        }
        PromptPurpose::Filter if !is_accepted => {
            app.runs.set_filter(&mut app.scene.screen, String::new())
        }
        PromptPurpose::Model { provider } if is_accepted => {
            app.scene
                .project_mut()?
                .choose_model(provider, prompt.text().trim());
        }
        PromptPurpose::Filter | PromptPurpose::Model { .. } => {}
    }
    Ok(())
}

fn begin_search(app: &mut App, words: &str) -> ActionResult {
    app.scene.search = search::pattern(words);
    if let Some(Overlay::Pager(pager)) = &mut app.overlay {
        return pager.next_match(&app.scene, &app.proven, true);
    }
    let areas = areas(app);
    search::next_match(&mut app.scene, &areas, true)
}

fn open_case(app: &mut App) -> ActionResult {
    let Some(grid) = &app.eval else { return Ok(()) };
    open_stored(app, grid.selected_run_id()?, Feed::Stored, None);
    app.overlay = None;
    let way_back = format!("{} goes back to the grid.", key_of(Action::Eval));
    app.scene.notify(way_back, Ink::Dim);
    Ok(())
}
