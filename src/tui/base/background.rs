//! Work that must not hold up the screen, and the results that it sends back. Every query of the
//! history is made here, never on the drawing thread.

use std::collections::HashMap;
use std::hash::Hash;

use tokio::runtime::Handle;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::error::ActionError;
use super::text::Styled;
use super::viewed::{AttemptRef, Feed};
use crate::engine::ApprovalRequest;
use crate::eval::{CaseResult, Recheck};
use crate::gate::Trigger;
use crate::report::trace::ValuePath;
use crate::run::{Event, Run};
use crate::session::RunRequest;
use crate::store::RunRow;
use crate::workspace::Change;

/// Everything that background work can tell the drawing thread.
pub enum BackgroundResult {
    /// An event of the run that this process is making.
    OwnEvent(Event),
    ApprovalAsked(ApprovalRequest),
    RerunPrepared(Box<RunRequest>),
    RecentInputsRead(Vec<String>),
    RunsListed(Vec<RunRow>),
    RunOpened {
        run: Box<Run>,
        feed: Feed,
        /// The attempt to select.
        at: Option<AttemptRef>,
    },
    /// More events of an opened run that another process is writing.
    RunContinued {
        events: Vec<Event>,
        is_live: bool,
    },
    RunsCompared(Styled),
    /// The values of a text are in its slot.
    ValuesTraced,
    PathFound(Box<ValuePath>),
    FilesChanged(Change),
    /// The files that differ from those that the viewed run was made with.
    EditedFilesFound(Vec<String>),
    OutputsRechecked(Recheck),
    /// The skill and the trigger of each of a topology's bindings that has caught a canary.
    ProvenBindingsFound {
        topology: String,
        bindings: Vec<(String, Trigger)>,
    },
    CanariesTried(Styled),
    CaseEnded(CaseResult),
    EvalEnded(Styled),
    Failed(ActionError),
}

/// Kinds of work of which only the latest matters. Starting one cancels the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lane {
    /// Whatever is about to put another run on screen.
    NextRun,
    RecentInputs,
    Recheck,
    ProvenBindings,
    EditedFiles,
    Diff,
    Path,
    Eval,
}

struct Envelope {
    result: BackgroundResult,
    /// Once this is cancelled, the result is out of date.
    validity: Option<CancellationToken>,
}

#[derive(Clone)]
pub struct Mailer {
    sender: UnboundedSender<Envelope>,
    validity: Option<CancellationToken>,
}

impl Mailer {
    pub fn send(&self, result: BackgroundResult) {
        let validity = self.validity.clone();
        // Sending fails only once the inspector has quit, and then there is nobody to tell.
        _ = self.sender.send(Envelope { result, validity });
    }

    /// A mailer whose results are dropped, even from the inbox, once `token` is cancelled.
    pub fn until(mut self, token: &CancellationToken) -> Self {
        self.validity = Some(token.clone());
        self
    }
}

pub struct Inbox(UnboundedReceiver<Envelope>);

impl Inbox {
    pub async fn next(&mut self) -> Option<BackgroundResult> {
        loop {
            if let Some(result) = self.0.recv().await?.open() {
                return Some(result);
            }
        }
    }

    /// The next result, if one has arrived already.
    pub fn next_ready(&mut self) -> Option<BackgroundResult> {
        loop {
            if let Some(result) = self.0.try_recv().ok()?.open() {
                return Some(result);
            }
        }
    }

    pub fn waiting(&self) -> usize {
        self.0.len()
    }
}

impl Envelope {
    fn open(self) -> Option<BackgroundResult> {
        match self.validity {
            Some(token) if token.is_cancelled() => None,
            _ => Some(self.result),
        }
    }
}

pub struct Background {
    mailer: Mailer,
    runtime: Handle,
    tracker: TaskTracker,
    stopping: CancellationToken,
    lanes: HashMap<Lane, CancellationToken>,
}

impl Background {
    pub fn new(runtime: Handle) -> (Self, Inbox) {
        let (sender, receiver) = unbounded_channel();
        let background = Self {
            mailer: Mailer {
                sender,
                validity: None,
            },
            runtime,
            tracker: TaskTracker::new(),
            stopping: CancellationToken::new(),
            lanes: HashMap::new(),
        };
        (background, Inbox(receiver))
    }

    pub fn mailer(&self) -> Mailer {
        self.mailer.clone()
    }

    /// Cancels the work in `lane`, and gives the token for the next.
    pub fn take_lane(&mut self, lane: Lane) -> CancellationToken {
        let token = self.token();
        if let Some(earlier) = self.lanes.insert(lane, token.clone()) {
            earlier.cancel();
        }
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

    /// Does blocking work on another thread. Its result is dropped if other work takes `lane`.
    pub fn compute(
        &mut self,
        lane: Lane,
        work: impl FnOnce(&CancellationToken) -> BackgroundResult + Send + 'static,
    ) {
        let cancel = self.take_lane(lane);
        let mailer = self.mailer().until(&cancel);
        self.runtime
            .spawn_blocking(move || mailer.send(work(&cancel)));
    }

    /// As `compute`, for work that no other puts out of date.
    pub fn compute_apart(&self, work: impl FnOnce() -> BackgroundResult + Send + 'static) {
        let mailer = self.mailer();
        self.runtime.spawn_blocking(move || mailer.send(work()));
    }

    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tracker.close();
        self.tracker.wait().await;
    }
}
