//! Asking a person before a guarded tool runs.

use std::sync::Arc;

use tokio::sync::oneshot;

/// A tool call that waits for a yes or a no. Dropping it says no.
#[derive(Debug)]
pub struct ApprovalRequest {
    pub agent: String,
    pub skill: String,
    /// JSON text, redacted.
    pub arguments: String,
    pub answer: oneshot::Sender<bool>,
}

#[derive(Clone, Default)]
pub struct Approvals {
    /// Skills that are approved in advance.
    pub allowed: Vec<String>,
    /// How to reach a person. Without one, every other call is refused.
    pub ask: Option<Arc<dyn Fn(ApprovalRequest) + Send + Sync>>,
}

impl Approvals {
    pub(super) async fn obtain(
        &self,
        agent: &str,
        skill: &str,
        arguments: String,
    ) -> Result<(), String> {
        if self.allowed.iter().any(|allowed| allowed == skill) {
            return Ok(());
        }
        let Some(ask) = &self.ask else {
            return Err(format!(
                "`{skill}` needs approval, and this run is unattended (see --allow {skill})"
            ));
        };
        let (answer, answered) = oneshot::channel();
        ask(ApprovalRequest {
            agent: agent.to_owned(),
            skill: skill.to_owned(),
            arguments,
            answer,
        });
        match answered.await {
            Ok(true) => Ok(()),
            _ => Err(format!("the user did not approve this call of `{skill}`")),
        }
    }
}
