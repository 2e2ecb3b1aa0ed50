//! Opening a stored run, and following it while it is being written.

use std::sync::Arc;

use tokio::sync::watch;

use super::list::RunList;
use super::query::{LIVENESS_PERIOD, read_history};
use crate::run::Run;
use crate::session::{Session, redacted_tail};
use crate::store;
use crate::tui::base::{
    ActionError, AttemptRef, Background, BackgroundResult, Feed, HistoryReadError, Lane, Mailer,
    Scene,
};

/// Sends `RunOpened`, and then `RunContinued` until the run ends or another takes the screen.
pub fn open(
    runs: &RunList,
    scene: &Scene,
    background: &mut Background,
    run_id: String,
    feed: Feed,
    at: Option<AttemptRef>,
) {
    let Some(project) = &scene.project else {
        return;
    };
    let cancel = background.take_lane(Lane::NextRun);
    let follower = RunFollower {
        session: project.session.clone(),
        run_id,
        changes: runs.changes(),
        mailer: background.mailer().until(&cancel),
    };
    let mailer = background.mailer();
    background.spawn(async move {
        if let Some(Err(error)) = cancel.run_until_cancelled(follower.follow(feed, at)).await {
            mailer.send(BackgroundResult::Failed(ActionError::RunUnreadable(error)));
        }
    });
}

struct RunFollower {
    session: Arc<Session>,
    run_id: String,
    changes: watch::Receiver<()>,
    mailer: Mailer,
}

impl RunFollower {
    async fn follow(mut self, feed: Feed, at: Option<AttemptRef>) -> Result<(), HistoryReadError> {
        let mut tail = self.read_from(store::Cursor::default()).await?;
        let mut run = Box::new(Run::from_iter(tail.events));
        if !tail.live {
            run.interrupt();
        }
        let at = at.filter(|at| at.task.index() < run.tasks.len());
        self.mailer
            .send(BackgroundResult::RunOpened { run, feed, at });
        while tail.live {
            _ = tokio::time::timeout(LIVENESS_PERIOD, self.changes.changed()).await;
            tail = self.read_from(tail.cursor).await?;
            self.mailer.send(BackgroundResult::RunContinued {
                events: tail.events,
                is_live: tail.live,
            });
        }
        Ok(())
    }

    async fn read_from(&self, cursor: store::Cursor) -> Result<store::Tail, HistoryReadError> {
        let session = self.session.clone();
        let run_id = self.run_id.clone();
        read_history(move || redacted_tail(&session, &run_id, cursor)).await
    }
}
