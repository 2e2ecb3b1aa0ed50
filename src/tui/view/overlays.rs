//! Draws whatever is in front of the panes, and the footer that goes with it.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::widgets::{Clear, Widget};

use super::frame::{highlight, paint_border, paint_doc, paint_list, paint_row};
use crate::engine::ApprovalRequest;
use crate::tui::content::chrome::{self, hint_line};
use crate::tui::content::{dialogs, reader};
use crate::tui::layout::{self, CASE_WIDTH, inside};
use crate::tui::state::{App, Editor, EvalGrid, Overlay, Picker, Prompt, Reader};
use crate::tui::text::{Scroll, Styled, Tone, paint_line};

pub fn draw(app: &App, buffer: &mut Buffer, footer: Rect) {
    match &app.overlay {
        None => {}
        Some(Overlay::Reader(reader)) => draw_reader(app, buffer, reader),
        Some(Overlay::Picker(picker)) => draw_picker(app, buffer, picker),
        Some(Overlay::Editor(editor)) => draw_editor(app, buffer, editor),
        Some(Overlay::Prompt(prompt)) => return draw_prompt(app, buffer, footer, prompt),
        Some(Overlay::Evals) => app
            .eval()
            .into_iter()
            .for_each(|grid| draw_evals(app, buffer, grid)),
    }
    if let Some(request) = app.pending_approval() {
        draw_approval(app, buffer, request);
    }
    match dialogs::hints(app).filter(|_| app.notice.is_none()) {
        Some(hints) => paint_line(buffer, footer, &hint_line(&hints)),
        None => paint_row(buffer, footer, &chrome::footer(app, footer.width.into())),
    }
}

fn open_box(buffer: &mut Buffer, area: Rect, title: &str, caption: &Styled) {
    // The extra columns also take away any wide character that the border would cut in half.
    Clear.render(
        area.outer(Margin::new(2, 0)).intersection(buffer.area),
        buffer,
    );
    paint_border(
        buffer,
        area,
        true,
        &Styled::new(title, Tone::Strong),
        caption,
    );
}

fn draw_reader(app: &App, buffer: &mut Buffer, reader: &Reader) {
    let area = layout::reader(app);
    open_box(
        buffer,
        area,
        &reader::title(app, &reader.topic),
        &Styled::default(),
    );
    paint_doc(
        app,
        buffer,
        area,
        &reader::doc(app, &reader.topic),
        reader.scroll,
    );
}

fn draw_picker(app: &App, buffer: &mut Buffer, picker: &Picker) {
    let area = layout::picker(app, picker.choices.len());
    open_box(buffer, area, picker.purpose.title(), &Styled::default());
    inside(area)
        .rows()
        .take(1)
        .for_each(|line| picker.typed.render(line, buffer));
    paint_list(
        buffer,
        layout::choices(area),
        &dialogs::choices(picker),
        picker.cursor,
        true,
    );
}

fn draw_editor(app: &App, buffer: &mut Buffer, editor: &Editor) {
    let area = layout::dialog(app, 100, 20);
    let (title, caption) = dialogs::editor_title(app, editor);
    open_box(buffer, area, &title, &caption);
    let [text, below] = area.layout(&Layout::vertical([
        Fill(1),
        Length(area.height * 2 / 5 + 1),
    ]));
    editor.area.render(
        inside(Rect {
            height: text.height + 1,
            ..text
        })
        .intersection(inside(area)),
        buffer,
    );
    let rule = below.inner(Margin::new(2, 0));
    paint_line(
        buffer,
        rule,
        &Styled::new("─".repeat(rule.width.into()), Tone::Dim),
    );
    paint_doc(app, buffer, below, &dialogs::remarks(editor), Scroll::Home);
}

fn draw_prompt(app: &App, buffer: &mut Buffer, footer: Rect, prompt: &Prompt) {
    if let Some(reader) = &prompt.under {
        draw_reader(app, buffer, reader);
    }
    let label = Styled::new(prompt.purpose.label(), Tone::Accent);
    let [left, right] = footer.layout(&Layout::horizontal([
        Length(label.width() as u16 + 1),
        Fill(1),
    ]));
    paint_line(buffer, left, &label);
    prompt.area.render(right, buffer);
}

fn draw_approval(app: &App, buffer: &mut Buffer, request: &ApprovalRequest) {
    let area = layout::approval(app);
    let waiting = if app.approvals.waiting.len() > 1 {
        format!("1 of {}", app.approvals.waiting.len())
    } else {
        String::new()
    };
    open_box(
        buffer,
        area,
        "Approve this call?",
        &Styled::new(waiting, Tone::Dim),
    );
    paint_doc(
        app,
        buffer,
        area,
        &dialogs::approval(app, request),
        app.approvals.scroll,
    );
}

fn draw_evals(app: &App, buffer: &mut Buffer, grid: &EvalGrid) {
    open_box(
        buffer,
        layout::reader(app),
        &format!("Eval {}", grid.set.id),
        &dialogs::eval_score(grid),
    );
    let [cells, below] = layout::eval_parts(app, grid.results.len());
    let columns = layout::case_columns(app);
    for (line, row) in cells.rows().zip(grid.top_row..) {
        for (column, case) in (row * columns..grid.results.len())
            .take(columns)
            .enumerate()
        {
            let cell = Rect {
                x: line.x + column as u16 * CASE_WIDTH,
                width: CASE_WIDTH - 1,
                ..line
            }
            .intersection(line);
            paint_line(buffer, cell, &dialogs::eval_cell(app, grid, case));
            if case == grid.selected {
                highlight(buffer, cell);
            }
        }
    }
    paint_doc(
        app,
        buffer,
        below.outer(Margin::new(2, 1)),
        &dialogs::eval_details(grid),
        grid.scroll,
    );
}
