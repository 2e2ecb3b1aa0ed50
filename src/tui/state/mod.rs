//! Everything that the inspector knows. `update` changes it; `content` and `view` only read it.

mod approvals;
mod memo;
mod overlay;
mod project;
mod screen;
mod shown;

use std::time::Instant;

use approvals::Approvals;
pub use memo::{JsonText, Places};
pub use overlay::{
    Choice, Drafts, Editor, EditorUse, Overlay, Picker, PickerUse, Prompt, PromptUse, Reader, Topic,
};
pub use project::{EvalGrid, Project};
use regex::Regex;
pub use screen::{Cursor, Pane, Screen, View};
pub use shown::{Feed, Node, Shown};
use tokio_util::sync::CancellationToken;

use super::text::{Styled, Tone};
use crate::engine::ApprovalRequest;
use crate::location::Location;
use crate::store::RunRow;

const NO_WORKSPACE: &str = "This is an exported run, with no workspace behind it.";

#[derive(Default)]
pub struct App {
    /// None while an exported run is open by itself.
    pub project: Option<Project>,
    pub shown: Shown,
    /// The run that this process is making.
    pub own: Option<OwnRun>,
    pub own_ended: Option<Instant>,
    pub screen: Screen,
    pub overlay: Option<Overlay>,
    pub drafts: Drafts,
    pub approvals: Approvals,
    pub search: Option<Regex>,
    /// Takes the hints' place until the next key.
    pub notice: Option<Styled>,
    /// Unix time, as of the frame.
    pub now_ms: i64,
    pub effect: Option<Effect>,
}

pub struct OwnRun {
    pub id: String,
    pub cancel: CancellationToken,
    /// Its state, while something else is on screen.
    pub parked: Option<Shown>,
}

/// What only the event loop can do, because it owns the terminal.
pub enum Effect {
    Edit(Location),
    Copy(String),
    Redraw,
    Quit,
}

impl App {
    pub fn notify(&mut self, text: impl AsRef<str>, tone: Tone) {
        self.notice = Some(Styled::new(text, tone));
    }

    /// Something on screen moves by itself.
    pub fn is_animated(&self) -> bool {
        self.shown.is_live() || self.eval().is_some_and(EvalGrid::is_running)
    }

    /// The time into the shown run.
    pub fn now_us(&self) -> u64 {
        let run = &self.shown.run;
        let by_the_clock = u64::try_from(self.now_ms.saturating_sub(run.header.started_ms))
            .unwrap_or(0)
            .saturating_mul(1000);
        if self.shown.is_live() {
            run.elapsed_us.max(by_the_clock)
        } else {
            run.elapsed_us
        }
    }

    pub fn spinner(&self) -> &'static str {
        const FRAMES: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
        FRAMES[(self.now_ms / 100).rem_euclid(10) as usize]
    }

    /// The approval to ask for now. It never takes keys that are being typed into a text.
    pub fn pending_approval(&self) -> Option<&ApprovalRequest> {
        self.approvals.waiting.front().filter(|_| !self.is_typing())
    }

    pub fn is_typing(&self) -> bool {
        matches!(
            self.overlay,
            Some(Overlay::Picker(_) | Overlay::Editor(_) | Overlay::Prompt(_))
        )
    }

    /// Opens a result that took a while, unless that would take away what the user is typing.
    pub fn present(&mut self, topic: Topic) {
        if !self.is_typing() {
            self.overlay = Some(topic.into());
        }
    }

    pub fn reader_mut(&mut self) -> Option<&mut Reader> {
        if let Some(Overlay::Reader(reader)) = &mut self.overlay {
            Some(reader)
        } else {
            None
        }
    }

    /// The project, or what to tell a user who needs one.
    pub fn project(&self) -> Result<&Project, &'static str> {
        self.project.as_ref().ok_or(NO_WORKSPACE)
    }

    pub fn project_mut(&mut self) -> Result<&mut Project, &'static str> {
        self.project.as_mut().ok_or(NO_WORKSPACE)
    }

    pub fn eval(&self) -> Option<&EvalGrid> {
        self.project.as_ref()?.eval.as_ref()
    }

    pub fn eval_mut(&mut self) -> Option<&mut EvalGrid> {
        self.project.as_mut()?.eval.as_mut()
    }

    pub fn selected_run(&self) -> Option<&RunRow> {
        self.project
            .as_ref()?
            .runs()
            .get(self.screen.cursor(Pane::Runs).selected)
    }
}
