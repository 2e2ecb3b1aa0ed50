//! Tool calls that wait for the user's yes, and the guard against giving it by accident.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crossterm::event::KeyCode;

use crate::engine::ApprovalRequest;
use crate::tui::text::Scroll;

/// A key pressed again within this time is still meant as it was the time before.
const TAPPING: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Approvals {
    pub waiting: VecDeque<ApprovalRequest>,
    pub scroll: Scroll,
    /// The first of them has been on screen.
    pub is_seen: bool,
    /// The latest key that was meant for the panes.
    tapped: Option<(KeyCode, Instant)>,
}

impl Approvals {
    pub fn note_key(&mut self, key: KeyCode) {
        self.tapped = Some((key, Instant::now()));
    }

    /// Answers the first request with `key`, unless the user cannot have meant that.
    pub fn answer(&mut self, key: KeyCode, approved: bool) {
        if self
            .tapped
            .is_some_and(|(tapped, at)| tapped == key && at.elapsed() < TAPPING)
        {
            return self.note_key(key);
        }
        if let Some(request) = self.waiting.pop_front_if(|_| self.is_seen) {
            // The run may have ended meanwhile, and then needs no answer.
            _ = request.answer.send(approved);
        }
        (self.scroll, self.is_seen) = (Scroll::Home, false);
    }
}
