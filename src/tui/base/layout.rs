//! Where each pane goes. Drawing, scrolling and the mouse all ask here.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Position, Rect, Size};

use super::screen::{Pane, Screen};

/// From this width on, Gates has a column of its own.
const WIDE: u16 = 120;

/// Below this width or height, only the focused pane is drawn.
const SMALLEST: Size = Size::new(56, 16);

/// How much the panes have to show, as far as that decides their sizes.
pub struct ContentSizes<'a> {
    pub banners: usize,
    pub agent_rows: usize,
    /// Counting the gates takes time, and only a narrow screen needs the count.
    pub count_gate_rows: &'a dyn Fn() -> usize,
    pub has_errors: bool,
}

pub struct Areas {
    pub header: Rect,
    pub banners: Rect,
    pub footer: Rect,
    /// The panes on screen, with their borders.
    pub panes: Vec<(Pane, Rect)>,
}

impl Areas {
    pub fn new(screen: &Screen, sizes: &ContentSizes<'_>) -> Self {
        let [header, banners, body, footer] = screen.area.layout(&Layout::vertical([
            Length(1),
            Length(sizes.banners as u16),
            Fill(1),
            Length(1),
        ]));
        let is_cramped = screen.area.width < SMALLEST.width || screen.area.height < SMALLEST.height;
        let panes = if screen.zoomed || is_cramped {
            vec![(screen.focus, body)]
        } else if screen.area.width >= WIDE {
            wide(screen, sizes, body)
        } else {
            narrow(screen, sizes, body)
        };
        let margin = |line: Rect| line.inner(Margin::new(1, 0));
        Self {
            header: margin(header),
            banners: margin(banners),
            footer: margin(footer),
            panes,
        }
    }

    /// The pane at a place on the screen, with its border.
    pub fn pane_at(&self, at: Position) -> Option<(Pane, Rect)> {
        self.panes
            .iter()
            .copied()
            .find(|(_, area)| area.contains(at))
    }

    /// Where a pane's content goes. It is empty if the pane is not on screen.
    pub fn content(&self, pane: Pane) -> Rect {
        self.panes
            .iter()
            .find(|(placed, _)| *placed == pane)
            .map_or(Rect::default(), |(_, area)| inside(*area))
    }
}

/// The room within a border, less one blank column on either side.
pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(2, 1))
}

/// The area whose `inside` is `content`.
pub fn around(content: Rect) -> Rect {
    content.outer(Margin::new(2, 1))
}

fn wide(screen: &Screen, sizes: &ContentSizes<'_>, body: Rect) -> Vec<(Pane, Rect)> {
    let [top, bottom] = split_off_bottom(screen, sizes, body);
    let [left, output, gates] = top.layout(&Layout::horizontal([
        Length((body.width / 5).clamp(31, 44)),
        Fill(1),
        Length((body.width / 5).clamp(33, 48)),
    ]));
    let tree_height = bordered(sizes.agent_rows).clamp(5, (top.height * 2 / 3).max(5));
    let [tree, runs] = left.layout(&Layout::vertical([Length(tree_height), Fill(1)]));
    vec![
        (Pane::Agents, tree),
        (Pane::Output, output),
        (Pane::Gates, gates),
        (Pane::Runs, runs),
        (screen.tab, bottom),
    ]
}

/// The bottom pane lies under Output. With the focus, it takes the whole width.
fn narrow(screen: &Screen, sizes: &ContentSizes<'_>, body: Rect) -> Vec<(Pane, Rect)> {
    let [top, whole_bottom] = split_off_bottom(screen, sizes, body);
    let columns = Layout::horizontal([Length((body.width * 3 / 8).clamp(26, 38)), Fill(1)]);
    let [top_left, output] = top.layout(&columns);
    let [_, bottom_right] = whole_bottom.layout(&columns);
    let whole_left = Rect {
        height: body.height,
        ..top_left
    };
    let (left, bottom, runs_height) = match screen.focus {
        focus if focus.is_tab() => (top_left, whole_bottom, 0),
        Pane::Runs => (whole_left, bottom_right, body.height / 2),
        _ => (whole_left, bottom_right, (body.height / 6).max(3)),
    };
    let gates_height = bordered((sizes.count_gate_rows)());
    let spared_by_gates = (left.height - runs_height).saturating_sub(gates_height);
    let most_for_tree = spared_by_gates
        .max(body.height / 3)
        .min(left.height * 2 / 3);
    let tree_height = bordered(sizes.agent_rows).min(most_for_tree);
    let [tree, gates, runs] = left.layout(&Layout::vertical([
        Length(tree_height),
        Fill(1),
        Length(runs_height),
    ]));
    vec![
        (Pane::Agents, tree),
        (Pane::Output, output),
        (Pane::Gates, gates),
        (Pane::Runs, runs),
        (screen.tab, bottom),
    ]
}

fn bordered(rows: usize) -> u16 {
    u16::try_from(rows.max(1) + 2).unwrap_or(u16::MAX)
}

/// The bottom pane grows while it has the focus or an error to show.
fn split_off_bottom(screen: &Screen, sizes: &ContentSizes<'_>, body: Rect) -> [Rect; 2] {
    let usual = (body.height / 4).clamp(7, 14).min(body.height / 2);
    let height = if screen.focus.is_tab() {
        body.height / 2
    } else if screen.tab == Pane::Problems && sizes.has_errors {
        (body.height * 3 / 5).min(13).max(usual)
    } else {
        usual
    };
    body.layout(&Layout::vertical([Fill(1), Length(height)]))
}
