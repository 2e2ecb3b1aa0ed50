//! Scrolling, searching and drawing a topic's text.

use ratatui::buffer::Buffer;

use super::topic::Topic;
use crate::tui::base::{
    ActionError, ActionResult, Motion, Scene, Scroll, Styled, Viewport, inside, paint_doc,
};
use crate::tui::dialogs;
use crate::tui::gates::ProvenBindings;

pub struct Pager {
    pub topic: Topic,
    /// Closing it goes back to the path that it is a step of.
    pub is_from_path: bool,
    scroll: Scroll,
}

impl Pager {
    pub fn new(topic: Topic) -> Self {
        Self {
            topic,
            is_from_path: false,
            scroll: Scroll::Home,
        }
    }

    pub fn scroll_by(&mut self, scene: &Scene, proven: &ProvenBindings, motion: Motion) {
        let area = inside(dialogs::tall(&scene.screen));
        self.scroll = motion.scroll(self.scroll, &self.topic.doc(scene, proven), area);
    }

    /// Goes to the next or the previous evaluation, if the topic has several.
    pub fn step(&mut self, by: isize) {
        if let Topic::Checks { all, at } = &mut self.topic {
            *at = at.saturating_add_signed(by).min(all.len() - 1);
            self.scroll = Scroll::Home;
        }
    }

    pub fn next_match(
        &mut self,
        scene: &Scene,
        proven: &ProvenBindings,
        forward: bool,
    ) -> ActionResult {
        let Some(pattern) = &scene.search else {
            return Ok(());
        };
        let doc = self.topic.doc(scene, proven);
        let viewport = Viewport::new(&doc, inside(dialogs::tall(&scene.screen)));
        self.scroll = viewport
            .find_round(pattern, self.scroll, forward)
            .ok_or(ActionError::NoMatch)?;
        Ok(())
    }

    pub fn draw(&self, scene: &Scene, proven: &ProvenBindings, buffer: &mut Buffer) {
        let doc = self.topic.doc(scene, proven);
        let tall = dialogs::tall(&scene.screen);
        let area = match self.topic {
            Topic::Source(_) => dialogs::fitted(&scene.screen, tall.width, &doc),
            _ => tall,
        };
        let title = self.topic.title(&scene.viewed.run);
        dialogs::open_box(buffer, area, &title, &Styled::default());
        paint_doc(scene, buffer, area, &doc, self.scroll);
    }
}
