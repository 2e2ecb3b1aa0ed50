//! The selection in the Gates pane, which follows the latest verdict until the user moves it.

use super::rows::{GateRow, all_rows};
use crate::tui::base::{AgentRow, Feed, ListCursor, Pane, Scene};

#[derive(Default)]
pub struct GatesCursor {
    is_held: bool,
}

impl GatesCursor {
    /// Lets the selection follow the latest verdict again.
    pub fn release(&mut self) {
        self.is_held = false;
    }

    /// Holds the selection where the user has put it, and shows its task in Output.
    pub fn hold(&mut self, scene: &mut Scene) {
        self.is_held = true;
        let row = match selected(scene) {
            Some(GateRow::Shape {
                task: Some(task), ..
            }) => AgentRow::Task(task.start.task),
            Some(GateRow::Shape { agent, .. }) if scene.viewed.feed == Feed::Preview => {
                AgentRow::Agent(agent)
            }
            Some(gate) => match gate.checks().last() {
                Some(latest) => AgentRow::Task(scene.viewed.run.checks[*latest].start.owner.task),
                None => return,
            },
            None => return,
        };
        scene.reveal(row, None);
    }

    /// Selects the binding that fired last, with the rows under it in view.
    pub fn settle(&self, scene: &mut Scene, height: usize) {
        if self.is_held {
            return;
        }
        let rows = all_rows(&scene.viewed);
        let latest = scene
            .viewed
            .run
            .checks
            .last()
            .map(|check| check.start.binding);
        let is_of_latest = |row: &GateRow<'_>| latest.is_some() && row.binding() == latest;
        let first = rows.iter().position(is_of_latest);
        let last = rows.iter().rposition(is_of_latest);
        *scene.screen.cursor_mut(Pane::Gates) = ListCursor {
            selected: first.unwrap_or(0),
            top: last.map_or(0, |last| (last + 1).saturating_sub(height)),
        };
    }
}

pub fn selected(scene: &Scene) -> Option<GateRow<'_>> {
    let index = scene.screen.cursor(Pane::Gates).selected;
    all_rows(&scene.viewed).into_iter().nth(index)
}
