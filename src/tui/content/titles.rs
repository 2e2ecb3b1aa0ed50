//! What is written on each pane's border.

use super::{output, problems, timeline};
use crate::tui::state::{App, Feed, Pane};
use crate::tui::text::{Styled, Tone};

/// A title in pieces. A click on a piece with a number selects that attempt or bottom tab.
pub type Title = Vec<(Styled, Option<usize>)>;

pub fn joined(title: Title) -> Styled {
    title
        .iter()
        .fold(Styled::default(), |joined, (piece, _)| joined.then(piece))
}

pub fn title(app: &App, pane: Pane) -> Title {
    let plain = |name| vec![(Styled::new(name, Tone::Strong), None)];
    match pane {
        Pane::Agents => plain("Agents"),
        Pane::Gates => plain("Gates"),
        Pane::Runs => plain("Runs"),
        Pane::Output => output::title(
            app,
            app.shown.node(),
            app.shown.attempt().map(|(_, attempt)| attempt),
        ),
        Pane::Final | Pane::Problems | Pane::Timeline => tabs(app, pane),
    }
}

fn tabs(app: &App, front: Pane) -> Title {
    let found = problems::all(app);
    let tab = |(index, pane): (usize, Pane)| {
        let (open, close, tone) = if pane == front {
            ("[", "]", Tone::Strong)
        } else {
            (" ", " ", Tone::Dim)
        };
        let name = match pane {
            Pane::Final => Styled::new("Final", tone),
            Pane::Timeline => Styled::new("Timeline", tone),
            _ => Styled::new("Problems ", tone).with(
                format!("({})", found.len()),
                found.first().map_or(tone, problems::tone),
            ),
        };
        (
            Styled::new(open, tone).then(&name).with(close, tone),
            Some(index),
        )
    };
    Pane::TABS.into_iter().enumerate().map(tab).collect()
}

pub fn caption(app: &App, pane: Pane) -> Styled {
    let place = |length: usize| format!("{} of {length}", app.screen.cursor(pane).selected + 1);
    let text = match (pane, &app.project) {
        (Pane::Output, _) if app.shown.feed == Feed::Preview => "as resolved".to_owned(),
        (Pane::Output, _) => {
            let following = if app.shown.is_live() && app.shown.is_following() {
                " following"
            } else {
                ""
            };
            return Styled::new(
                format!("{}{following}", output::view_name(app.screen.view)).trim(),
                Tone::Accent,
            );
        }
        (Pane::Runs, Some(project)) if !project.filter.is_empty() => {
            return Styled::new(format!("/{}", project.filter), Tone::Accent);
        }
        (Pane::Runs, Some(project)) if project.runs().len() > 1 => place(project.runs().len()),
        (Pane::Problems, _) if problems::all(app).len() > 1 => place(problems::all(app).len()),
        (Pane::Final, _) if app.shown.run.summary.is_some() => return super::chrome::status(app),
        (Pane::Timeline, _) if !app.shown.run.calls.is_empty() => timeline::retry_share(app),
        _ => String::new(),
    };
    Styled::new(text, Tone::Dim)
}
