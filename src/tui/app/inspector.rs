//! The inspector without its terminal: input and background results go in, and frames come out.

use std::collections::VecDeque;
use std::path::PathBuf;

use crossterm::event::Event;
use jiff::Timestamp;
use ratatui::buffer::Buffer;
use tokio::runtime::Handle;

use super::frame::draw_frame;
use super::input::take_terminal_event;
use super::panes::settle;
use super::results::take_result;
use super::state::App;
use super::viewing::{start_run, view_topology};
use crate::model::Pace;
use crate::run::Run;
use crate::session::{RunRequest, Session};
use crate::tui::base::{
    ActionResult, Background, BackgroundResult, Feed, Inbox, Project, ViewedRun,
};
use crate::tui::history::RunList;
use crate::tui::{trace, watching};
use crate::workspace::Watcher;

/// No more results than this are taken between two looks at the keyboard.
const MOST_RESULTS_AT_ONCE: usize = 2000;

/// What the inspector opens on.
pub enum InspectorTarget {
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
    pub(super) inbox: Inbox,
    /// Input that came while the input editor was opening. It is meant for that editor.
    held_input: VecDeque<Event>,
    colour: bool,
    _watcher: Option<Watcher>,
}

impl Inspector {
    pub fn open(target: InspectorTarget, runtime: Handle, colour: bool) -> anyhow::Result<Self> {
        let (background, inbox) = Background::new(runtime);
        let mut app = App::new(background);
        let watcher = match target {
            InspectorTarget::Run(run) => {
                app.scene.viewed = ViewedRun::new(*run, Feed::File);
                None
            }
            InspectorTarget::Workspace { root, run, is_demo } => {
                let (session, loader) = Session::open(&root, Pace::Readable);
                let project = Project::new(session.clone(), is_demo);
                let topology = match &run {
                    Some((name, _)) => project.workspace.topology(name)?.name.clone(),
                    None => project.first_topology().to_owned(),
                };
                let watcher = watching::watch_files(&project, &app.background, loader);
                app.runs = RunList::watching(project.session.history(), &app.background);
                app.scene.project = Some(project);
                view_topology(&mut app, &topology);
                if let Some((_, input)) = run {
                    let outcome = run_at_once(&mut app, topology, input);
                    app.scene.warn_of(outcome);
                }
                // The run that the command line asked for has begun. Any other needs trust.
                let trust = app.trust.clone();
                session.require_trust(move |now| trust.covers(&now.root, &now.exposure()));
                Some(watcher)
            }
        };
        Ok(Self {
            app,
            inbox,
            held_input: VecDeque::new(),
            colour,
            _watcher: watcher,
        })
    }

    /// Says whether there is something new to draw.
    pub fn take_input(&mut self, event: Event) -> bool {
        self.held_input.push_back(event);
        self.take_held_input()
    }

    /// Whether input that had to wait can be taken now.
    pub fn can_take_held_input(&self) -> bool {
        !self.held_input.is_empty() && !self.app.launcher.is_opening()
    }

    /// Takes the oldest input that has waited, if it can. Says whether there is something to draw.
    pub fn take_held_input(&mut self) -> bool {
        if self.app.launcher.is_opening() {
            return false;
        }
        let Some(event) = self.held_input.pop_front() else {
            return false;
        };
        let has_changed = take_terminal_event(&mut self.app, event);
        // A frame now would show no editor yet, and would delay the one that does.
        has_changed && !self.app.launcher.is_opening()
    }

    /// Takes an event of the run on screen.
    pub fn take_event(&mut self, event: crate::run::Event) {
        self.take_result(BackgroundResult::OwnEvent(event));
    }

    /// Takes in what background work has sent, but not so much that a key would have to wait.
    pub fn take_results(&mut self) {
        for _ in 0..self.inbox.waiting().min(MOST_RESULTS_AT_ONCE) {
            let Some(result) = self.inbox.next_ready() else {
                return;
            };
            self.take_result(result);
        }
    }

    pub(super) fn take_result(&mut self, result: BackgroundResult) {
        let outcome = take_result(&mut self.app, result);
        self.app.scene.warn_of(outcome);
    }

    /// Draws on a blank `buffer`.
    pub fn draw(&mut self, buffer: &mut Buffer) {
        self.app.scene.screen.area = buffer.area;
        self.app.scene.now_ms = Timestamp::now().as_millisecond();
        settle(&mut self.app);
        self.app.scene.viewed.traces.forget_shown();
        draw_frame(&self.app, buffer, self.colour);
        trace::start_jobs(&mut self.app.scene, &self.app.background);
    }

    /// Cancels what is under way, waits until it is stored, and ends the MCP servers.
    pub async fn close(self) {
        if let Some(cancel) = self.app.own_runs.canceller() {
            cancel.cancel();
        }
        self.app.background.stop().await;
        if let Some(project) = &self.app.scene.project {
            project.session.close().await;
        }
    }
}

/// Runs `input`. Without one, or if it is refused, the editor opens.
fn run_at_once(app: &mut App, topology: String, input: Option<String>) -> ActionResult {
    let Some(input) = input else {
        return app
            .launcher
            .open_on(&app.scene, &mut app.background, topology, None);
    };
    let request = RunRequest {
        topology: topology.clone(),
        input: input.clone(),
        ..RunRequest::default()
    };
    let outcome = start_run(app, request);
    if outcome.is_err() {
        app.launcher
            .open_on(&app.scene, &mut app.background, topology, Some(input))?;
    }
    outcome
}
