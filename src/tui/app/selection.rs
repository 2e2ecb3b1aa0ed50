//! What the selection stands for: the place to edit, and the text to copy.

use super::panes::{PaneContent, content};
use super::state::{App, Overlay};
use crate::location::Location;
use crate::tui::base::{ActionError, ActionResult, Pane};
use crate::tui::{gates, outcome, output, problems, timeline};

/// A list is copied as if its pane were this wide.
const COPIED_WIDTH: usize = 100;

pub fn file_to_edit(app: &App) -> ActionResult<Location> {
    let scene = &app.scene;
    let workspace = &scene.project()?.workspace;
    let run = &scene.viewed.run;
    let problem = problems::selected(scene);
    let shows_an_error =
        scene.screen.tab == Pane::Problems && problem.is_some_and(|problem| problem.is_error());
    let location = match (&app.overlay, scene.screen.focus) {
        (Some(Overlay::Pager(pager)), _) => pager.topic.file_to_edit(workspace, run),
        (_, focus) if focus == Pane::Problems || shows_an_error => {
            problem.map(|problem| problem.location.clone())
        }
        (_, Pane::Gates) => gates::selected(scene).and_then(|row| row.file(workspace, run)),
        (_, Pane::Timeline) => {
            timeline::selected(scene).and_then(|step| timeline::file_of(workspace, run, step))
        }
        _ => output::file_to_edit(scene),
    };
    location.ok_or(ActionError::NotFromAFile)
}

pub fn text_to_copy(app: &App) -> String {
    let scene = &app.scene;
    if let Some(Overlay::Pager(pager)) = &app.overlay {
        return pager.topic.doc(scene, &app.proven).plain_text();
    }
    if let (Some(Overlay::Path), Some(path)) = (&app.overlay, &app.tracing.path) {
        return path.plain_text(scene);
    }
    let pane = match scene.screen.focus {
        Pane::Agents => Pane::Output,
        focus => focus,
    };
    let exact = match pane {
        Pane::Output => output::exact_text(scene).map(str::to_owned),
        Pane::Final => outcome::exact_text(scene),
        Pane::Problems => problems::selected(scene).map(|problem| problem.render(false)),
        Pane::Runs => app
            .runs
            .selected(&scene.screen)
            .map(|row| row.run_id.clone()),
        Pane::Agents | Pane::Gates | Pane::Timeline => None,
    };
    exact.unwrap_or_else(|| match content(app, pane, COPIED_WIDTH) {
        PaneContent::Doc(doc) => doc.plain_text(),
        PaneContent::List(list) => (0..list.length)
            .map(&list.row)
            .map(|row| format!("{}  {}\n", row.left.text(), row.right.text()))
            .collect(),
    })
}
