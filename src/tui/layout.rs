//! Where each pane goes. Drawing, scrolling and the mouse all ask here.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};

use super::content::{agents, chrome, gates};
use super::state::{App, Pane};

/// From this width on, Gates has a column of its own.
const WIDE: u16 = 120;
/// Below this, only the focused pane is drawn.
const SMALLEST: (u16, u16) = (56, 16);
/// The least that a tile can be read in.
const TILE: (u16, u16) = (24, 7);
const MOST_TILES: usize = 12;
/// The columns of one case in the eval grid.
pub const CASE_WIDTH: u16 = 28;

pub struct Areas {
    pub header: Rect,
    pub banners: Rect,
    pub footer: Rect,
    /// The panes on screen, with their borders.
    pub panes: Vec<(Pane, Rect)>,
}

impl Areas {
    pub fn of(app: &App) -> Self {
        let screen = &app.screen;
        let banners = chrome::banners(app).len() as u16;
        let [header, banners, body, footer] = screen.area.layout(&Layout::vertical([
            Length(1),
            Length(banners),
            Fill(1),
            Length(1),
        ]));
        let is_cramped = screen.area.width < SMALLEST.0 || screen.area.height < SMALLEST.1;
        let panes = match screen.area.width {
            _ if screen.zoomed || is_cramped => vec![(screen.focus, body)],
            WIDE.. => wide(app, body),
            _ => narrow(app, body),
        };
        let margin = |line: Rect| line.inner(Margin::new(1, 0));
        Self {
            header: margin(header),
            banners: margin(banners),
            footer: margin(footer),
            panes,
        }
    }

    /// Where a pane's content goes; nowhere if it is not on screen.
    pub fn content(&self, pane: Pane) -> Rect {
        self.panes
            .iter()
            .find(|(shown, _)| *shown == pane)
            .map_or(Rect::default(), |(_, area)| inside(*area))
    }
}

/// Within a border, and one column of air.
pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(2, 1))
}

fn wide(app: &App, body: Rect) -> Vec<(Pane, Rect)> {
    let [top, bottom] = body.layout(&Layout::vertical([
        Fill(1),
        Length(bottom_height(app, body)),
    ]));
    let sides = [
        Length((body.width / 5).clamp(31, 44)),
        Fill(1),
        Length((body.width / 5).clamp(33, 48)),
    ];
    let [left, output, gates] = top.layout(&Layout::horizontal(sides));
    let [tree, runs] = left.layout(&Layout::vertical([
        Length(tree_height(app).clamp(5, (top.height * 2 / 3).max(5))),
        Fill(1),
    ]));
    vec![
        (Pane::Agents, tree),
        (Pane::Output, output),
        (Pane::Gates, gates),
        (Pane::Runs, runs),
        (app.screen.tab, bottom),
    ]
}

/// The bottom pane is under Output, or with the focus under everything, since it needs the width.
fn narrow(app: &App, body: Rect) -> Vec<(Pane, Rect)> {
    let [top, whole_bottom] = body.layout(&Layout::vertical([
        Fill(1),
        Length(bottom_height(app, body)),
    ]));
    let columns = Layout::horizontal([Length((body.width * 3 / 8).clamp(26, 38)), Fill(1)]);
    let ([top_left, output], [_, bottom_right]) =
        (top.layout(&columns), whole_bottom.layout(&columns));
    let (left, bottom, runs) = match app.screen.focus {
        focus if focus.is_tab() => (top_left, whole_bottom, 0),
        Pane::Runs => (
            Rect {
                height: body.height,
                ..top_left
            },
            bottom_right,
            body.height / 2,
        ),
        _ => (
            Rect {
                height: body.height,
                ..top_left
            },
            bottom_right,
            (body.height / 6).max(3),
        ),
    };
    let spared_by_gates = (left.height - runs).saturating_sub(bordered(gates::gates(app).len()));
    let tree = tree_height(app).min(
        spared_by_gates
            .max(body.height / 3)
            .min(left.height * 2 / 3),
    );
    let [tree, gates, runs] = left.layout(&Layout::vertical([Length(tree), Fill(1), Length(runs)]));
    vec![
        (Pane::Agents, tree),
        (Pane::Output, output),
        (Pane::Gates, gates),
        (Pane::Runs, runs),
        (app.screen.tab, bottom),
    ]
}

fn bordered(rows: usize) -> u16 {
    u16::try_from(rows.max(1) + 2).unwrap_or(u16::MAX)
}

fn tree_height(app: &App) -> u16 {
    bordered(agents::tree(&app.shown.run).len())
}

/// The bottom pane takes half the screen while it has the focus or an error to show.
fn bottom_height(app: &App, body: Rect) -> u16 {
    let shows_errors = app.screen.tab == Pane::Problems
        && app
            .project
            .as_ref()
            .is_some_and(|project| project.error_count() > 0);
    let usual = (body.height / 4).clamp(7, 14).min(body.height / 2);
    match app.screen.focus {
        focus if focus.is_tab() => body.height / 2,
        _ if shows_errors => (body.height * 3 / 5).min(13).max(usual),
        _ => usual,
    }
}

/// Up to `count` tiles that fill `area`.
pub fn tiles(area: Rect, count: usize) -> Vec<Rect> {
    let (most_columns, most_rows) = (
        usize::from(area.width / TILE.0).max(1),
        usize::from(area.height / TILE.1).max(1),
    );
    let count = count.min(most_columns * most_rows).clamp(1, MOST_TILES);
    let columns = usize::from(area.width / (2 * TILE.0))
        .clamp(1, count)
        .max(count.div_ceil(most_rows));
    let rows = Layout::vertical(vec![Fill(1); count.div_ceil(columns)]).split(area);
    let row_of = |(index, row): (usize, &Rect)| {
        Layout::horizontal(vec![Fill(1); columns.min(count - index * columns)])
            .split(*row)
            .to_vec()
    };
    rows.iter().enumerate().flat_map(row_of).collect()
}

/// A box in the middle of the screen, clear of the header and the footer where there is room.
pub fn dialog(app: &App, width: u16, height: u16) -> Rect {
    let room = app.screen.area.inner(Margin::new(0, 1));
    room.centered(Length(width), Length(height))
}

pub fn reader(app: &App) -> Rect {
    dialog(app, 124, u16::MAX)
}

pub fn approval(app: &App) -> Rect {
    dialog(app, 90, 16)
}

pub fn picker(app: &App, choices: usize) -> Rect {
    dialog(app, 100, choices.clamp(1, 20) as u16 + 4)
}

/// The rows of a picker's choices, below the line that is typed into.
pub fn choices(picker: Rect) -> Rect {
    inside(picker).layout::<2>(&Layout::vertical([Length(2), Fill(1)]))[1]
}

/// The eval grid's cells, and the text below them.
pub fn eval_parts(app: &App, cases: usize) -> [Rect; 2] {
    let area = inside(reader(app));
    let rows = cases
        .div_ceil(case_columns(app))
        .min(usize::from(area.height / 2)) as u16;
    area.layout(&Layout::vertical([Length(rows), Fill(1)]).spacing(1))
}

pub fn case_columns(app: &App) -> usize {
    usize::from(inside(reader(app)).width / CASE_WIDTH).max(1)
}
