//! One call of a model, for an agent, a judge or a prompt skill.

use std::time::Duration;

use super::stream::StreamRedactor;
use super::{Caller, Effects, Pending};
use crate::model::{ModelChoice, ModelError, Reply, Request};
use crate::redact::HIDDEN;
use crate::run::{CallEnd, CallId, CallStart, EventKind, Given, ReplySource};

pub struct ModelCall {
    pub request: Request,
    pub timeout: Option<Duration>,
    /// The call before it in its conversation.
    pub continues: Option<CallId>,
    /// What the request holds that that call's did not.
    pub given: Given,
}

/// A reply whose text is redacted, so that checks judge the very text that is delivered.
pub struct Replied {
    pub call: CallId,
    pub reply: Reply,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum ModelCallError {
    #[error("`{user}` has no model: give it `model.provider`, or choose a provider for the run")]
    NoProvider { user: String },
    #[error("no reply within its timeout of {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error(transparent)]
    Backend(#[from] ModelError),
}

impl Effects<'_> {
    /// Says what would stop every call of `model` by `user`, an agent or skill, without making one.
    pub fn ready(&self, user: &str, model: &ModelChoice) -> Result<(), ModelCallError> {
        if self.replay.is_offline() {
            return Ok(());
        }
        if model.provider.is_empty() {
            return Err(ModelCallError::NoProvider {
                user: user.to_owned(),
            });
        }
        Ok(self.world.backend.ready(model)?)
    }

    pub async fn call_model(
        &self,
        caller: Caller<'_>,
        call: ModelCall,
    ) -> Result<Replied, ModelCallError> {
        let ModelCall {
            mut request,
            timeout,
            continues,
            given,
        } = call;
        request.turn = self.replay.turn(&request.speaker);
        let slot = self.replay.slot(caller.path, &request.speaker);
        let identity = self.world.backend.identity(&request);
        let key = self.replay.key(caller.path, &(identity, &request));
        let known = self.replay.reply(&slot, &key);
        self.admit(Pending::ModelCall {
            request: &request,
            is_live: known.is_none(),
        })
        .await;

        let call = self.recorder.introduce(|call| {
            EventKind::CallStarted(Box::new(CallStart {
                call,
                owner: caller.owner,
                speaker: request.speaker.clone(),
                provider: request.model.provider.clone(),
                model: request.model.name.clone(),
                key,
                slot,
                source: known
                    .as_ref()
                    .map_or(ReplySource::Live, |(_, source)| *source),
                continues,
                given: Some(given),
                retry_for: caller.retry_for,
            }))
        });
        let stream = StreamRedactor::new(call, self.recorder);
        let outcome = match known {
            Some((reply, _)) => Ok(reply),
            None => self.ask_backend(&request, &stream, timeout).await,
        };
        let reply = self.end_call(call, &request.speaker, &stream, outcome)?;
        Ok(Replied { call, reply })
    }

    /// Records `text` as a reply of the caller's agent, whose model is never called.
    pub fn supply_reply(&self, caller: Caller<'_>, model: ModelChoice, text: &str) -> Replied {
        let call = self.recorder.introduce(|call| {
            EventKind::CallStarted(Box::new(CallStart {
                call,
                owner: caller.owner,
                speaker: caller.agent.id.clone(),
                provider: model.provider,
                model: model.name,
                key: String::new(),
                slot: String::new(),
                source: ReplySource::Typed,
                continues: None,
                given: Some(Given::default()),
                retry_for: caller.retry_for,
            }))
        });
        let reply = Reply {
            text: self.recorder.redactor.text(text).into_owned(),
            ..Reply::default()
        };
        let end = Box::new(CallEnd {
            reply: Some(reply.clone()),
            error: None,
            redacted: false,
        });
        self.recorder.emit(EventKind::CallEnded { call, end });
        Replied { call, reply }
    }

    async fn ask_backend(
        &self,
        request: &Request,
        stream: &StreamRedactor<'_>,
        timeout: Option<Duration>,
    ) -> Result<Reply, ModelCallError> {
        let on_progress = |progress| stream.pass_on(progress);
        let limit = timeout.unwrap_or(Duration::MAX);
        let completion = self.world.backend.complete(request, &on_progress);
        let Ok(outcome) = crate::timer::within(limit, completion).await else {
            return Err(ModelCallError::TimedOut(limit));
        };
        let reply = outcome?;
        self.budget.add_usage(&reply.usage);
        if self.budget.is_blind_to(&reply.usage) {
            let provider = &request.model.provider;
            self.recorder.warn(format!(
                "max_cost_per_run_usd cannot be enforced: `{provider}` reports no cost"
            ));
        }
        Ok(reply)
    }

    /// Records how a call ended, and gives its reply back with its text redacted.
    fn end_call(
        &self,
        call: CallId,
        speaker: &str,
        stream: &StreamRedactor<'_>,
        mut outcome: Result<Reply, ModelCallError>,
    ) -> Result<Reply, ModelCallError> {
        let mut end = CallEnd {
            reply: outcome.as_ref().ok().cloned(),
            error: outcome.as_ref().err().map(ToString::to_string),
            redacted: false,
        };
        end.redact(&self.recorder.redactor);
        let mut has_changed = false;
        if let (Ok(reply), Some(recorded)) = (&mut outcome, &end.reply) {
            stream.flush(reply.finish);
            has_changed = end.redacted && recorded.text != reply.text;
            if has_changed {
                reply.text.clone_from(&recorded.text);
            }
        }
        stream.close_try(end.redacted && outcome.is_ok());
        self.recorder.emit(EventKind::CallEnded {
            call,
            end: Box::new(end),
        });
        if has_changed {
            self.recorder.warn(format!(
                "a secret in a reply of `{speaker}` was replaced by {HIDDEN}"
            ));
        }
        outcome
    }
}
