//! The editor for a run's input.

use ratatui::buffer::Buffer;

use super::remarks::remarks_on;
use crate::session::RunRequest;
use crate::tui::base::{Hint, Ink, Scene, Styled, step_round};
use crate::tui::dialogs::{CLOSE_HINT, Editor};

pub const HINTS: &[Hint] = &[
    ("Enter", "run"),
    ("Tab", "topology"),
    ("↑↓", "other inputs"),
    ("Ctrl-J", "new line"),
    CLOSE_HINT,
];

pub struct InputEditor {
    pub editor: Editor,
    pub(super) topology: String,
    offers: Vec<Offer>,
    /// The index of the offer that was shown last.
    offered: usize,
}

/// An input that the user can run without typing it.
pub struct Offer {
    pub origin: String,
    pub text: String,
}

impl InputEditor {
    pub(super) fn new(
        scene: &Scene,
        topology: String,
        offers: Vec<Offer>,
        typed: Option<String>,
    ) -> Self {
        let editor = Editor::new(typed.as_deref().unwrap_or_default());
        let mut input = Self {
            editor,
            topology,
            offers,
            offered: 0,
        };
        if typed.is_none() {
            input.show_offer();
        }
        input.check(scene);
        input
    }

    pub fn request(&self) -> RunRequest {
        RunRequest {
            topology: self.topology.clone(),
            input: self.editor.text(),
            ..RunRequest::default()
        }
    }

    /// Says below the text whether it can be run, and what the run would use.
    pub fn check(&mut self, scene: &Scene) {
        if let Some(project) = &scene.project {
            let remarks = remarks_on(project, &self.topology, &self.editor.text());
            self.editor
                .set_remarks(remarks, &project.session.redactor());
        }
    }

    pub fn draw(&self, scene: &Scene, buffer: &mut Buffer) {
        let mut caption = Styled::default();
        if self.is_as_offered() {
            let origin = &self.offers[self.offered].origin;
            caption.push(
                format!("{origin} · {} of {}", self.offered + 1, self.offers.len()),
                Ink::Dim,
            );
        }
        let title = format!("Run ‹ {} ›", self.topology);
        self.editor.draw(scene, buffer, &title, &caption);
    }

    /// Whether the text is an offer that the user has not changed.
    pub(super) fn is_as_offered(&self) -> bool {
        self.offers
            .get(self.offered)
            .is_some_and(|offer| offer.text == self.editor.text())
    }

    /// The text, if it is the user's own.
    pub(super) fn typed(&self) -> Option<String> {
        if self.editor.field.is_empty() || self.is_as_offered() {
            None
        } else {
            Some(self.editor.text())
        }
    }

    /// Shows the next or the previous offer. An emptied editor first gets its last offer back.
    pub(super) fn step_offer(&mut self, by: isize) {
        if self.is_as_offered() {
            self.offered = step_round(self.offered, by, self.offers.len());
        }
        self.show_offer();
    }

    /// The offer is selected, so that typing replaces it.
    fn show_offer(&mut self) {
        if let Some(offer) = self.offers.get(self.offered) {
            self.editor = Editor::new(&offer.text);
            self.editor.field.select_all();
        }
    }
}
