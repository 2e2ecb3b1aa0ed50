//! Draws the state, and changes nothing.

mod frame;
mod overlays;
mod panes;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};

use super::content::chrome;
use super::layout::Areas;
use super::state::{App, Overlay};
use super::text::{Tone, paint_line};

pub fn draw(app: &App, buffer: &mut Buffer, colour: bool) {
    let areas = Areas::of(app);
    frame::paint_row(
        buffer,
        areas.header,
        &chrome::header(app, areas.header.width.into()),
    );
    for (line, banner) in areas.banners.rows().zip(chrome::banners(app)) {
        paint_line(buffer, line, &banner);
    }
    for (pane, area) in &areas.panes {
        panes::draw(app, buffer, *pane, *area);
    }
    if app.pending_approval().is_some() || app.overlay.as_ref().is_some_and(Overlay::is_a_box) {
        let behind = Rect {
            y: areas.banners.y,
            height: areas.footer.y.saturating_sub(areas.banners.y),
            ..buffer.area
        };
        buffer.set_style(behind, Tone::Dim.style().remove_modifier(Modifier::BOLD));
    }
    overlays::draw(app, buffer, areas.footer);
    if !colour {
        buffer
            .content
            .iter_mut()
            .for_each(|cell| cell.fg = Color::Reset);
    }
}
