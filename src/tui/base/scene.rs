//! The state that all features share.

use std::sync::Arc;

use regex::Regex;

use super::error::{ActionError, ActionResult};
use super::project::Project;
use super::screen::Screen;
use super::text::{Ink, Scroll, Styled};
use super::viewed::{AgentRow, AttemptRef, Feed, ViewedRun};
use crate::run::{Event, EventKind, Run};
use crate::workspace::Topology;

#[derive(Default)]
pub struct Scene {
    /// There is no project while an exported run is open by itself.
    pub project: Option<Project>,
    pub viewed: ViewedRun,
    pub screen: Screen,
    /// What is being searched for. Every document highlights it.
    pub search: Option<Regex>,
    /// A message that takes the place of the hints until the next key.
    pub notice: Option<Styled>,
    /// The Unix time at which the frame is drawn.
    pub now_ms: i64,
}

impl Scene {
    pub fn notify(&mut self, text: impl AsRef<str>, ink: Ink) {
        self.notice = Some(Styled::new(text, ink));
    }

    /// Tells the user if `outcome` is an error.
    pub fn warn_of(&mut self, outcome: ActionResult) {
        if let Err(error) = outcome {
            self.notify(error.to_string(), Ink::Warn);
        }
    }

    /// The time into the viewed run.
    pub fn now_us(&self) -> u64 {
        let run = &self.viewed.run;
        if !self.viewed.is_live() {
            return run.elapsed_us;
        }
        let since_start_ms = self.now_ms.saturating_sub(run.header.started_ms);
        let by_the_clock = u64::try_from(since_start_ms)
            .unwrap_or(0)
            .saturating_mul(1000);
        run.elapsed_us.max(by_the_clock)
    }

    /// The whole seconds from now to a time in the viewed run, rounded up.
    pub fn seconds_until(&self, due_us: u64) -> u64 {
        due_us.saturating_sub(self.now_us()).div_ceil(1_000_000)
    }

    pub fn spinner(&self) -> Styled {
        const FRAMES: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
        Styled::new(
            FRAMES[(self.now_ms / 100).rem_euclid(10) as usize],
            Ink::Accent,
        )
    }

    pub fn project(&self) -> ActionResult<&Project> {
        self.project.as_ref().ok_or(ActionError::NoWorkspace)
    }

    pub fn project_mut(&mut self) -> ActionResult<&mut Project> {
        self.project.as_mut().ok_or(ActionError::NoWorkspace)
    }

    /// The viewed run's topology, as its files last resolved.
    pub fn topology(&self) -> Option<&Arc<Topology>> {
        self.project
            .as_ref()?
            .topology(&self.viewed.run.header.topology)
    }

    /// Whether the viewed run's topology no longer resolves.
    pub fn is_stale(&self) -> bool {
        let name = &self.viewed.run.header.topology;
        self.project
            .as_ref()
            .is_some_and(|project| project.is_stale(name))
    }

    pub fn has_errors(&self) -> bool {
        self.project
            .as_ref()
            .is_some_and(|project| project.error_count() > 0)
    }

    /// The viewed run, if it has ended and there is a workspace in which to do more with it.
    pub fn ended_run(&self) -> ActionResult<&Run> {
        self.project()?;
        if self.viewed.feed == Feed::Preview {
            Err(ActionError::NoRunOnScreen)
        } else if self.viewed.is_live() {
            Err(ActionError::RunNotEnded)
        } else {
            Ok(&self.viewed.run)
        }
    }

    /// The selected attempt of the `ended_run`.
    pub fn ended_attempt(&self) -> ActionResult<AttemptRef> {
        self.ended_run()?;
        let (task, index) = self.viewed.attempt().ok_or(ActionError::NoAttempt)?;
        Ok(AttemptRef {
            task: task.start.task,
            index,
        })
    }

    /// Selects a row of the agent tree, and shows it in Output from the start.
    pub fn show(&mut self, row: AgentRow, attempt: Option<usize>) {
        self.viewed.pick(row, attempt);
        self.screen.output_scroll = Scroll::Home;
    }

    /// As `show`, but a row that is selected already keeps its scroll unless `attempt` is given.
    pub fn reveal(&mut self, row: AgentRow, attempt: Option<usize>) {
        if row != self.viewed.row() || attempt.is_some() {
            self.show(row, attempt);
        }
    }

    /// Applies an event of the viewed run.
    pub fn apply(&mut self, event: Event) {
        let before = self.viewed.selection();
        let is_an_answer = matches!(event.kind, EventKind::AttemptAnswered { .. });
        self.viewed.apply(event);
        if is_an_answer {
            self.judge_by_todays_schemas();
        }
        if self.viewed.selection() != before {
            self.screen.output_scroll = Scroll::Home;
        }
    }

    pub fn judge_by_todays_schemas(&mut self) {
        let topology = self.topology().cloned();
        self.viewed.judge_by(topology.as_ref());
    }
}
