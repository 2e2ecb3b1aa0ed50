//! Answering the tool calls of one reply.

use super::{Phase, Worker};
use crate::engine::agent::conversation::Conversation;
use crate::engine::agent::toolbox::{refuse_unknown_tool, use_skill};
use crate::engine::agent::{AskedCall, TaskError};
use crate::engine::delegation::HandledCalls;
use crate::engine::effects::{Replied, ToolOutcome};
use crate::engine::evidence::{Evidence, cut_warning};
use crate::run::{Given, ToolRequest};
use crate::workspace::Skill;
use futures::{StreamExt, stream};
use std::collections::BTreeMap;

/// How many of one turn's skill calls run at a time, each with a connection or a process.
const SKILLS_AT_ONCE: usize = 16;

impl<'a> Worker<'a> {
    /// Runs the skills that a reply calls, then its other calls, and answers all in their order.
    pub(super) async fn use_tools(
        &mut self,
        conversation: &mut Conversation,
        replied: &Replied,
    ) -> Result<(), TaskError> {
        let calls = &replied.reply.tool_calls;
        let mut of_skills = Vec::new();
        let mut others = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let asked = AskedCall {
                call,
                request: ToolRequest {
                    call: replied.call,
                    index,
                },
            };
            match self.offered_skill(&call.name) {
                Some(skill) => of_skills.push((skill, asked)),
                None => others.push(asked),
            }
        }
        let mut skill_outcomes = self.use_skills(&of_skills).await?.into_iter();
        let handled = self.answer_other_calls(&others).await;
        let mut other_outcomes = handled.outcomes.into_iter();

        for call in calls {
            if self.offered_skill(&call.name).is_some() {
                let outcome = skill_outcomes.next().expect("one outcome for each call");
                conversation.add_skill_result(call, &outcome);
                let told = outcome.end.as_told();
                if let Some(warning) = cut_warning(&call.name, &told) {
                    self.site.recorder().warn(warning);
                }
                let result = Evidence::of_tool(&call.name, &call.arguments, &told);
                self.keep_skill_result(result.recorded_as(outcome.ids()));
            } else {
                let (outcome, holds) = other_outcomes.next().expect("one outcome for each call");
                conversation.add_engine_result(call, &outcome, &holds);
            }
        }
        if let Some(retry) = handled.retry {
            self.pass_on(conversation, retry);
        }
        Ok(())
    }

    fn offered_skill(&self, name: &str) -> Option<&'a Skill> {
        if matches!(self.phase, Phase::Synthesising(_)) {
            return None;
        }
        let mut skills = self.site.agent().skills.iter().map(AsRef::as_ref);
        skills.find(|skill: &&Skill| skill.id == name)
    }

    /// One turn's calls run together, unless `requires` makes their order matter.
    async fn use_skills(
        &mut self,
        calls: &[(&Skill, AskedCall<'_>)],
    ) -> Result<Vec<ToolOutcome>, TaskError> {
        let site = self.site;
        let together = if site.agent().requires.is_empty() {
            SKILLS_AT_ONCE
        } else {
            1
        };
        let mut waiting = Vec::new();
        for (index, (skill, asked)) in calls.iter().enumerate() {
            waiting.push(async move { (index, use_skill(site, skill, *asked).await) });
        }
        let running = stream::iter(waiting).buffer_unordered(together);
        let outcomes: BTreeMap<usize, ToolOutcome> = self.clock.time(running.collect()).await?;
        Ok(outcomes.into_values().collect())
    }

    async fn answer_other_calls(&mut self, calls: &[AskedCall<'_>]) -> HandledCalls {
        let site = self.site;
        let Phase::Coordinating(coordinator) = &mut self.phase else {
            let refuse =
                |asked: &AskedCall<'_>| (refuse_unknown_tool(site, *asked), Given::default());
            return HandledCalls {
                outcomes: calls.iter().map(refuse).collect(),
                retry: None,
            };
        };
        self.seat = None;
        let handled = coordinator.handle(site, calls).await;
        self.seat = site.context.seats.acquire().await.ok();
        handled
    }

    fn keep_skill_result(&mut self, result: Evidence) {
        if let Phase::Coordinating(coordinator) = &mut self.phase {
            coordinator.note_skill_result(result.clone());
        }
        self.skill_results.push(result);
    }
}
