//! Where the user is looking: the focus, and each pane's selection or scroll.

use std::collections::HashMap;
use std::hash::Hash;

use ratatui::layout::Rect;

use super::motion::step_round;
use super::text::{Ink, Scroll, Styled};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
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
pub enum OutputView {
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
pub struct ListCursor {
    pub selected: usize,
    pub top: usize,
}

impl ListCursor {
    /// Keeps the selection within `length` rows, and on a screen of `height`.
    pub fn settle(&mut self, length: usize, height: usize) {
        self.selected = self.selected.min(length.saturating_sub(1));
        let highest = (self.selected + 1).saturating_sub(height.max(1));
        self.top = self
            .top
            .clamp(highest, self.selected)
            .min(length.saturating_sub(height));
    }

    /// Says "2 of 5", if there is more than one row.
    pub fn caption(self, length: usize) -> Styled {
        if length > 1 {
            Styled::new(format!("{} of {length}", self.selected + 1), Ink::Dim)
        } else {
            Styled::default()
        }
    }
}

pub struct Screen {
    pub area: Rect,
    pub focus: Pane,
    /// The bottom tab that is in front.
    pub tab: Pane,
    pub zoomed: bool,
    pub tiled: bool,
    pub view: OutputView,
    pub output_scroll: Scroll,
    pub final_scroll: Scroll,
    cursors: HashMap<Pane, ListCursor>,
}

impl Default for Screen {
    fn default() -> Self {
        Self {
            area: Rect::default(),
            focus: Pane::Agents,
            tab: Pane::Final,
            zoomed: false,
            tiled: false,
            view: OutputView::Answer,
            output_scroll: Scroll::Home,
            final_scroll: Scroll::Home,
            cursors: HashMap::new(),
        }
    }
}

impl Screen {
    pub fn cursor(&self, pane: Pane) -> ListCursor {
        self.cursors.get(&pane).copied().unwrap_or_default()
    }

    pub fn cursor_mut(&mut self, pane: Pane) -> &mut ListCursor {
        self.cursors.entry(pane).or_default()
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

    /// Brings a bottom tab to the front. The focus moves only if it was on another tab.
    pub fn raise(&mut self, tab: Pane) {
        self.tab = tab;
        if self.focus.is_tab() {
            self.focus = tab;
        }
    }

    pub fn step_tab(&mut self, by: isize) {
        self.focus_on(stepped(&Pane::TABS, self.tab, by));
    }

    pub fn cycle_focus(&mut self, by: isize) {
        let panes = [
            Pane::Agents,
            Pane::Output,
            Pane::Gates,
            Pane::Runs,
            self.tab,
        ];
        self.focus_on(stepped(&panes, self.focus, by));
    }

    /// Forgets the places in a run that is no longer on screen.
    pub fn rewind(&mut self) {
        self.output_scroll = Scroll::Home;
        self.final_scroll = Scroll::Home;
        for pane in [Pane::Agents, Pane::Gates, Pane::Timeline] {
            self.cursors.remove(&pane);
        }
    }
}

fn stepped(panes: &[Pane], from: Pane, by: isize) -> Pane {
    let at = panes.iter().position(|pane| *pane == from).unwrap_or(0);
    panes[step_round(at, by, panes.len())]
}
