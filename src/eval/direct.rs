//! Asking one binding for its verdict on a given text, as canaries and eval judges do.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::engine::DirectCheck;
use crate::gate::{Outcome, Verdict};
use crate::run::SourceText;
use crate::session::{RunRequest, Session};
use crate::workspace::Binding;

/// Hands `content` to one binding, and to nothing else.
pub(super) fn direct_check(
    agent: &str,
    content: &str,
    binding: Binding,
    sources: Option<Vec<Arc<SourceText>>>,
) -> DirectCheck {
    DirectCheck {
        agent: agent.to_owned(),
        content: content.to_owned(),
        trigger: binding.trigger,
        bindings: vec![binding],
        shape: false,
        evidence: Vec::new(),
        sources,
        scope: None,
    }
}

/// What came of a [`direct_check`].
pub(super) struct DirectVerdict {
    pub run_id: Option<String>,
    pub verdict: Verdict,
    /// A scripted or mock model spoke.
    pub scripted: bool,
}

impl DirectVerdict {
    pub fn without_run(reason: String) -> Self {
        Self {
            run_id: None,
            verdict: Verdict::new(Outcome::Error, reason),
            scripted: false,
        }
    }
}

/// Runs a [`direct_check`].
pub(super) async fn verdict_of(
    session: &Session,
    request: RunRequest,
    cancel: &CancellationToken,
) -> DirectVerdict {
    let run = match session.prepare(request) {
        Ok(_) if cancel.is_cancelled() => {
            return DirectVerdict::without_run("cancelled".to_owned());
        }
        Ok(prepared) => prepared.finish(cancel).await,
        Err(refusal) => return DirectVerdict::without_run(refusal.to_string()),
    };
    let verdict = run
        .checks
        .into_iter()
        .next()
        .and_then(|check| check.verdict);
    let scripted = run.summary.as_ref().is_some_and(|end| end.scripted);
    let reason = run
        .summary
        .map(|end| end.error.unwrap_or_else(|| end.status.to_string()));
    DirectVerdict {
        run_id: Some(run.header.run_id),
        verdict: verdict
            .unwrap_or_else(|| Verdict::new(Outcome::Error, reason.unwrap_or_default())),
        scripted,
    }
}
