//! A given text handed straight to an agent's gates, with no call to the agent.

use serde_json::Value;

use super::context::{Context, Site};
use super::recorder::Series;
use super::subject::{Evidence, Subject};
use super::task::{Answer, TaskResult};
use crate::gate::Trigger;
use crate::model::Reply;
use crate::run::{CallEnd, CallId, CallStart, Cause, EventKind, Owner, ReplySource};
use crate::workspace::{Agent, Binding};

/// The run's input is the request that `content` answers.
#[derive(Debug)]
pub struct DirectCheck {
    pub agent: String,
    pub content: String,
    pub trigger: Trigger,
    /// Of these, those on `trigger` that cover `agent` judge it.
    pub bindings: Vec<Binding>,
    /// The agent's `output_schema` judges it first.
    pub shape: bool,
    pub evidence: Vec<Evidence>,
    pub scope: Option<Value>,
}

impl Context<'_> {
    pub(super) async fn run_probe(
        &self,
        probe: &DirectCheck,
        agent: &Agent,
        request: &str,
    ) -> TaskResult {
        let task = self.announce(None, agent, &agent.id, request, &[]);
        self.recorder.emit(EventKind::TaskStarted { task });
        self.recorder.emit(EventKind::AttemptStarted {
            task,
            attempt: 0,
            cause: Cause::First,
            feedback: None,
        });
        let site = Site {
            agent,
            path: &agent.id,
            owner: Owner {
                task,
                attempt: Some(0),
                ..Owner::default()
            },
        };
        let reply = Reply {
            text: self.recorder.redactor.text(&probe.content).into_owned(),
            ..Reply::default()
        };
        let call = self.record_given(site, &reply);
        let content = if probe.shape {
            self.guard_shape(site, call, &reply)
        } else {
            self.record_answer(site, call, None);
            Ok(reply.text)
        };
        let result = match content {
            Ok(text) => {
                let subject = Subject::new(Some(probe.trigger), &agent.id, request, &text);
                let subject = Subject {
                    evidence: &probe.evidence,
                    scope: probe.scope.as_ref(),
                    ..subject
                };
                let flags = self
                    .fire(probe.trigger, site, subject)
                    .await
                    .flags(&agent.id);
                TaskResult {
                    answer: Ok(Answer { text, attempt: 0 }),
                    flags,
                }
            }
            Err(unfit) => TaskResult {
                answer: Err(unfit.into()),
                flags: Vec::new(),
            },
        };
        self.end_task(task, &result);
        result
    }

    fn record_given(&self, site: Site<'_>, reply: &Reply) -> CallId {
        let model = self.overrides.agent(site.agent);
        let call = self.recorder.introduce(Series::Call, |call| {
            EventKind::CallStarted(CallStart {
                call,
                owner: site.owner,
                speaker: site.agent.id.clone(),
                provider: model.provider,
                model: model.name,
                key: String::new(),
                slot: String::new(),
                source: ReplySource::Typed,
            })
        });
        let end = CallEnd {
            reply: Some(reply.clone()),
            error: None,
            redacted: false,
        };
        self.recorder.emit(EventKind::CallEnded {
            call,
            end: Box::new(end),
        });
        call
    }
}
