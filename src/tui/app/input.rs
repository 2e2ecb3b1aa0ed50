//! Decides whom a key, a paste or a click is for.

use crossterm::event::{Event, KeyEvent, KeyEventKind, MouseButton, MouseEventKind};
use ratatui::layout::Position;

use super::actions::act;
use super::in_front::{paste, take_key_in_front};
use super::mouse::{click, turn_wheel};
use super::starting::take_trust_key;
use super::state::App;
use super::tracing::stop_waiting;
use crate::tui::base::{Action, ActionResult, action_of};

/// Says whether the screen may have changed.
pub fn take_terminal_event(app: &mut App, event: Event) -> bool {
    let outcome = match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            app.scene.notice = None;
            stop_waiting(app);
            take_key(app, key)
        }
        Event::Paste(_) if app.trust_question.is_some() => return false,
        Event::Paste(text) => {
            paste(app, &text);
            Ok(())
        }
        Event::Mouse(mouse) => {
            let at = Position::new(mouse.column, mouse.row);
            match mouse.kind {
                MouseEventKind::Down(MouseButton::Left) => click(app, at),
                MouseEventKind::ScrollUp => turn_wheel(app, at, -1),
                MouseEventKind::ScrollDown => turn_wheel(app, at, 1),
                _ => return false,
            }
        }
        Event::Resize(..) => Ok(()),
        _ => return false,
    };
    app.scene.warn_of(outcome);
    true
}

fn take_key(app: &mut App, key: KeyEvent) -> ActionResult {
    match action_of(key) {
        Some(Action::Redraw) => act(app, Action::Redraw),
        _ if app.trust_question.is_some() => {
            app.approvals.note_key(key.code);
            take_trust_key(app, key)
        }
        Some(Action::Interrupt) => act(app, Action::Interrupt),
        _ if app.is_asking_approval() => {
            app.approvals.take_key(&app.scene, key);
            Ok(())
        }
        _ if app.overlay.is_some() => {
            app.approvals.note_key(key.code);
            take_key_in_front(app, key)
        }
        Some(action) => {
            app.approvals.note_key(key.code);
            act(app, action)
        }
        None => Ok(()),
    }
}
