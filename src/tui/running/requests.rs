//! Requests that repeat the viewed run, or a part of it.

use crate::run::{Origin, Run};
use crate::session::{RunRequest, rejudge_request, rerun_request};
use crate::store::History;
use crate::tui::base::{ActionResult, Background, BackgroundResult, Lane, Scene};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RerunCause {
    Key,
    /// Nobody asked for this very run, so it asks before any tool that may write.
    Save,
}

/// The request for a rerun. A run that only judged a reply again stands for the run that gave the
/// reply, which has to be read first: that request comes later, as `RerunPrepared`.
pub fn rerun(
    scene: &Scene,
    background: &mut Background,
    cause: RerunCause,
) -> ActionResult<Option<RunRequest>> {
    let run = scene.ended_run()?;
    let Origin::Rejudge { of } = &run.header.origin else {
        return request_for(run, cause).map(Some);
    };
    let history = scene.project()?.session.history();
    let run_id = of.clone();
    background.compute(Lane::NextRun, move |_| {
        match rerun_original(&history, &run_id, cause) {
            Ok(request) => BackgroundResult::RerunPrepared(Box::new(request)),
            Err(error) => BackgroundResult::Failed(error),
        }
    });
    Ok(None)
}

fn rerun_original(history: &History, run_id: &str, cause: RerunCause) -> ActionResult<RunRequest> {
    let mut run = history.load_without_bodies(run_id)?;
    while let Origin::Rejudge { of } = &run.header.origin {
        run = history.load_without_bodies(of)?;
    }
    request_for(&run, cause)
}

fn request_for(run: &Run, cause: RerunCause) -> ActionResult<RunRequest> {
    let mut request = rerun_request(run)?;
    request.approvals.before_any_write = cause == RerunCause::Save;
    Ok(request)
}

pub fn rejudge(scene: &Scene) -> ActionResult<RunRequest> {
    let attempt = scene.ended_attempt()?;
    let workspace = &scene.project()?.workspace;
    let run = &scene.viewed.run;
    Ok(rejudge_request(
        workspace,
        run,
        attempt.task,
        attempt.index,
    )?)
}
