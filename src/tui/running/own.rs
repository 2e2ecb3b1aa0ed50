//! Starting this process's run, and keeping it while it is out of sight.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use crate::run::{Event, EventKind};
use crate::session::{Refusal, RunRequest};
use crate::tui::approvals;
use crate::tui::base::{
    ActionError, ActionResult, Background, BackgroundResult, Feed, Pane, Scene, ViewedRun,
};

/// The watcher reports a change once it has settled, so one that a run's own tools made can come
/// this long after the run has ended.
const SETTLING: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct OwnRuns {
    current: Option<OwnRun>,
    last_ended: Option<Instant>,
}

struct OwnRun {
    id: String,
    cancel: CancellationToken,
    /// The run's state, while another run is on screen.
    out_of_sight: Option<ViewedRun>,
}

impl OwnRuns {
    /// The id of the run that is under way.
    pub fn current_id(&self) -> Option<&str> {
        Some(&self.current.as_ref()?.id)
    }

    pub fn is_under_way(&self) -> bool {
        self.current.is_some()
    }

    pub fn canceller(&self) -> Option<&CancellationToken> {
        Some(&self.current.as_ref()?.cancel)
    }

    /// Whether a change to the files may be the work of a run's tools, and not the user's.
    pub fn may_be_writing(&self) -> bool {
        self.is_under_way()
            || self
                .last_ended
                .is_some_and(|ended| ended.elapsed() <= SETTLING)
    }

    /// Starts a run, and gives it to be put on screen.
    pub fn start(
        &mut self,
        scene: &mut Scene,
        background: &Background,
        mut request: RunRequest,
    ) -> ActionResult<ViewedRun> {
        if self.is_under_way() {
            return Err(ActionError::RunUnderWay);
        }
        let project = scene.project()?;
        project.set_models(&mut request);
        request.approvals.ask = approvals::ask_on_screen(background).ask;
        let prepared = match project.session.prepare(request) {
            Ok(prepared) => prepared,
            Err(Refusal::Broken(_)) => {
                scene.screen.raise(Pane::Problems);
                return Err(ActionError::BrokenTopology);
            }
            Err(refusal) => return Err(ActionError::Refused(refusal)),
        };
        let mut run = project.unstarted_run(&prepared.topology().name);
        run.header.run_id = prepared.id().to_owned();
        run.header.started_ms = Timestamp::now().as_millisecond();
        self.current = Some(OwnRun {
            id: prepared.id().to_owned(),
            cancel: prepared.canceller(),
            out_of_sight: None,
        });
        scene.screen.cursor_mut(Pane::Runs).selected = 0;
        if scene.screen.tab == Pane::Problems {
            scene.screen.raise(Pane::Final);
        }
        let mailer = background.mailer();
        let sink = move |event| mailer.send(BackgroundResult::OwnEvent(event));
        background.spawn(async move {
            prepared.run(Box::new(sink)).await;
        });
        Ok(ViewedRun::new(run, Feed::Own))
    }

    /// Applies an event to the run, wherever that is being kept.
    pub fn take_event(&mut self, scene: &mut Scene, event: Event) {
        let ends = matches!(event.kind, EventKind::RunEnded(_));
        match self
            .current
            .as_mut()
            .and_then(|own| own.out_of_sight.as_mut())
        {
            Some(out_of_sight) => out_of_sight.apply(event),
            None => scene.apply(event),
        }
        if ends {
            self.current = None;
            self.last_ended = Some(Instant::now());
        }
    }

    /// Keeps a run that has left the screen, if it is the one under way.
    pub fn keep_if_own(&mut self, viewed: ViewedRun) {
        if let Some(own) = &mut self.current
            && own.id == viewed.run.header.run_id
        {
            own.out_of_sight = Some(viewed);
        }
    }

    /// Gives back what `keep_if_own` kept.
    pub fn take_kept(&mut self) -> Option<ViewedRun> {
        self.current.as_mut()?.out_of_sight.take()
    }

    pub fn is_out_of_sight(&self) -> bool {
        self.current
            .as_ref()
            .is_some_and(|own| own.out_of_sight.is_some())
    }
}
