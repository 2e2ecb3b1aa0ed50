//! Moving about: selection, scrolling, panes and attempts.

use ratatui::layout::Rect;

use super::Attempted;
use crate::tui::content::gates::{self, Gate};
use crate::tui::content::{self, Content, agents, output, problems, timeline};
use crate::tui::keys::Motion;
use crate::tui::layout::{self, Areas};
use crate::tui::state::{App, Cursor, Feed, Node, Overlay, Pane, Shown, Topic, View};
use crate::tui::text::{Doc, Scroll, Tone, Viewport};

/// Brings every cursor in line with the state. It runs once before each frame.
pub fn settle(app: &mut App) {
    app.approvals
        .waiting
        .retain(|request| !request.answer.is_closed());
    app.approvals.is_seen = app.pending_approval().is_some();
    let node = app.shown.node();
    let row = agents::tree(&app.shown.run)
        .iter()
        .position(|branch| branch.node == node);
    app.screen.cursor_mut(Pane::Agents).selected = row.unwrap_or(0);
    let areas = Areas::of(app);
    if !app.screen.gates_held {
        follow_verdicts(app, areas.content(Pane::Gates).height.into());
    }
    for pane in [
        Pane::Agents,
        Pane::Gates,
        Pane::Runs,
        Pane::Timeline,
        Pane::Problems,
    ] {
        if areas.panes.iter().any(|(shown, _)| *shown == pane) {
            let length = length(app, pane);
            app.screen
                .cursor_mut(pane)
                .settle(length, areas.content(pane).height.into());
        }
    }
}

/// Selects the binding that fired last, with the rows under it in view.
fn follow_verdicts(app: &mut App, height: usize) {
    let gates = gates::gates(app);
    let latest = app.shown.run.checks.last().map(|check| check.start.binding);
    let is_of_latest = |gate: &Gate<'_>| latest.is_some() && gate.binding() == latest;
    let (first, last) = (
        gates.iter().position(is_of_latest),
        gates.iter().rposition(is_of_latest),
    );
    let top = last.map_or(0, |last| (last + 1).saturating_sub(height));
    *app.screen.cursor_mut(Pane::Gates) = Cursor {
        selected: first.unwrap_or(0),
        top,
    };
}

pub fn length(app: &App, pane: Pane) -> usize {
    match content::of(app, pane, 0) {
        Content::List(list) => list.length,
        Content::Doc(_) => problems::all(app).len(),
    }
}

impl Motion {
    /// The row that it leads to from `selected`, in a list of `length` on a screen of `height`.
    pub(super) fn select(self, selected: usize, length: usize, height: u16) -> usize {
        let moved = match self {
            Self::Lines(by) => selected.saturating_add_signed(by),
            Self::Pages(by) => selected.saturating_add_signed(by * height.max(1) as isize),
            Self::First => 0,
            Self::Last => usize::MAX,
        };
        moved.min(length.saturating_sub(1))
    }

    pub(super) fn scroll(self, from: Scroll, doc: &Doc<'_>, area: Rect) -> Scroll {
        match self {
            Self::Lines(by) => Viewport::new(doc, area).scrolled(from, by),
            Self::Pages(by) => {
                Viewport::new(doc, area).scrolled(from, by * (area.height.max(4) - 3) as isize)
            }
            Self::First => Scroll::TOP,
            Self::Last => Scroll::Tail,
        }
    }
}

pub fn move_in(app: &mut App, pane: Pane, motion: Motion) {
    let area = Areas::of(app).content(pane);
    if !matches!(pane, Pane::Output | Pane::Final) {
        let row = motion.select(
            app.screen.cursor(pane).selected,
            length(app, pane),
            area.height,
        );
        return select(app, pane, row);
    }
    let tiles = if pane == Pane::Output && app.screen.tiled {
        output::tiles(&app.shown).len()
    } else {
        0
    };
    let area = if tiles > 1 {
        layout::inside(layout::tiles(area.outer(ratatui::layout::Margin::new(2, 1)), tiles)[0])
    } else {
        area
    };
    let Content::Doc(doc) = content::of(app, pane, area.width.into()) else {
        return;
    };
    let scroll = motion.scroll(app.screen.scroll(pane), &doc, area);
    drop(doc);
    if pane == Pane::Final {
        app.screen.final_scroll = scroll;
        return;
    }
    // Whoever scrolls up is reading, and would lose their place if the view moved on.
    if scroll != Scroll::Tail && app.shown.is_live() {
        app.shown.pick(
            app.shown.node(),
            app.shown.attempt().map(|(_, attempt)| attempt),
        );
    }
    app.screen.output_scroll = scroll;
}

/// Selects a row of a list, and shows in Output what it is about.
pub fn select(app: &mut App, pane: Pane, row: usize) {
    app.screen.cursor_mut(pane).selected = row;
    app.screen.gates_held |= pane == Pane::Gates;
    let run = &app.shown.run;
    let subject = match pane {
        Pane::Agents => agents::tree(run).get(row).map(|branch| (branch.node, None)),
        Pane::Gates => gates::gates(app).get(row).and_then(|gate| match gate {
            Gate::Shape {
                task: Some(task), ..
            } => Some((Node::Task(task.start.task), None)),
            Gate::Shape { agent, .. } if app.shown.feed == Feed::Preview => {
                Some((Node::Agent(*agent), None))
            }
            _ => Some((
                Node::Task(run.checks[*gate.checks().last()?].start.owner.task),
                None,
            )),
        }),
        Pane::Timeline => timeline::steps(run)
            .get(row)
            .map(|step| timeline::owner(run, *step))
            .map(|owner| (Node::Task(owner.task), owner.attempt)),
        _ => None,
    };
    if let Some((node, attempt)) = subject.filter(|(node, attempt)| {
        *node != app.shown.node() || attempt.is_some() || pane == Pane::Agents
    }) {
        show(app, node, attempt);
    }
}

pub fn show(app: &mut App, node: Node, attempt: Option<usize>) {
    app.shown.pick(node, attempt);
    app.screen.output_scroll = Scroll::Home;
}

pub fn step_attempt(app: &mut App, by: isize) {
    if let Some((task, attempt)) = app.shown.attempt() {
        let attempt = attempt
            .saturating_add_signed(by)
            .min(task.attempts.len() - 1);
        let is_usual = Shown::usual_attempt(task) == Some(attempt);
        show(app, app.shown.node(), (!is_usual).then_some(attempt));
    }
}

fn stepped(panes: &[Pane], from: Pane, by: isize) -> Pane {
    let at = panes.iter().position(|pane| *pane == from).unwrap_or(0);
    panes[(at + panes.len()).saturating_add_signed(by) % panes.len()]
}

pub fn step_tab(app: &mut App, by: isize) {
    app.screen
        .focus_on(stepped(&Pane::TABS, app.screen.tab, by));
}

pub fn cycle_pane(app: &mut App, by: isize) {
    let panes = [
        Pane::Agents,
        Pane::Output,
        Pane::Gates,
        Pane::Runs,
        app.screen.tab,
    ];
    app.screen.focus_on(stepped(&panes, app.screen.focus, by));
}

pub fn toggle_view(app: &mut App, view: View) -> Attempted {
    app.shown
        .task()
        .ok_or("This agent has had no task, so there is no attempt to look at.")?;
    let screen = &mut app.screen;
    (screen.view, screen.output_scroll) = (
        if screen.view == view {
            View::Answer
        } else {
            view
        },
        Scroll::Home,
    );
    // These views are long, and the arrows should scroll them.
    if screen.zoomed
        || matches!(
            screen.view,
            View::Request | View::Tools | View::Reasoning | View::Scope
        )
    {
        screen.focus = Pane::Output;
    }
    Ok(())
}

pub fn toggle_tiles(app: &mut App) {
    app.screen.tiled ^= true;
    if app.screen.tiled && output::tiles(&app.shown).len() < 2 {
        app.notify(
            "Agents will be tiled when several work in parallel.",
            Tone::Dim,
        );
    }
}

/// Opens whatever is selected in the focused pane.
pub fn open(app: &mut App) {
    let (run, focus) = (&app.shown.run, app.screen.focus);
    let row = app.screen.cursor(focus).selected;
    let latest = |all: Vec<_>| {
        Some(Topic::Checks {
            at: all.len().checked_sub(1)?,
            all,
        })
    };
    let topic = match focus {
        Pane::Gates => gates::gates(app).get(row).and_then(|gate| {
            latest(gate.checks().to_vec()).or_else(|| {
                Some(Topic::Binding(
                    run.header.snapshot.bindings[gate.binding()?].clone(),
                ))
            })
        }),
        Pane::Output => app.shown.attempt().and_then(|(task, attempt)| {
            latest(
                run.verdicts_on(&task.attempts[attempt])
                    .map(|check| check.start.check)
                    .collect(),
            )
        }),
        Pane::Timeline => timeline::steps(run).get(row).map(|step| Topic::Step(*step)),
        Pane::Problems => problems::selected(app).cloned().map(Topic::Problem),
        _ => None,
    };
    match topic.map(Overlay::from) {
        Some(reader) => app.overlay = Some(reader),
        None if matches!(focus, Pane::Output | Pane::Final) => app.screen.zoomed ^= true,
        None if matches!(focus, Pane::Agents | Pane::Gates) => app.screen.focus = Pane::Output,
        None => {}
    }
}
