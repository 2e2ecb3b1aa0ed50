//! One model call: limits, replay and accounting.

use std::time::Duration;

use super::context::{Context, Site};
use super::recorder::Series;
use super::relay::Relay;
use crate::model::{Reply, Request};
use crate::redact::HIDDEN;
use crate::run::{CallEnd, CallId, CallStart, EventKind, ReplySource};

impl Context<'_> {
    /// The reply's text comes back redacted, so that checks judge the very text that is delivered.
    pub(super) async fn call_model(
        &self,
        site: Site<'_>,
        mut request: Request,
        timeout: Option<Duration>,
    ) -> Result<(CallId, Reply), String> {
        let slot = format!("{}:{}", site.path, request.speaker);
        let slot = format!("{slot}#{}", self.ledger().count(slot.clone()));
        request.turn = self.ledger().count(request.speaker.clone());
        let key = self.replay_key(site.path, &(self.backend.identity(&request), &request));
        let known = self.known_reply(&slot, &key);
        if let Some(reason) = self.admit_call(&request, known.is_none()) {
            match self.halt(reason).await {}
        }
        let call = self.recorder.introduce(Series::Call, |call| {
            EventKind::CallStarted(CallStart {
                call,
                owner: site.owner,
                speaker: request.speaker.clone(),
                provider: request.model.provider.clone(),
                model: request.model.name.clone(),
                key,
                slot,
                source: known
                    .as_ref()
                    .map_or(ReplySource::Live, |(_, source)| *source),
            })
        });
        let relay = Relay::new(call, &self.recorder);
        let outcome = match known {
            Some((reply, _)) => Ok(reply),
            None => self.ask(&request, &relay, timeout).await,
        };
        let mut end = CallEnd {
            reply: outcome.as_ref().ok().cloned(),
            error: outcome.as_ref().err().cloned(),
            redacted: false,
        };
        end.redact(&self.recorder.redactor);
        if let Ok(reply) = &outcome {
            relay.flush(reply.finish);
        }
        relay.close_try(end.redacted && outcome.is_ok());
        let text = end
            .reply
            .as_ref()
            .filter(|_| end.redacted)
            .map(|reply| reply.text.clone());
        self.recorder.emit(EventKind::CallEnded {
            call,
            end: Box::new(end),
        });
        let reply = outcome?;
        if text.as_ref().is_some_and(|text| *text != reply.text) {
            self.warn(format!(
                "a secret in a reply of `{}` was replaced by {HIDDEN}",
                request.speaker
            ));
        }
        Ok((
            call,
            Reply {
                text: text.unwrap_or(reply.text),
                ..reply
            },
        ))
    }

    fn known_reply(&self, slot: &str, key: &str) -> Option<(Reply, ReplySource)> {
        if let Some((_, text)) = self
            .replay
            .typed
            .as_ref()
            .filter(|(typed_slot, _)| typed_slot == slot)
        {
            self.ledger().used_typed_reply = true;
            return Some((
                Reply {
                    text: text.clone(),
                    ..Reply::default()
                },
                ReplySource::Typed,
            ));
        }
        self.replay.replies.get(key).cloned()
    }

    /// Counts the call, or says why the run cannot afford it.
    fn admit_call(&self, request: &Request, is_live: bool) -> Option<String> {
        let limits = &self.topology.limits;
        let mut ledger = self.ledger();
        if ledger.calls >= limits.calls_per_run {
            return Some(format!(
                "the run reached its limit of {} model calls (max_steps_per_run)",
                limits.calls_per_run
            ));
        }
        if is_live && self.replay.offline {
            return Some(format!(
                "offline, and no stored reply matches this request of `{}`",
                request.speaker
            ));
        }
        if let Some((spent, limit)) = ledger
            .usage
            .cost_usd
            .zip(limits.cost_usd)
            .filter(|(spent, limit)| is_live && spent >= limit)
        {
            return Some(format!(
                "the run has cost ${spent:.4}, and its limit is ${limit} (max_cost_per_run_usd)"
            ));
        }
        ledger.calls += 1;
        ledger.scripted |= request.model.provider == crate::model::SCRIPTED;
        ledger.usage.model_calls += usize::from(is_live);
        None
    }

    async fn ask(
        &self,
        request: &Request,
        relay: &Relay<'_>,
        timeout: Option<Duration>,
    ) -> Result<Reply, String> {
        let progress = |progress| relay.pass_on(progress);
        let limit = timeout.unwrap_or(Duration::MAX);
        let outcome = tokio::time::timeout(limit, self.backend.complete(request, &progress)).await;
        let reply = outcome
            .map_err(|_| format!("no reply within its timeout of {} s", limit.as_secs_f64()))?
            .map_err(|error| error.to_string())?;
        self.ledger().usage.add_tokens(&reply.usage);
        if self.topology.limits.cost_usd.is_some() && reply.usage.cost_usd.is_none() {
            let provider = &request.model.provider;
            self.warn(format!(
                "max_cost_per_run_usd cannot be enforced: `{provider}` reports no cost"
            ));
        }
        Ok(reply)
    }
}
