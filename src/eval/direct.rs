//! Asking one binding for its verdict on a given text, as canaries and eval judges do.

use tokio_util::sync::CancellationToken;

use crate::engine::DirectCheck;
use crate::gate::{Outcome, Verdict};
use crate::run::Run;
use crate::session::{RunRequest, Session};
use crate::workspace::Binding;

/// Hands `content` to one binding, and to nothing else.
pub(super) fn probe(agent: &str, content: &str, binding: Binding) -> DirectCheck {
    DirectCheck {
        agent: agent.to_owned(),
        content: content.to_owned(),
        trigger: binding.trigger,
        bindings: vec![binding],
        shape: false,
        evidence: Vec::new(),
        scope: None,
    }
}

/// Runs a [`probe`], and gives its run's id and its binding's verdict.
pub(super) async fn verdict_of(
    session: &Session,
    request: RunRequest,
    cancel: &CancellationToken,
) -> (Option<String>, Verdict) {
    let unjudged = |reason: String| Verdict::new(Outcome::Error, reason);
    let Run {
        header,
        checks,
        summary,
        ..
    } = match session.prepare(request) {
        Ok(_) if cancel.is_cancelled() => return (None, unjudged("cancelled".to_owned())),
        Ok(prepared) => prepared.finish(cancel).await,
        Err(refusal) => return (None, unjudged(refusal.to_string())),
    };
    let verdict = checks.into_iter().next().and_then(|check| check.verdict);
    let reason = summary
        .map(|end| end.error.unwrap_or_else(|| end.status.to_string()))
        .unwrap_or_default();
    (
        Some(header.run_id),
        verdict.unwrap_or_else(|| unjudged(reason)),
    )
}
