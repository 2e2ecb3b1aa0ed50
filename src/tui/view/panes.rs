//! Draws one pane.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::frame::{paint_border, paint_doc, paint_list};
use crate::tui::content::{self, Content, output, titles};
use crate::tui::layout::{self, inside};
use crate::tui::state::{App, Node, Pane, Shown};
use crate::tui::text::{Scroll, Styled, Tone};

pub fn draw(app: &App, buffer: &mut Buffer, pane: Pane, area: Rect) {
    if pane == Pane::Output && app.screen.tiled && draw_tiles(app, buffer, area) {
        return;
    }
    let screen = &app.screen;
    let is_focused = screen.focus == pane && app.overlay.is_none();
    paint_border(
        buffer,
        area,
        is_focused,
        &titles::joined(titles::title(app, pane)),
        &titles::caption(app, pane),
    );
    match content::of(app, pane, inside(area).width.into()) {
        Content::List(list) => {
            // The agent that Output shows stays marked wherever the focus is.
            paint_list(
                buffer,
                inside(area),
                &list,
                screen.cursor(pane),
                is_focused || pane == Pane::Agents,
            );
        }
        Content::Doc(doc) => paint_doc(app, buffer, area, &doc, screen.scroll(pane)),
    }
}

/// Says whether there were several tasks to tile.
fn draw_tiles(app: &App, buffer: &mut Buffer, area: Rect) -> bool {
    let tasks = output::tiles(&app.shown);
    if tasks.len() < 2 {
        return false;
    }
    let tiles = layout::tiles(area, tasks.len());
    let selected = tasks
        .iter()
        .position(|task| Node::Task(task.start.task) == app.shown.node());
    let first = selected.unwrap_or(0) / tiles.len() * tiles.len();
    for (index, (tile, task)) in tiles.iter().zip(&tasks[first..]).enumerate() {
        let (node, is_selected) = (Node::Task(task.start.task), selected == Some(first + index));
        let attempt = if is_selected {
            app.shown.attempt().map(|(_, attempt)| attempt)
        } else {
            Shown::usual_attempt(task)
        };
        let caption = if tasks.len() > tiles.len() {
            format!("{} of {}", first + index + 1, tasks.len())
        } else {
            String::new()
        };
        let is_focused = is_selected && app.screen.focus == Pane::Output;
        paint_border(
            buffer,
            *tile,
            is_focused,
            &titles::joined(output::title(app, node, attempt)),
            &Styled::new(caption, Tone::Dim),
        );
        let scroll = if is_selected {
            app.screen.output_scroll
        } else {
            Scroll::Home
        };
        paint_doc(app, buffer, *tile, &output::doc(app, node, attempt), scroll);
    }
    true
}
