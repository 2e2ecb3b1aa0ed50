//! Keys, pastes and clicks while something is open in front of the panes.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Margin, Position};
use ratatui::style::{Modifier, Style};
use ratatui_textarea::{CursorMove, TextArea};

use super::{Attempted, act, editing, history, launch, proof, search};
use crate::tui::content::{dialogs, reader};
use crate::tui::jobs::Jobs;
use crate::tui::keys::{Action, Motion, action_of};
use crate::tui::layout::{self, CASE_WIDTH};
use crate::tui::state::{
    App, Choice, Cursor, Overlay, Picker, PickerUse, Prompt, PromptUse, Topic,
};
use crate::tui::text::{Scroll, Tone};

pub fn text_area(text: &str) -> TextArea<'static> {
    let mut area = TextArea::from(text.split('\n'));
    area.set_cursor_line_style(Style::new());
    area.set_selection_style(Style::new().add_modifier(Modifier::REVERSED));
    area.set_placeholder_style(Tone::Dim.style());
    area.move_cursor(CursorMove::Bottom);
    area.move_cursor(CursorMove::End);
    area
}

pub fn open_picker(app: &mut App, purpose: PickerUse, choices: Vec<Choice>, selected: usize) {
    let mut typed = text_area("");
    typed.set_placeholder_text("type to narrow");
    app.overlay = Some(Overlay::Picker(Box::new(Picker {
        purpose,
        choices,
        typed,
        cursor: Cursor { selected, top: 0 },
    })));
    move_in(app, Motion::Lines(0));
}

pub fn answer_approval(app: &mut App, key: KeyEvent) {
    match (key.code, action_of(key)) {
        (KeyCode::Char('y'), _) if key.modifiers.is_empty() => app.approvals.answer(key.code, true),
        (KeyCode::Char('n') | KeyCode::Esc, _) => app.approvals.answer(key.code, false),
        (_, Some(Action::Move(motion))) => move_in(app, motion),
        _ => {}
    }
}

pub fn take_key(app: &mut App, jobs: &mut Jobs, key: KeyEvent) -> Attempted {
    let is_a_letter = matches!(key.code, KeyCode::Char(_));
    match (&mut app.overlay, action_of(key)) {
        (Some(Overlay::Editor(_)), _) => return editing::take_key(app, jobs, key),
        (Some(Overlay::Prompt(_)), Some(Action::Open)) => return close_prompt(app, jobs, true),
        (Some(Overlay::Prompt(_)), Some(Action::Back)) => return close_prompt(app, jobs, false),
        (Some(Overlay::Picker(_)), Some(Action::Open)) => return choose(app, jobs),
        (Some(Overlay::Picker(_)), Some(Action::Back)) => app.overlay = None,
        (Some(Overlay::Picker(_)), Some(Action::Move(motion))) if !is_a_letter => {
            move_in(app, motion)
        }
        (Some(Overlay::Picker(_) | Overlay::Prompt(_)), _) => {
            type_line(app, jobs, |line| _ = line.input(key))
        }
        (_, Some(action)) => return act_in_front(app, jobs, action),
        (_, None) => {}
    }
    Ok(())
}

/// An action in the reader or the eval grid.
fn act_in_front(app: &mut App, jobs: &mut Jobs, action: Action) -> Attempted {
    match (app.reader_mut(), action) {
        (_, Action::Move(motion)) => move_in(app, motion),
        (Some(open), Action::Sideways(by) | Action::Attempt(by)) => {
            if let Topic::Checks { all, at } = &mut open.topic {
                (*at, open.scroll) = (
                    at.saturating_add_signed(by).min(all.len() - 1),
                    Scroll::Home,
                );
            }
        }
        (Some(_), Action::Search) => {
            let Some(Overlay::Reader(under)) = app.overlay.take() else {
                return Ok(());
            };
            search::open_prompt(app, Some(under));
        }
        (Some(_), Action::Next(by)) => search::next_match(app, by > 0)?,
        (Some(_), Action::Edit | Action::Copy) => act(app, jobs, action)?,
        (None, Action::Sideways(by)) => proof::move_in_grid(app, by),
        (None, Action::Open) => proof::open_case(app, jobs)?,
        (None, Action::Eval) => proof::pick_set(app)?,
        (_, Action::Back | Action::Quit | Action::Open | Action::Help) => {
            (app.overlay, app.search) = (None, None)
        }
        _ => {}
    }
    Ok(())
}

pub fn move_in(app: &mut App, motion: Motion) {
    if let Some(request) = app.pending_approval() {
        let scroll = motion.scroll(
            app.approvals.scroll,
            &dialogs::approval(app, request),
            layout::inside(layout::approval(app)),
        );
        app.approvals.scroll = scroll;
        return;
    }
    match &app.overlay {
        Some(Overlay::Reader(open)) => {
            let scroll = motion.scroll(
                open.scroll,
                &reader::doc(app, &open.topic),
                layout::inside(layout::reader(app)),
            );
            if let Some(open) = app.reader_mut() {
                open.scroll = scroll;
            }
        }
        Some(Overlay::Picker(picker)) => {
            let (length, height) = (
                picker.matching().len(),
                layout::choices(layout::picker(app, picker.choices.len())).height,
            );
            let Some(Overlay::Picker(picker)) = &mut app.overlay else {
                return;
            };
            picker.cursor.selected = motion.select(picker.cursor.selected, length, height);
            picker.cursor.settle(length, height.into());
        }
        Some(Overlay::Evals) => proof::scroll_grid(app, motion),
        _ => {}
    }
}

pub fn paste(app: &mut App, jobs: &mut Jobs, text: &str) -> Attempted {
    // Terminals send a pasted line break as a carriage return.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match app.overlay {
        Some(Overlay::Editor(_)) => editing::edit(app, |area| _ = area.insert_str(&text)),
        _ => type_line(app, jobs, |line| {
            _ = line.insert_str(text.trim().replace('\n', " "))
        }),
    }
    Ok(())
}

pub fn click(app: &mut App, jobs: &mut Jobs, at: Position) -> Attempted {
    match &app.overlay {
        _ if app.pending_approval().is_some() => {}
        Some(Overlay::Picker(picker)) => {
            let rows =
                layout::choices(layout::picker(app, picker.choices.len())).outer(Margin::new(1, 0));
            let row = picker.cursor.top + usize::from(at.y.saturating_sub(rows.y));
            if rows.contains(at) && row < picker.matching().len() {
                move_in(
                    app,
                    Motion::Lines(row as isize - picker.cursor.selected as isize),
                );
                return choose(app, jobs);
            }
        }
        Some(Overlay::Evals) => {
            let Some(grid) = app.eval() else {
                return Ok(());
            };
            let [cells, _] = layout::eval_parts(app, grid.results.len());
            if cells.contains(at) {
                let case = (grid.top_row + usize::from(at.y - cells.y)) * layout::case_columns(app)
                    + usize::from((at.x - cells.x) / CASE_WIDTH);
                proof::move_in_grid(app, case as isize - grid.selected as isize);
            }
        }
        Some(Overlay::Reader(_)) if !layout::reader(app).contains(at) => app.overlay = None,
        _ => {}
    }
    Ok(())
}

/// Changes the line of a picker or a prompt. Both narrow their lists as it is typed.
fn type_line(app: &mut App, jobs: &mut Jobs, change: impl FnOnce(&mut TextArea<'static>)) {
    match &mut app.overlay {
        Some(Overlay::Picker(picker)) => {
            change(&mut picker.typed);
            picker.cursor = Cursor::default();
        }
        Some(Overlay::Prompt(prompt)) => {
            change(&mut prompt.area);
            if matches!(prompt.purpose, PromptUse::Filter) {
                let words = prompt.area.lines().concat();
                history::set_filter(app, jobs, words);
            }
        }
        _ => {}
    }
}

fn choose(app: &mut App, jobs: &mut Jobs) -> Attempted {
    let Some(Overlay::Picker(picker)) = &app.overlay else {
        return Ok(());
    };
    let Some((index, choice)) = picker.matching().get(picker.cursor.selected).copied() else {
        return Ok(());
    };
    let (purpose, name) = (picker.purpose.clone(), choice.name.clone());
    app.overlay = None;
    match purpose {
        PickerUse::Topology => super::preview(app, jobs, &name),
        PickerUse::Provider => launch::choose_provider(app, (index > 0).then_some(name))?,
        PickerUse::EvalSet => proof::run_set(app, jobs, &name)?,
        PickerUse::Canary(options) => proof::write_canary(app, options[index])?,
    }
    Ok(())
}

fn close_prompt(app: &mut App, jobs: &mut Jobs, accepted: bool) -> Attempted {
    let Some(Overlay::Prompt(prompt)) = app.overlay.take() else {
        return Ok(());
    };
    let Prompt {
        purpose,
        area,
        under,
    } = *prompt;
    let text = area.lines().concat();
    app.overlay = under.map(Overlay::Reader);
    match purpose {
        PromptUse::Search if accepted => search::begin(app, &text)?,
        PromptUse::Filter if !accepted => history::set_filter(app, jobs, String::new()),
        PromptUse::Model { provider } if accepted => {
            app.project_mut()?.model = Some((provider, text.trim().to_owned()))
        }
        _ => {}
    }
    Ok(())
}
