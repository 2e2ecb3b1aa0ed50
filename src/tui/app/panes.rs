//! Which feature fills each pane, and takes the moves in it.

use super::banners::banner_lines;
use super::state::App;
use crate::tui::base::{
    Areas, ContentSizes, Doc, List, Motion, Pane, Scene, Styled, Title, inside, tab_style,
};
use crate::tui::{agents, gates, history, outcome, output, problems, timeline, trace};

pub enum PaneContent<'a> {
    List(List<'a>),
    Doc(Doc<'a>),
}

pub fn areas(app: &App) -> Areas {
    let viewed = &app.scene.viewed;
    let sizes = ContentSizes {
        banners: banner_lines(app).len(),
        agent_rows: agents::branches(&viewed.run).len(),
        count_gate_rows: &|| gates::all_rows(viewed).len(),
        has_errors: app.scene.has_errors(),
    };
    Areas::new(&app.scene.screen, &sizes)
}

/// What `pane` shows in `width` columns.
pub fn content(app: &App, pane: Pane, width: usize) -> PaneContent<'_> {
    let scene = &app.scene;
    match pane {
        Pane::Agents => PaneContent::List(agents::list(scene)),
        Pane::Gates => PaneContent::List(gates::list(scene, &app.proven)),
        Pane::Runs => PaneContent::List(history::list(&app.runs, scene)),
        Pane::Timeline => PaneContent::List(timeline::list(scene, width)),
        Pane::Output => PaneContent::Doc(output::selected_doc(scene)),
        Pane::Final => PaneContent::Doc(outcome::doc(scene)),
        Pane::Problems => PaneContent::Doc(problems::doc(scene)),
    }
}

pub fn title(scene: &Scene, pane: Pane) -> Title {
    match pane {
        Pane::Agents => Title::plain("Agents"),
        Pane::Gates => Title::plain("Gates"),
        Pane::Runs => Title::plain("Runs"),
        Pane::Output => output::title_of(scene, scene.viewed.row(), scene.viewed.attempt_index()),
        Pane::Final | Pane::Problems | Pane::Timeline => tabs(scene, pane),
    }
}

fn tabs(scene: &Scene, front: Pane) -> Title {
    let mut title = Title::default();
    for (index, pane) in Pane::TABS.into_iter().enumerate() {
        let (open, close, ink) = tab_style(pane == front);
        let name = match pane {
            Pane::Final => Styled::new("Final", ink),
            Pane::Timeline => Styled::new("Timeline", ink),
            _ => problems::tab_name(scene, ink),
        };
        title.push_numbered(Styled::new(open, ink).then(&name).with(close, ink), index);
    }
    title
}

pub fn caption(app: &App, pane: Pane, width: usize) -> Styled {
    match pane {
        Pane::Output => output::caption(&app.scene),
        Pane::Runs => history::caption(&app.runs, &app.scene.screen),
        Pane::Final => outcome::caption(&app.scene, width),
        Pane::Problems => problems::caption(&app.scene),
        Pane::Timeline => timeline::caption(&app.scene),
        Pane::Agents | Pane::Gates => Styled::default(),
    }
}

/// How many things there are to select in `pane`.
pub fn row_count(app: &App, pane: Pane) -> usize {
    match pane {
        Pane::Output | Pane::Final => 0,
        Pane::Problems => problems::all(&app.scene).len(),
        _ => match content(app, pane, 0) {
            PaneContent::List(list) => list.length,
            PaneContent::Doc(_) => 0,
        },
    }
}

pub fn move_in(app: &mut App, pane: Pane, motion: Motion) {
    let area = areas(app).content(pane);
    match pane {
        Pane::Output => output::scroll(&mut app.scene, area, motion),
        Pane::Final => outcome::scroll(&mut app.scene, area, motion),
        _ => {
            let selected = app.scene.screen.cursor(pane).selected;
            let row = motion.select(selected, row_count(app, pane), area.height);
            select_row(app, pane, row);
        }
    }
}

/// Selects a row of a list, and shows in Output what it is about.
pub fn select_row(app: &mut App, pane: Pane, row: usize) {
    app.scene.screen.cursor_mut(pane).selected = row;
    match pane {
        Pane::Agents => agents::select(&mut app.scene, row),
        Pane::Gates => app.gates_cursor.hold(&mut app.scene),
        Pane::Timeline => timeline::reveal_selected(&mut app.scene),
        Pane::Output | Pane::Runs | Pane::Final | Pane::Problems => {}
    }
}

/// Brings every cursor in line with the state. It runs once before each frame.
pub fn settle(app: &mut App) {
    app.approvals.settle(!app.is_typing());
    if let Some((question, _)) = &mut app.trust_question {
        question.settle(&app.scene.screen);
    }
    agents::settle(&mut app.scene);
    trace::settle(&mut app.scene);
    let areas = areas(app);
    app.gates_cursor
        .settle(&mut app.scene, areas.content(Pane::Gates).height.into());
    for (pane, area) in areas.panes {
        let length = row_count(app, pane);
        app.scene
            .screen
            .cursor_mut(pane)
            .settle(length, inside(area).height.into());
    }
}
