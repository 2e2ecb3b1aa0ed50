//! Clicks and the wheel.

use ratatui::layout::Position;

use super::actions::act;
use super::in_front::{choose, move_in_front};
use super::panes::{areas, move_in, row_count, select_row, title};
use super::state::{App, Overlay};
use crate::tui::base::{Action, ActionResult, AgentRow, Motion, Pane};
use crate::tui::dialogs;
use crate::tui::output::Tiling;

pub fn turn_wheel(app: &mut App, at: Position, by: isize) -> ActionResult {
    // A notch of the wheel moves through text faster than through a list.
    let motion = |over_text| Motion::Lines(if over_text { 3 * by } else { by });
    if let Some((question, _)) = &mut app.trust_question {
        question.scroll_by(&app.scene.screen, motion(true));
    } else if app.overlay.is_some() || app.is_asking_approval() {
        move_in_front(app, motion(matches!(app.overlay, Some(Overlay::Pager(_)))));
    } else if let Some((pane, _)) = areas(app).pane_at(at) {
        move_in(
            app,
            pane,
            motion(matches!(pane, Pane::Output | Pane::Final)),
        );
    }
    Ok(())
}

pub fn click(app: &mut App, at: Position) -> ActionResult {
    if app.is_asking_approval() || app.trust_question.is_some() {
        return Ok(());
    }
    let screen = &app.scene.screen;
    match (&mut app.overlay, &mut app.eval) {
        (None, _) => click_pane(app, at)?,
        (Some(Overlay::Picker(picker)), _) => {
            let has_chosen = picker.click(screen, at);
            if has_chosen {
                choose(app)?;
            }
        }
        (Some(Overlay::Evals), Some(grid)) => grid.click(screen, at),
        (Some(Overlay::Pager(_)), _) if !dialogs::tall(screen).contains(at) => app.overlay = None,
        (Some(Overlay::Path), _) => {
            let path = app.tracing.path.as_ref();
            if !path.is_some_and(|path| path.area(&app.scene).contains(at)) {
                app.overlay = None;
            }
        }
        _ => {}
    }
    Ok(())
}

fn click_pane(app: &mut App, at: Position) -> ActionResult {
    let Some((pane, area)) = areas(app).pane_at(at) else {
        return Ok(());
    };
    let had_focus = app.scene.screen.focus == pane;
    app.scene.screen.focus_on(pane);
    if pane == Pane::Output
        && let Some(tiling) = Tiling::of(&app.scene, area)
    {
        if let Some(task) = tiling.task_at(at) {
            app.scene.show(AgentRow::Task(task), None);
        }
    } else if at.y == area.y {
        match title(&app.scene, pane).number_at(usize::from(at.x - area.x)) {
            Some(tab) if pane.is_tab() => app.scene.screen.focus_on(Pane::TABS[tab]),
            Some(attempt) => app.scene.show(app.scene.viewed.row(), Some(attempt)),
            None => {}
        }
    } else if matches!(
        pane,
        Pane::Agents | Pane::Gates | Pane::Runs | Pane::Timeline
    ) {
        let cursor = app.scene.screen.cursor(pane);
        let row = cursor.top + usize::from(at.y - area.y - 1);
        if row < row_count(app, pane) && at.y + 1 < area.bottom() {
            select_row(app, pane, row);
            if pane == Pane::Runs || (had_focus && row == cursor.selected) {
                act(app, Action::Open)?;
            }
        }
    }
    Ok(())
}
