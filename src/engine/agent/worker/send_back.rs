//! Replies that are meant as the answer, and cannot be it yet.

use super::{Phase, Worker};
use crate::engine::agent::TaskError;
use crate::engine::agent::conversation::Conversation;
use crate::engine::agent::gates::record_answer;
use crate::engine::effects::Replied;
use crate::engine::evidence::Evidence;
use crate::gate::{meets_shape, split_reasoning, wording, written_call};
use crate::run::Cause;
use crate::workspace::Synthesis;

const SCOPE_REMINDERS: u32 = 3;
const WRITTEN_CALL_REMINDERS: u32 = 2;
const TASKS_PENDING: &str = "You answered while tasks were pending. \
    They have run now: answer again, from all the results.";
const SCOPE_MISSING: &str = "There is no scope yet. Call create-scope, and then answer.";

impl Worker<'_> {
    /// Starts another attempt if the reply is only a tool call written as text, and says so.
    pub(super) fn send_back_written_call(
        &mut self,
        conversation: &mut Conversation,
        replied: &Replied,
    ) -> Result<bool, TaskError> {
        let text = &replied.reply.text;
        let Some(tool) = written_call(text, conversation.declared_tools()).map(str::to_owned)
        else {
            return Ok(false);
        };
        if self
            .site
            .assignment
            .schema()
            .is_some_and(|schema| meets_shape(schema, text))
        {
            return Ok(false);
        }
        record_answer(self.site, replied.call, None, &self.evidence());
        if self.written_call_reminders == WRITTEN_CALL_REMINDERS {
            return Err(TaskError::WrittenCall(tool));
        }
        self.written_call_reminders += 1;
        let feedback = format!(
            "You wrote a call of `{tool}` as text, so it was not made. \
             Call the tool itself, or give your answer."
        );
        self.begin(conversation, Cause::SentBack, Some(feedback), Vec::new());
        Ok(true)
    }

    /// Starts another attempt if a coordinator's reply cannot be its answer yet, and says so.
    pub(super) async fn send_back(
        &mut self,
        conversation: &mut Conversation,
        replied: &Replied,
    ) -> Result<bool, TaskError> {
        let Phase::Coordinating(coordinator) = &mut self.phase else {
            return Ok(false);
        };
        let (has_pending, lacks_scope) = (coordinator.has_pending(), coordinator.lacks_scope());
        let synthesis = coordinator.synthesis();
        let mut retry = None;
        if coordinator.has_delegated_nothing() && !lacks_scope {
            retry = self
                .clock
                .time(coordinator.review_results(self.site))
                .await?;
        }
        if !has_pending && !lacks_scope && retry.is_none() && synthesis.is_none() {
            return Ok(false);
        }
        record_answer(self.site, replied.call, None, &self.evidence());
        if let Some(retry) = retry {
            self.begin_retry(conversation, Cause::SentBack, retry);
        } else if has_pending {
            self.catch_up(conversation).await;
        } else if lacks_scope {
            if self.scope_reminders == SCOPE_REMINDERS {
                return Err(TaskError::NoScope);
            }
            self.scope_reminders += 1;
            self.begin(
                conversation,
                Cause::SentBack,
                Some(SCOPE_MISSING.to_owned()),
                Vec::new(),
            );
        } else if let Some(synthesis) = synthesis {
            self.hand_to_synthesis(conversation, synthesis, Some(&replied.reply.text));
        }
        Ok(true)
    }

    /// Runs the tasks that a coordinator left pending, and asks it to answer again.
    async fn catch_up(&mut self, conversation: &mut Conversation) {
        let Phase::Coordinating(coordinator) = &mut self.phase else {
            return;
        };
        self.seat = None;
        let (results, retry) = coordinator.catch_up(self.site).await;
        self.seat = self.site.context.seats.acquire().await.ok();
        conversation.tell(results.text, &results.holds);
        match retry {
            Some(retry) => self.begin_retry(conversation, Cause::SentBack, retry),
            None => self.begin(
                conversation,
                Cause::SentBack,
                Some(TASKS_PENDING.to_owned()),
                Vec::new(),
            ),
        }
    }

    /// Replaces the coordinator's conversation with one in which the synthesis model has its
    /// results.
    pub(super) fn hand_to_synthesis(
        &mut self,
        conversation: &mut Conversation,
        synthesis: &Synthesis,
        notes: Option<&str>,
    ) {
        let site = self.site;
        let evidence = self.evidence();
        let scope = site.context.scope.lock().clone();
        let scope_text = scope.read().ok();

        let mut parts = vec![("request", site.assignment.input.as_str())];
        parts.extend(evidence.iter().map(Evidence::section));
        if let Some(scope) = &scope_text {
            parts.push(("scope", scope));
        }
        if let Some(notes) = notes {
            parts.push(("coordinator-notes", split_reasoning(notes).1));
        }
        let mut holds = site.assignment.given.clone();
        holds.add(&Evidence::ids(&evidence));
        holds.scope = scope.version();

        let prompt = synthesis.prompt.as_deref().unwrap_or(wording::SYNTHESIS);
        let model = site
            .context
            .overrides
            .synthesis_model(synthesis, site.agent());
        *conversation = Conversation::new(site, prompt, model, None);
        conversation.tell(wording::sections(&parts), &holds);
        self.phase = match std::mem::replace(&mut self.phase, Phase::Alone) {
            Phase::Coordinating(coordinator) => Phase::Synthesising(coordinator),
            other => other,
        };
        self.begin(conversation, Cause::Synthesis, None, Vec::new());
    }
}
