//! A given text handed straight to an agent's gates, with no call to the agent.

use std::sync::Arc;

use serde_json::Value;

use super::agent::{Answer, Assignment, TaskResult, guard_shape, record_answer};
use super::context::{Context, Site};
use super::evidence::Evidence;
use super::judging::{CheckInput, bound, fire};
use super::reach::Reach;
use crate::gate::Trigger;
use crate::run::{Cause, EventKind, Given, SourceText};
use crate::workspace::{Agent, Binding};

/// What canaries, eval judges and re-judging ask for. The run's input is the request that
/// `content` answers.
#[derive(Debug)]
pub struct DirectCheck {
    pub agent: String,
    pub content: String,
    pub trigger: Trigger,
    /// Of these bindings, those on `trigger` that cover `agent` judge the content.
    pub bindings: Vec<Binding>,
    /// The agent's `output_schema` judges the content first.
    pub shape: bool,
    pub evidence: Vec<Evidence>,
    pub sources: Option<Vec<Arc<SourceText>>>,
    pub scope: Option<Value>,
}

impl DirectCheck {
    pub(super) fn reach(&self, context: &Context<'_>, agent: &Agent) -> Reach {
        let mut reach = Reach::default();
        for (_, binding) in bound(context, self.trigger, agent) {
            reach.add_skill(&binding.skill, agent, &context.overrides);
        }
        reach
    }

    pub(super) async fn run(
        &self,
        context: &Context<'_>,
        agent: &Agent,
        request: &str,
    ) -> TaskResult {
        let assignment = Assignment::root(context, agent, request, Given::default());
        assignment.record_start(context);
        let site = Site::new(context, &assignment).next_attempt();
        context.recorder.emit(EventKind::AttemptStarted {
            task: assignment.task,
            attempt: site.attempt(),
            cause: Cause::First,
            feedback: None,
            objections: Vec::new(),
        });
        let result = self.judge(site).await;
        assignment.record_end(context, &result);
        result
    }

    async fn judge(&self, site: Site<'_>) -> TaskResult {
        let model = site.context.overrides.agent_model(site.agent());
        let replied = site
            .effects()
            .supply_reply(site.caller(), model, &self.content);
        let text = if self.shape {
            match guard_shape(site, &replied, &[]) {
                Ok(text) => text,
                Err(error) => return TaskResult::failed(error),
            }
        } else {
            record_answer(site, replied.call, None, &[]);
            replied.reply.text
        };
        let input = CheckInput {
            evidence: &self.evidence,
            sources: self.sources.as_deref(),
            scope: self.scope.as_ref(),
            ..CheckInput::new(site, Some(self.trigger), &text)
        };
        let flags = fire(site, self.trigger, input).await.flags(site);
        TaskResult::new(
            Ok(Answer {
                text,
                attempt: site.attempt(),
            }),
            flags,
        )
    }
}
