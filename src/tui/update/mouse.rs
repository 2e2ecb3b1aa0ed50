//! Clicks and the wheel.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::{Attempted, act, dialogs, navigate};
use crate::tui::content::{output, titles};
use crate::tui::jobs::Jobs;
use crate::tui::keys::{Action, Motion};
use crate::tui::layout::{self, Areas};
use crate::tui::state::{App, Node, Overlay, Pane};

pub fn matters(mouse: MouseEvent) -> bool {
    matches!(
        mouse.kind,
        MouseEventKind::Down(MouseButton::Left)
            | MouseEventKind::ScrollUp
            | MouseEventKind::ScrollDown
    )
}

pub fn take(app: &mut App, jobs: &mut Jobs, mouse: MouseEvent) -> Attempted {
    let at = Position::new(mouse.column, mouse.row);
    let wheel = match mouse.kind {
        MouseEventKind::ScrollUp => Some(-1),
        MouseEventKind::ScrollDown => Some(1),
        _ => None,
    };
    if app.overlay.is_some() || app.pending_approval().is_some() {
        let Some(by) = wheel else {
            return dialogs::click(app, jobs, at);
        };
        dialogs::move_in(
            app,
            turn(by, matches!(app.overlay, Some(Overlay::Reader(_)))),
        );
        return Ok(());
    }
    let Some((pane, area)) = Areas::of(app)
        .panes
        .into_iter()
        .find(|(_, area)| area.contains(at))
    else {
        return Ok(());
    };
    match wheel {
        Some(by) => navigate::move_in(
            app,
            pane,
            turn(by, matches!(pane, Pane::Output | Pane::Final)),
        ),
        None => return click(app, jobs, pane, area, at),
    }
    Ok(())
}

fn click(app: &mut App, jobs: &mut Jobs, pane: Pane, area: Rect, at: Position) -> Attempted {
    let had_focus = app.screen.focus == pane;
    app.screen.focus_on(pane);
    let tiled: Vec<_> = output::tiles(&app.shown)
        .iter()
        .map(|task| Node::Task(task.start.task))
        .collect();
    if pane == Pane::Output && app.screen.tiled && tiled.len() > 1 {
        let tiles = layout::tiles(area, tiled.len());
        let first = tiled
            .iter()
            .position(|node| *node == app.shown.node())
            .unwrap_or(0)
            / tiles.len()
            * tiles.len();
        let clicked = tiles
            .iter()
            .zip(&tiled[first..])
            .find(|(tile, _)| tile.contains(at));
        if let Some((_, node)) = clicked {
            navigate::show(app, *node, None);
        }
    } else if at.y == area.y {
        click_title(app, pane, usize::from(at.x - area.x));
    } else if matches!(
        pane,
        Pane::Agents | Pane::Gates | Pane::Runs | Pane::Timeline
    ) {
        let (cursor, length) = (app.screen.cursor(pane), navigate::length(app, pane));
        let row = cursor.top + usize::from(at.y - area.y - 1);
        if row < length && at.y + 1 < area.bottom() {
            navigate::select(app, pane, row);
            if pane == Pane::Runs || (had_focus && row == cursor.selected) {
                return act(app, jobs, Action::Open);
            }
        }
    }
    Ok(())
}

fn click_title(app: &mut App, pane: Pane, column: usize) {
    let mut end = 2;
    let clicked = titles::title(app, pane).into_iter().find(|(piece, _)| {
        end += piece.width();
        column < end
    });
    match clicked.and_then(|(_, number)| number) {
        Some(tab) if pane.is_tab() => app.screen.focus_on(Pane::TABS[tab]),
        Some(attempt) => navigate::show(app, app.shown.node(), Some(attempt)),
        None => {}
    }
}

/// A notch of the wheel moves through text faster than through a list.
fn turn(by: isize, over_text: bool) -> Motion {
    Motion::Lines(if over_text { 3 * by } else { by })
}
