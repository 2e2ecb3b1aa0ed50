//! Trying the canaries.

use tokio_util::sync::CancellationToken;

use crate::tui::approvals;
use crate::tui::base::{ActionError, ActionResult, Background, BackgroundResult, Scene};

#[derive(Default)]
pub struct Prover {
    /// Cancels the canaries. It is there only while they are being tried.
    pub cancel: Option<CancellationToken>,
}

impl Prover {
    /// Starts to try every canary, which ends in `CanariesTried`.
    pub fn start(&mut self, scene: &Scene, background: &Background) -> ActionResult {
        let project = scene.project()?;
        if self.is_running() {
            return Err(ActionError::AlreadyProving);
        }
        let cancel = background.token();
        self.cancel = Some(cancel.clone());
        let session = project.session.clone();
        let overrides = project.overrides();
        let approvals = approvals::ask_on_screen(background);
        let mailer = background.mailer();
        background.spawn(async move {
            let proof = crate::eval::prove(&session, overrides, approvals, &cancel).await;
            mailer.send(BackgroundResult::CanariesTried(proof.report().into()));
        });
        Ok(())
    }

    pub fn is_running(&self) -> bool {
        self.cancel.is_some()
    }

    pub fn finish(&mut self) {
        self.cancel = None;
    }
}
