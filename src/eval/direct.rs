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

/// Runs a [`direct_check`], and gives its run's id and its binding's verdict.
pub(super) async fn verdict_of(
    session: &Session,
    request: RunRequest,
    cancel: &CancellationToken,
) -> (Option<String>, Verdict) {
    let unjudged = |reason: String| Verdict::new(Outcome::Error, reason);
    let run = match session.prepare(request) {
        Ok(_) if cancel.is_cancelled() => return (None, unjudged("cancelled".to_owned())),
        Ok(prepared) => prepared.finish(cancel).await,
        Err(refusal) => return (None, unjudged(refusal.to_string())),
    };
    let verdict = run
        .checks
        .into_iter()
        .next()
        .and_then(|check| check.verdict);
    let reason = run
        .summary
        .map(|end| end.error.unwrap_or_else(|| end.status.to_string()));
    let verdict = verdict.unwrap_or_else(|| unjudged(reason.unwrap_or_default()));
    (Some(run.header.run_id), verdict)
}
