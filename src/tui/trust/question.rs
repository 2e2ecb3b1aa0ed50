//! The box that shows the list, and takes a yes only from someone who can have read it.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::list::list;
use crate::text::counted;
use crate::tui::base::{
    Action, Doc, Hint, Ink, Motion, Scene, Screen, Scroll, Styled, Viewport, action_of, inside,
    paint_doc,
};
use crate::tui::dialogs;
use crate::workspace::Exposure;

/// How long the keyboard must be still before `y` counts. Keys that were typed ahead come sooner.
const STILLNESS: Duration = Duration::from_millis(600);

/// A narrower box could cut a row short.
const LEAST_COLUMNS: u16 = 16;

const REFUSE: Hint = ("n", "start nothing");

pub struct Question {
    pub exposure: Exposure,
    doc: Doc<'static>,
    scroll: Scroll,
    /// The rows from the top that have been drawn, and all the rows, at a width of `columns`.
    rows_seen: usize,
    rows: usize,
    columns: u16,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Some of the list has not been drawn.
    Unread,
    /// All of it has, and no key has come since this time.
    Still(Instant),
    Answerable,
}

impl Question {
    pub fn new(exposure: Exposure) -> Self {
        Self {
            doc: list(&exposure),
            exposure,
            scroll: Scroll::Home,
            rows_seen: 0,
            rows: 0,
            columns: 0,
            stage: Stage::Unread,
        }
    }

    /// Whether it will change without a key.
    pub fn is_waiting(&self) -> bool {
        matches!(self.stage, Stage::Still(_))
    }

    /// Notes what the next frame shows. Only a frame offers `y`, so it never counts unseen.
    pub fn settle(&mut self, screen: &Screen) {
        let room = inside(dialogs::tall(screen));
        if room.width < LEAST_COLUMNS || room.height == 0 {
            return;
        }
        let viewport = Viewport::new(&self.doc, room);
        if room.width != self.columns {
            self.columns = room.width;
            self.rows = viewport.row_count();
            self.rows_seen = 0;
            self.scroll = Scroll::Home;
        }
        match self.stage {
            Stage::Unread => {
                // A jump stops at the first row that has not been shown.
                let top = viewport.rows_above(self.scroll);
                if top > self.rows_seen {
                    self.scroll = viewport.scrolled(Scroll::TOP, self.rows_seen.cast_signed());
                }
                let bottom = top.min(self.rows_seen) + viewport.height;
                self.rows_seen = self.rows_seen.max(bottom);
                if self.rows_seen >= self.rows {
                    self.stage = Stage::Still(Instant::now());
                }
            }
            Stage::Still(since) if since.elapsed() >= STILLNESS => self.stage = Stage::Answerable,
            Stage::Still(_) | Stage::Answerable => {}
        }
    }

    /// Gives the answer, if `key` is one.
    pub fn take_key(&mut self, screen: &Screen, key: KeyEvent) -> Option<bool> {
        let is_answerable = self.stage == Stage::Answerable;
        match (key.code, action_of(key)) {
            (KeyCode::Char('y'), _) if is_answerable && key.modifiers.is_empty() => {
                return Some(true);
            }
            (KeyCode::Char('n' | 'q') | KeyCode::Esc, _) | (_, Some(Action::Interrupt)) => {
                return Some(false);
            }
            (_, Some(Action::Move(motion))) => {
                self.scroll_by(screen, motion);
                if is_answerable {
                    return None;
                }
            }
            _ => {}
        }
        if self.stage != Stage::Unread {
            self.stage = Stage::Still(Instant::now());
        }
        None
    }

    pub fn scroll_by(&mut self, screen: &Screen, motion: Motion) {
        self.scroll = motion.scroll(self.scroll, &self.doc, inside(self.area(screen)));
    }

    pub fn hints(&self) -> &'static [Hint] {
        match self.stage {
            Stage::Unread => &[REFUSE, ("Space ↓", "read on; a yes is taken at the end")],
            Stage::Still(_) => &[REFUSE],
            Stage::Answerable => &[REFUSE, ("y", "trust all of this, until the list changes")],
        }
    }

    pub fn draw(&self, scene: &Scene, buffer: &mut Buffer) {
        let mut caption = Styled::default();
        if self.stage == Stage::Unread {
            let unseen = self.rows.saturating_sub(self.rows_seen);
            caption.push(format!("↓ {}", counted(unseen, "more line")), Ink::Warn);
        }
        let area = self.area(&scene.screen);
        let title = "Trust this workspace? Running it can do all of this";
        dialogs::open_box(buffer, area, title, &caption);
        paint_doc(scene, buffer, area, &self.doc, self.scroll);
    }

    fn area(&self, screen: &Screen) -> Rect {
        let height = u16::try_from(self.rows + 2).unwrap_or(u16::MAX);
        dialogs::centred(screen, dialogs::tall(screen).width, height)
    }
}
