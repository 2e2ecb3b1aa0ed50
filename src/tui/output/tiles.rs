//! Tasks that run in parallel, side by side in the Output pane.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Position, Rect, Size};

use super::title::title_of;
use super::views::doc_of;
use crate::run::TaskId;
use crate::tui::base::{
    AgentRow, Ink, Pane, Scene, Scroll, Styled, ViewedRun, inside, paint_border, paint_doc,
};

/// The smallest tile that can be read.
const SMALLEST: Size = Size::new(24, 7);
const MOST_TILES: usize = 12;

pub fn toggle_tiles(scene: &mut Scene) {
    scene.screen.tiled = !scene.screen.tiled;
    if scene.screen.tiled && tasks_to_tile(&scene.viewed).len() < 2 {
        scene.notify(
            "Agents will be tiled when several work in parallel.",
            Ink::Dim,
        );
    }
}

/// The tasks to tile and the places for them. If not all fit, those around the selected one show.
pub struct Tiling {
    tasks: Vec<TaskId>,
    areas: Vec<Rect>,
    /// The index of the task in the first area.
    first: usize,
}

impl Tiling {
    /// The tiles that fill `area`, if tiling is on and there are several tasks to tile.
    pub fn of(scene: &Scene, area: Rect) -> Option<Self> {
        if !scene.screen.tiled {
            return None;
        }
        let tasks = tasks_to_tile(&scene.viewed);
        if tasks.len() < 2 {
            return None;
        }
        let areas = split(area, tasks.len());
        let selected = tasks
            .iter()
            .position(|task| AgentRow::Task(*task) == scene.viewed.row());
        let first = selected.unwrap_or(0) / areas.len() * areas.len();
        Some(Self {
            tasks,
            areas,
            first,
        })
    }

    pub fn task_at(&self, at: Position) -> Option<TaskId> {
        self.on_screen()
            .find(|(area, _)| area.contains(at))
            .map(|(_, task)| task)
    }

    pub fn draw(&self, scene: &Scene, buffer: &mut Buffer) {
        let viewed = &scene.viewed;
        for (index, (area, task)) in self.on_screen().enumerate() {
            let row = AgentRow::Task(task);
            let is_selected = row == viewed.row();
            let (attempt, scroll) = if is_selected {
                (viewed.attempt_index(), scene.screen.output_scroll)
            } else {
                (
                    ViewedRun::usual_attempt(&viewed.run.tasks[task]),
                    Scroll::Home,
                )
            };
            let mut caption = Styled::default();
            if self.tasks.len() > self.areas.len() {
                caption.push(
                    format!("{} of {}", self.first + index + 1, self.tasks.len()),
                    Ink::Dim,
                );
            }
            let is_focused = is_selected && scene.screen.focus == Pane::Output;
            paint_border(
                buffer,
                area,
                is_focused,
                &title_of(scene, row, attempt).joined(),
                &caption,
            );
            paint_doc(scene, buffer, area, &doc_of(scene, row, attempt), scroll);
        }
    }

    /// The room inside the first tile, by which scrolling is measured.
    pub(super) fn content_area(&self) -> Rect {
        inside(self.areas[0])
    }

    fn on_screen(&self) -> impl Iterator<Item = (Rect, TaskId)> {
        let tasks = self.tasks[self.first..].iter().copied();
        self.areas.iter().copied().zip(tasks)
    }
}

/// The tasks that are at work, or else the selected one's siblings or children.
fn tasks_to_tile(viewed: &ViewedRun) -> Vec<TaskId> {
    let active: Vec<TaskId> = viewed.active_tasks().map(|task| task.start.task).collect();
    if active.len() > 1 {
        return active;
    }
    let Some(selected) = viewed.task() else {
        return active;
    };
    match selected.start.parent {
        Some(parent) => viewed.run.tasks[parent].children.clone(),
        None if viewed.is_live() => active,
        None => selected.children.clone(),
    }
}

/// Up to `count` tiles that fill `area`.
fn split(area: Rect, count: usize) -> Vec<Rect> {
    let most_columns = usize::from(area.width / SMALLEST.width).max(1);
    let most_rows = usize::from(area.height / SMALLEST.height).max(1);
    let count = count.min(most_columns * most_rows).clamp(1, MOST_TILES);
    let roomy_columns = usize::from(area.width / (2 * SMALLEST.width)).clamp(1, count);
    let columns = roomy_columns.max(count.div_ceil(most_rows));
    let rows = Layout::vertical(vec![Fill(1); count.div_ceil(columns)]).split(area);
    let mut tiles = Vec::new();
    for row in rows.iter() {
        let in_row = columns.min(count - tiles.len());
        tiles.extend_from_slice(&Layout::horizontal(vec![Fill(1); in_row]).split(*row));
    }
    tiles
}
