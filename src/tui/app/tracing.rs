//! The way between the panes, a value's path and its steps.

use super::state::{App, Overlay};
use crate::report::trace::ValuePath;
use crate::run::Step;
use crate::tui::base::{ActionResult, Lane};
use crate::tui::pager::{Pager, Topic};
use crate::tui::trace::Opened;

/// Goes back to the path whose step is on screen, or else looks for a new one.
pub fn open_path(app: &mut App) -> ActionResult {
    if app.tracing.has_a_way_back(&app.scene) {
        app.overlay = Some(Overlay::Path);
        return Ok(());
    }
    app.tracing.find_path(&mut app.scene, &mut app.background)
}

pub fn show_path(app: &mut App, path: ValuePath) {
    app.tracing.take_path(path);
    if app.overlay.is_none() && !app.is_typing() {
        app.overlay = Some(Overlay::Path);
    }
}

pub fn open_step(app: &mut App) {
    let topic = match app.tracing.open_step(&mut app.scene) {
        None | Some(Opened::Panes) => return app.overlay = None,
        Some(Opened::Source(place)) => Topic::Source(place),
        Some(Opened::Call(call)) => Topic::Step(Step::Call(call)),
    };
    let mut pager = Pager::new(topic);
    pager.is_from_path = true;
    app.overlay = Some(Overlay::Pager(pager));
}

/// The user has moved on, so nothing that an earlier key asked for may still open.
pub fn stop_waiting(app: &mut App) {
    app.tracing.waiting = None;
    app.background.take_lane(Lane::Path);
}
