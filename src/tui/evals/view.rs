//! The eval grid on screen: a cell for each case, then the selected case and the set's report.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::grid::{CASE_WIDTH, EvalGrid, case_columns};
use crate::tui::base::{
    Block, Doc, Hint, Ink, Motion, Scene, Screen, Styled, around, brief, highlight, paint_doc,
    paint_line,
};
use crate::tui::dialogs;
use crate::tui::dialogs::CLOSE_HINT;

pub const HINTS: &[Hint] = &[
    ("Enter", "open the run"),
    ("←↑↓→", "case"),
    ("PgDn", "report"),
    ("E", "run a set"),
    CLOSE_HINT,
];

pub fn draw(grid: &EvalGrid, scene: &Scene, buffer: &mut Buffer) {
    let title = format!("Eval {}", grid.set.id);
    dialogs::open_box(buffer, dialogs::tall(&scene.screen), &title, &score(grid));
    let [cells, below] = grid.areas(&scene.screen);
    let columns = case_columns(&scene.screen);
    for (line, row) in cells.rows().zip(grid.top_row..) {
        let cases = (row * columns..grid.results.len()).take(columns);
        for (column, case) in cases.enumerate() {
            let x = line.x + column as u16 * CASE_WIDTH;
            let area = Rect {
                x,
                width: CASE_WIDTH - 1,
                ..line
            }
            .intersection(line);
            paint_line(buffer, area, &cell(grid, scene, case));
            if case == grid.selected {
                highlight(buffer, area);
            }
        }
    }
    paint_doc(scene, buffer, around(below), &details(grid), grid.scroll);
}

/// Lines move through the cases, and every other motion scrolls the report.
pub fn move_by(grid: &mut EvalGrid, screen: &Screen, motion: Motion) {
    if let Motion::Lines(by) = motion {
        grid.step_case(screen, by * case_columns(screen) as isize);
    } else {
        let [_, below] = grid.areas(screen);
        let scroll = motion.scroll(grid.scroll, &details(grid), below);
        grid.scroll = scroll;
    }
}

fn score(grid: &EvalGrid) -> Styled {
    let ended = || grid.results.iter().flatten();
    let passed = ended().filter(|result| result.passed).count();
    let failed = ended().count() - passed;
    let start = if grid.is_outdated {
        Styled::new("edited since · ", Ink::Warn).with(format!("{passed} passed"), Ink::Dim)
    } else {
        Styled::new(format!("{passed} passed"), Ink::Good)
    };
    let failed_ink = if failed > 0 { Ink::Bad } else { Ink::Dim };
    start
        .with(", ", Ink::Dim)
        .with(format!("{failed} failed"), failed_ink)
        .with(format!(" of {}", grid.results.len()), Ink::Dim)
}

fn cell(grid: &EvalGrid, scene: &Scene, case: usize) -> Styled {
    let mark = match &grid.results[case] {
        Some(result) if result.passed => Styled::new("✓", Ink::Good),
        Some(_) => Styled::new("✗", Ink::Bad),
        None if grid.is_running() => scene.spinner(),
        None => Styled::new("■", Ink::Dim),
    };
    mark.with(format!(" {}", grid.set.cases[case].id), Ink::Plain)
}

/// The selected case, and under it the set's report.
fn details(grid: &EvalGrid) -> Doc<'_> {
    let mut doc = Doc::default();
    if let Some(result) = grid.results.get(grid.selected) {
        doc.field("input", brief(&grid.inputs[grid.selected]));
        match result {
            None => doc.field("status", "not finished"),
            Some(result) => {
                doc.field(
                    "status",
                    result
                        .status
                        .map_or("input refused", |status| status.name()),
                );
                for reason in &result.reasons {
                    doc.item(0, Styled::new(format!("✗ {reason}"), Ink::Bad));
                }
            }
        }
    }
    doc.gap();
    if let Some(report) = &grid.report {
        doc.push(Block::from(report.clone()).hanging(2));
    }
    doc
}
