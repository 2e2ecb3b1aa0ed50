//! Tool calls that wait for the user's yes. The engine asks through `ask_on_screen`, the requests
//! wait in an `ApprovalQueue`, and the first is shown in a box. A key counts as an answer only if
//! the user can have meant it as one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::engine::{ApprovalRequest, Approvals};
use crate::tui::base::{
    Action, Background, BackgroundResult, Doc, Hint, Ink, JsonText, Motion, Scene, Scroll, Styled,
    action_of, inside, paint_doc,
};
use crate::tui::dialogs;

/// A key pressed again within this time is still meant as it was the time before.
const TAPPING: Duration = Duration::from_secs(1);

pub const HINTS: &[Hint] = &[
    ("y", "run it"),
    ("n", "refuse"),
    ("↑↓", "scroll"),
    ("Ctrl-C", "cancel the run"),
];

/// Has the engine send its requests for approval to the screen.
pub fn ask_on_screen(background: &Background) -> Approvals {
    let mailer = background.mailer();
    let ask = move |request| mailer.send(BackgroundResult::ApprovalAsked(request));
    Approvals {
        ask: Some(Arc::new(ask)),
        ..Approvals::default()
    }
}

#[derive(Default)]
pub struct ApprovalQueue {
    waiting: VecDeque<ApprovalRequest>,
    scroll: Scroll,
    /// Whether the first request has been on screen.
    is_seen: bool,
    /// The latest key that was meant for something else, and when it was pressed.
    tapped: Option<(KeyCode, Instant)>,
}

impl ApprovalQueue {
    pub fn push(&mut self, request: ApprovalRequest) {
        self.waiting.push_back(request);
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Drops the requests of runs that have ended, before a frame that may show the first one.
    pub fn settle(&mut self, can_be_shown: bool) {
        self.waiting.retain(|request| !request.answer.is_closed());
        self.is_seen = can_be_shown && !self.is_empty();
    }

    /// Notes a key that went to something else, so that tapping it on does not answer a request.
    pub fn note_key(&mut self, key: KeyCode) {
        self.tapped = Some((key, Instant::now()));
    }

    pub fn take_key(&mut self, scene: &Scene, key: KeyEvent) {
        match (key.code, action_of(key)) {
            (KeyCode::Char('y'), _) if key.modifiers.is_empty() => self.answer(key.code, true),
            (KeyCode::Char('n') | KeyCode::Esc, _) => self.answer(key.code, false),
            (_, Some(Action::Move(motion))) => self.scroll_by(scene, motion),
            _ => {}
        }
    }

    pub fn scroll_by(&mut self, scene: &Scene, motion: Motion) {
        if let Some(request) = self.waiting.front() {
            let area = inside(box_area(scene));
            self.scroll = motion.scroll(self.scroll, &question(scene, request), area);
        }
    }

    pub fn draw(&self, scene: &Scene, buffer: &mut Buffer) {
        let Some(request) = self.waiting.front() else {
            return;
        };
        let mut caption = Styled::default();
        if self.waiting.len() > 1 {
            caption.push(format!("1 of {}", self.waiting.len()), Ink::Dim);
        }
        let area = box_area(scene);
        dialogs::open_box(buffer, area, "Approve this call?", &caption);
        paint_doc(scene, buffer, area, &question(scene, request), self.scroll);
    }

    /// Answers the first request with `key`, unless the user cannot have meant that.
    fn answer(&mut self, key: KeyCode, approved: bool) {
        if self
            .tapped
            .is_some_and(|(tapped, at)| tapped == key && at.elapsed() < TAPPING)
        {
            self.note_key(key);
            return;
        }
        if self.is_seen
            && let Some(request) = self.waiting.pop_front()
        {
            // The run may have ended meanwhile, and then needs no answer.
            _ = request.answer.send(approved);
        }
        self.scroll = Scroll::Home;
        self.is_seen = false;
    }
}

fn box_area(scene: &Scene) -> Rect {
    dialogs::centred(&scene.screen, 90, 16)
}

fn question<'a>(scene: &Scene, request: &'a ApprovalRequest) -> Doc<'a> {
    let mut doc = Doc::default();
    doc.say(
        format!("You are asked because {}.", request.reason),
        Ink::Warn,
    );
    doc.push(
        Styled::new(&request.agent, Ink::Strong)
            .with(" wants to call ", Ink::Plain)
            .with(&request.skill, Ink::Accent)
            .with(" with:", Ink::Plain),
    );
    doc.gap();
    let name = JsonText::Whole(request.arguments.clone());
    doc.push(scene.viewed.cache.json_or_text(name, &request.arguments));
    doc
}
