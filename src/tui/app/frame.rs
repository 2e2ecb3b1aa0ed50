//! Draws one frame, and changes nothing.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};

use super::banners::banner_lines;
use super::panes::{PaneContent, areas, caption, content, title};
use super::state::{App, Overlay, PromptPurpose};
use crate::tui::base::{
    Ink, Pane, hint_line, inside, paint_border, paint_doc, paint_line, paint_list, paint_row,
};
use crate::tui::output::Tiling;
use crate::tui::{approvals, chrome, dialogs, evals, fork, launch, trace};

pub fn draw_frame(app: &App, buffer: &mut Buffer, colour: bool) {
    let areas = areas(app);
    let header = chrome::header_row(&app.scene, areas.header.width.into());
    paint_row(buffer, areas.header, &header);
    for (line, banner) in areas.banners.rows().zip(banner_lines(app)) {
        paint_line(buffer, line, &banner);
    }
    for (pane, area) in &areas.panes {
        draw_pane(app, buffer, *pane, *area);
    }
    if has_a_box_in_front(app) {
        let behind = Rect {
            y: areas.banners.y,
            height: areas.footer.y.saturating_sub(areas.banners.y),
            ..buffer.area
        };
        buffer.set_style(behind, Ink::Dim.style().remove_modifier(Modifier::all()));
    }
    draw_boxes(app, buffer);
    draw_footer(app, buffer, areas.footer);
    if !colour {
        for cell in &mut buffer.content {
            cell.fg = Color::Reset;
        }
    }
}

fn draw_pane(app: &App, buffer: &mut Buffer, pane: Pane, area: Rect) {
    let scene = &app.scene;
    if pane == Pane::Output
        && let Some(tiling) = Tiling::of(scene, area)
    {
        tiling.draw(scene, buffer);
        return;
    }
    let is_focused = scene.screen.focus == pane && app.overlay.is_none();
    paint_border(
        buffer,
        area,
        is_focused,
        &title(scene, pane).joined(),
        &caption(app, pane, inside(area).width.into()),
    );
    match content(app, pane, inside(area).width.into()) {
        PaneContent::List(list) => {
            // The agent that Output shows stays marked wherever the focus is.
            let marks_selection = is_focused || pane == Pane::Agents;
            paint_list(
                buffer,
                inside(area),
                &list,
                scene.screen.cursor(pane),
                marks_selection,
            );
        }
        PaneContent::Doc(doc) => paint_doc(scene, buffer, area, &doc, scene.screen.scroll(pane)),
    }
}

fn has_a_box_in_front(app: &App) -> bool {
    match &app.overlay {
        None => app.is_asking_approval() || app.question().is_some(),
        Some(Overlay::Prompt(_, purpose)) => {
            matches!(purpose, PromptPurpose::Search { under: Some(_) })
        }
        Some(_) => true,
    }
}

fn draw_boxes(app: &App, buffer: &mut Buffer) {
    let scene = &app.scene;
    if let Some(question) = app.question() {
        return question.draw(scene, buffer);
    }
    match &app.overlay {
        Some(
            Overlay::Pager(pager)
            | Overlay::Prompt(_, PromptPurpose::Search { under: Some(pager) }),
        ) => {
            pager.draw(scene, &app.proven, buffer);
        }
        Some(Overlay::Picker(picker)) => picker.draw(&scene.screen, buffer),
        Some(Overlay::Input(input)) => input.draw(scene, buffer),
        Some(Overlay::Reply(reply)) => reply.draw(scene, buffer),
        Some(Overlay::Evals) => {
            if let Some(grid) = &app.eval {
                evals::draw(grid, scene, buffer);
            }
        }
        Some(Overlay::Path) => {
            if let Some(path) = &app.tracing.path {
                path.draw(scene, buffer);
            }
        }
        Some(Overlay::Prompt(..)) | None => {}
    }
    if app.is_asking_approval() {
        app.approvals.draw(scene, buffer);
    }
}

/// The footer holds a prompt, else a notice, else the hints of whatever takes the keys.
fn draw_footer(app: &App, buffer: &mut Buffer, line: Rect) {
    if let Some(question) = app.question() {
        return paint_line(buffer, line, &hint_line(question.hints()));
    }
    let hints = match (&app.overlay, &app.scene.notice) {
        (Some(Overlay::Prompt(prompt, _)), _) => return prompt.draw(buffer, line),
        (_, Some(notice)) => return paint_line(buffer, line, notice),
        _ if app.is_asking_approval() => approvals::HINTS,
        (Some(Overlay::Pager(pager)), _) => pager.topic.hints(),
        (Some(Overlay::Picker(_)), _) => dialogs::PICKER_HINTS,
        (Some(Overlay::Input(_)), _) => launch::HINTS,
        (Some(Overlay::Reply(_)), _) => fork::HINTS,
        (Some(Overlay::Evals), _) => evals::HINTS,
        (Some(Overlay::Path), _) => trace::HINTS,
        (None, _) => {
            let row =
                chrome::footer_row(&app.scene, app.own_runs.is_under_way(), line.width.into());
            return paint_row(buffer, line, &row);
        }
    };
    paint_line(buffer, line, &hint_line(hints));
}
