//! Draws the state, and changes nothing.

mod frame;
mod overlays;
mod panes;

use ratatui::buffer::Buffer;
use ratatui::style::Color;

use super::content::chrome;
use super::layout::Areas;
use super::state::App;
use super::text::paint_line;

pub fn draw(app: &App, buffer: &mut Buffer, colour: bool) {
    let areas = Areas::of(app);
    frame::paint_row(buffer, areas.header, &chrome::header(app, areas.header.width.into()));
    for (line, banner) in areas.banners.rows().zip(chrome::banners(app)) {
        paint_line(buffer, line, &banner);
    }
    for (pane, area) in &areas.panes {
        panes::draw(app, buffer, *pane, *area);
    }
    overlays::draw(app, buffer, areas.footer);
    if !colour {
        buffer.content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
}
