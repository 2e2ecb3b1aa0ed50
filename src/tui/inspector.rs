//! The inspector without its terminal: input and messages go in, and frames come out.

use std::path::PathBuf;

use crossterm::event::Event;
use ratatui::buffer::Buffer;
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedReceiver;

use super::jobs::{Jobs, Message};
use super::state::{App, Feed, Project, Shown};
use super::text::Tone;
use super::update::{self, Watchers};
use super::view;
use crate::model::Pace;
use crate::run::Run;
use crate::session::Session;

const BATCH: usize = 2000;

/// What the inspector opens on.
pub enum Subject {
    Workspace {
        root: PathBuf,
        /// A topology to run at once, with its input. Without an input, the editor opens.
        run: Option<(String, Option<String>)>,
        /// A copy of the demo, whose path stays on screen.
        is_demo: bool,
    },
    /// A run by itself, with no workspace.
    Run(Box<Run>),
}

pub struct Inspector {
    pub(super) app: App,
    jobs: Jobs,
    pub(super) inbox: UnboundedReceiver<Message>,
    colour: bool,
    _watchers: Option<Watchers>,
}

impl Inspector {
    pub fn open(subject: Subject, runtime: Handle, colour: bool) -> anyhow::Result<Self> {
        let (mut jobs, inbox) = Jobs::new(runtime);
        let mut app = App::default();
        let watchers = match subject {
            Subject::Run(run) => {
                app.shown = Shown::new(*run, Feed::File);
                None
            }
            Subject::Workspace { root, run, is_demo } => {
                let (session, loader) = Session::open(&root, Pace::Readable);
                let project = Project::new(session, is_demo);
                let first = match &run {
                    Some((name, _)) => project
                        .workspace
                        .topology(name)
                        .map_err(anyhow::Error::msg)?
                        .name
                        .clone(),
                    None => project.first_topology().to_owned(),
                };
                let watchers = update::start_watching(&project, &jobs, loader);
                app.project = Some(project);
                update::preview(&mut app, &mut jobs, &first);
                if let Some(Err(reason)) =
                    run.map(|(_, input)| update::launch_at_once(&mut app, &mut jobs, first, input))
                {
                    app.notify(reason, Tone::Warn);
                }
                Some(watchers)
            }
        };
        Ok(Self {
            app,
            jobs,
            inbox,
            colour,
            _watchers: watchers,
        })
    }

    /// Says whether the screen may have changed.
    pub fn take_input(&mut self, event: Event) -> bool {
        update::take_input(&mut self.app, &mut self.jobs, event)
    }

    /// An event of the run on screen.
    pub fn take_event(&mut self, event: crate::run::Event) {
        update::take_event(&mut self.app, event);
    }

    /// Takes in what background work has sent, but not so much that a key would have to wait.
    pub fn take_messages(&mut self) {
        for _ in 0..self.inbox.len().min(BATCH) {
            self.inbox
                .try_recv()
                .into_iter()
                .for_each(|message| self.take_message(message));
        }
    }

    pub(super) fn take_message(&mut self, message: Message) {
        match message {
            Message::Event(event) => self.take_event(event),
            Message::Then(step) => step(&mut self.app, &mut self.jobs),
        }
    }

    /// Draws on a blank `buffer`.
    pub fn draw(&mut self, buffer: &mut Buffer) {
        (self.app.screen.area, self.app.now_ms) =
            (buffer.area, jiff::Timestamp::now().as_millisecond());
        update::settle(&mut self.app);
        view::draw(&self.app, buffer, self.colour);
    }

    /// Cancels what is under way, waits until it is stored, and ends the MCP servers.
    pub async fn close(self) {
        if let Some(own) = &self.app.own {
            own.cancel.cancel();
        }
        self.jobs.stop().await;
        if let Some(project) = &self.app.project {
            project.session.close().await;
        }
    }
}
