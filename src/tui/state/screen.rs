//! Where the user is looking.

use ratatui::layout::Rect;

use crate::tui::text::Scroll;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Agents,
    Output,
    Gates,
    Runs,
    Final,
    Problems,
    Timeline,
}

impl Pane {
    /// The panes that share the bottom of the screen.
    pub const TABS: [Self; 3] = [Self::Final, Self::Problems, Self::Timeline];

    pub fn is_tab(self) -> bool {
        Self::TABS.contains(&self)
    }
}

/// What the Output pane shows of an attempt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Answer,
    Raw,
    Diff,
    Request,
    Tools,
    Reasoning,
    Scope,
}

/// A list's selected row, and its first row on screen.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cursor {
    pub selected: usize,
    pub top: usize,
}

impl Cursor {
    /// Keeps the selection within `length` rows, and on a screen of `height`.
    pub fn settle(&mut self, length: usize, height: usize) {
        self.selected = self.selected.min(length.saturating_sub(1));
        let highest = (self.selected + 1).saturating_sub(height.max(1));
        self.top = self
            .top
            .clamp(highest, self.selected)
            .min(length.saturating_sub(height));
    }
}

pub struct Screen {
    pub area: Rect,
    pub focus: Pane,
    /// The bottom tab that is in front.
    pub tab: Pane,
    pub zoomed: bool,
    pub tiled: bool,
    pub view: View,
    pub output_scroll: Scroll,
    pub final_scroll: Scroll,
    /// The user has moved in Gates, so it no longer follows the latest verdict.
    pub gates_held: bool,
    cursors: [Cursor; 7],
}

impl Default for Screen {
    fn default() -> Self {
        Self {
            area: Rect::default(),
            focus: Pane::Agents,
            tab: Pane::Final,
            zoomed: false,
            tiled: false,
            view: View::Answer,
            output_scroll: Scroll::Home,
            final_scroll: Scroll::Home,
            gates_held: false,
            cursors: Default::default(),
        }
    }
}

impl Screen {
    pub fn cursor(&self, pane: Pane) -> Cursor {
        self.cursors[pane as usize]
    }

    pub fn cursor_mut(&mut self, pane: Pane) -> &mut Cursor {
        &mut self.cursors[pane as usize]
    }

    pub fn scroll(&self, pane: Pane) -> Scroll {
        match pane {
            Pane::Output => self.output_scroll,
            Pane::Final => self.final_scroll,
            _ => Scroll::Home,
        }
    }

    pub fn focus_on(&mut self, pane: Pane) {
        self.focus = pane;
        if pane.is_tab() {
            self.tab = pane;
        }
    }

    /// Brings a bottom tab to the front, and leaves the focus where it is.
    pub fn raise(&mut self, tab: Pane) {
        self.tab = tab;
        if self.focus.is_tab() {
            self.focus = tab;
        }
    }

    /// Forgets the places in a run that is no longer shown.
    pub fn rewind(&mut self) {
        (self.output_scroll, self.final_scroll, self.gates_held) =
            (Scroll::Home, Scroll::Home, false);
        for pane in [Pane::Agents, Pane::Gates, Pane::Timeline] {
            *self.cursor_mut(pane) = Cursor::default();
        }
    }
}
