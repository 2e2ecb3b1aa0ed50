//! Work that must not hold up the screen, and the messages that bring its results back.

use std::collections::HashMap;

use tokio::runtime::Handle;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::state::App;
use crate::run::Event;

type Step = Box<dyn FnOnce(&mut App, &mut Jobs) + Send>;

pub enum Message {
    /// From this process's own run.
    Event(Event),
    /// Background work's last step, to be taken on the state.
    Then(Step),
}

/// Kinds of job of which only the latest matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lane {
    Open,
    Recheck,
    Proven,
    Edits,
    Report,
    Eval,
}

pub struct Jobs {
    pub mailer: Mailer,
    /// Pulses whenever any process writes to the history.
    pub history_changed: watch::Sender<()>,
    /// Wakes whatever keeps the Runs pane up to date, with the filter to use.
    pub run_filter: watch::Sender<String>,
    runtime: Handle,
    tracker: TaskTracker,
    stopping: CancellationToken,
    lanes: HashMap<Lane, CancellationToken>,
}

#[derive(Clone)]
pub struct Mailer(UnboundedSender<Message>);

impl Mailer {
    /// With the inspector gone, there is nobody left to tell.
    pub fn send(&self, message: Message) {
        _ = self.0.send(message);
    }

    pub fn then(&self, step: impl FnOnce(&mut App, &mut Jobs) + Send + 'static) {
        self.send(Message::Then(Box::new(step)));
    }

    /// As `then`, unless the job has been cancelled by the time that the step comes up.
    pub fn then_unless(
        &self,
        cancel: &CancellationToken,
        step: impl FnOnce(&mut App, &mut Jobs) + Send + 'static,
    ) {
        let cancel = cancel.clone();
        self.then(move |app, jobs| {
            if !cancel.is_cancelled() {
                step(app, jobs);
            }
        });
    }
}

impl Jobs {
    pub fn new(runtime: Handle) -> (Self, UnboundedReceiver<Message>) {
        let (sender, inbox) = unbounded_channel();
        let jobs = Self {
            mailer: Mailer(sender),
            history_changed: watch::Sender::new(()),
            run_filter: watch::Sender::default(),
            runtime,
            tracker: TaskTracker::new(),
            stopping: CancellationToken::new(),
            lanes: HashMap::new(),
        };
        (jobs, inbox)
    }

    /// Cancels the job in `lane`, and gives the token for the next.
    pub fn take_lane(&mut self, lane: Lane) -> CancellationToken {
        let token = self.token();
        self.lanes
            .insert(lane, token.clone())
            .iter()
            .for_each(CancellationToken::cancel);
        token
    }

    /// A token that is cancelled when the inspector quits.
    pub fn token(&self) -> CancellationToken {
        self.stopping.child_token()
    }

    /// Starts work that ends soon after it is cancelled. Quitting waits for it.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn_on(work, &self.runtime);
    }

    /// Does blocking work on another thread, and then `finish`, unless another job has taken `lane`.
    pub fn compute<T: Send + 'static>(
        &mut self,
        lane: Lane,
        work: impl FnOnce(&CancellationToken) -> T + Send + 'static,
        finish: impl FnOnce(&mut App, &mut Self, T) + Send + 'static,
    ) {
        let (cancel, mailer) = (self.take_lane(lane), self.mailer.clone());
        self.runtime.spawn_blocking(move || {
            let result = work(&cancel);
            mailer.then_unless(&cancel, move |app, jobs| finish(app, jobs, result));
        });
    }

    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tracker.close();
        self.tracker.wait().await;
    }
}
