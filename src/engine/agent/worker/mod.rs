//! The loop of one task: turns with its model, corrections and revisions.
//!
//! A reply that calls tools goes to `tool_turn`. Any other is meant as the answer, and unless
//! `send_back` finds that it came too early, the schema and then the checks judge it.

mod send_back;
mod tool_turn;

use tokio::sync::SemaphorePermit;

use super::conversation::Conversation;
use super::gates::{guard_input, guard_shape};
use super::task::TaskClock;
use super::toolbox::skill_tools;
use super::{Answer, TaskError, TaskResult};
use crate::engine::context::Site;
use crate::engine::delegation::Coordinator;
use crate::engine::effects::Replied;
use crate::engine::evidence::Evidence;
use crate::engine::judging::{CheckInput, RaisedFlag, Retries, RetryRequest, fire};
use crate::gate::{Trigger, Wording, point_of_note, reported_error, wording};
use crate::model::{Finish, ToolSpec};
use crate::run::{Cause, CheckId, EventKind, Given, TaskId};
use crate::text::glimpse;

const CORRECTIONS: u32 = 2;
const LONGEST_REPORTED_ERROR: usize = 1000;

pub(super) struct Worker<'a> {
    /// The task, and the attempt that it has reached.
    site: Site<'a>,
    phase: Phase<'a>,
    clock: TaskClock,
    /// A coordinator gives up its seat while it waits for its tasks.
    seat: Option<SemaphorePermit<'a>>,
    calls: usize,
    scope_reminders: u32,
    written_call_reminders: u32,
    skill_tools: Vec<ToolSpec>,
    skill_results: Vec<Evidence>,
}

enum Phase<'a> {
    /// The agent has nobody to delegate to.
    Alone,
    Coordinating(Box<Coordinator<'a>>),
    /// The `synthesis` model writes the answer from the coordinator's results, and has no tools.
    Synthesising(Box<Coordinator<'a>>),
}

impl<'a> Worker<'a> {
    pub fn new(site: Site<'a>, seat: Option<SemaphorePermit<'a>>) -> Self {
        let phase = match Coordinator::new(site) {
            Some(coordinator) => Phase::Coordinating(Box::new(coordinator)),
            None => Phase::Alone,
        };
        Self {
            site,
            phase,
            clock: TaskClock::new(site.context.topology.limits.task_timeout),
            seat,
            calls: 0,
            scope_reminders: 0,
            written_call_reminders: 0,
            skill_tools: Vec::new(),
            skill_results: Vec::new(),
        }
    }

    pub async fn work(mut self) -> TaskResult {
        let mut result = self.settle().await.unwrap_or_else(TaskResult::failed);
        self.add_flags_from_below(&mut result);
        let assignment = self.site.assignment;
        if let (Ok(answer), Some(schema)) = (&result.answer, assignment.schema())
            && assignment.task != TaskId::ROOT
            && let Some(reason) = reported_error(schema, &answer.text)
        {
            result.answer = Err(TaskError::Reported(glimpse(
                &reason,
                LONGEST_REPORTED_ERROR,
            )));
        }

        let agent = self.site.agent();
        if let Ok(answer) = &result.answer
            && self.site.assignment.schema().is_some()
            && let Some(note) = point_of_note(&answer.text)
        {
            self.site
                .recorder()
                .warn(format!("`{}` answered with {note}", agent.id));
        }
        result
    }

    /// Drafts and revises until the checks pass or have no retry left.
    async fn settle(&mut self) -> Result<TaskResult, TaskError> {
        if !self.site.assignment.is_own
            && let Some(refused) = self.clock.time(guard_input(self.site)).await?
        {
            return Ok(refused);
        }
        self.skill_tools = self.clock.time(skill_tools(self.site)).await?;
        let conversation = &mut self.open_conversation();
        self.begin(conversation, Cause::First, None, Vec::new());

        let mut retries = Retries::default();
        let (mut standing, mut wanted) = self.judged_draft(conversation, &mut retries).await?;
        let mut round = 0;
        while let Some(retry) = wanted {
            round += 1;
            let cause = Cause::Revision {
                round,
                of: retry.left.saturating_add(round),
            };
            self.begin_retry(conversation, cause, retry);
            match self.judged_draft(conversation, &mut retries).await {
                Ok(revised) => (standing, wanted) = revised,
                Err(error) => {
                    let agent = &self.site.agent().id;
                    self.site.recorder().warn(format!(
                        "`{agent}` keeps its last valid draft, because its revision failed: {error}"
                    ));
                    break;
                }
            }
        }
        Ok(standing)
    }

    fn open_conversation(&self) -> Conversation {
        let (agent, overrides) = (self.site.agent(), &self.site.context.overrides);
        let (model, tool_model) = (
            overrides.agent_model(agent),
            overrides.tool_turn_model(agent),
        );
        let mut conversation = Conversation::new(self.site, &agent.prompt, model, tool_model);
        let assignment = self.site.assignment;
        conversation.tell(assignment.input.clone(), &assignment.given);
        conversation
    }

    /// A draft becomes a result only here, once every binding has judged it.
    async fn judged_draft(
        &mut self,
        conversation: &mut Conversation,
        retries: &mut Retries,
    ) -> Result<(TaskResult, Option<RetryRequest>), TaskError> {
        let (text, evidence) = self.valid_draft(conversation).await?;
        let (site, trigger) = (self.site, Trigger::PostOutput);
        let input = CheckInput {
            evidence: &evidence,
            ..CheckInput::new(site, Some(trigger), &text)
        };
        let objections = self.clock.time(fire(site, trigger, input)).await?;
        let result = TaskResult::new(
            Ok(Answer {
                text,
                attempt: site.attempt(),
            }),
            [objections.flags(site), self.flags_below()].concat(),
        );
        Ok((result, retries.spend(trigger, &objections)))
    }

    /// An answer that meets the agent's schema, with the evidence that the agent had for it.
    async fn valid_draft(
        &mut self,
        conversation: &mut Conversation,
    ) -> Result<(String, Vec<Evidence>), TaskError> {
        let mut round = 0;
        loop {
            let replied = self.final_reply(conversation).await?;
            let evidence = self.evidence();
            match guard_shape(self.site, &replied, &evidence) {
                Err(TaskError::Invalid(errors))
                    if round < CORRECTIONS
                        && errors.iter().all(|error| error.kind.is_correctable()) =>
                {
                    round += 1;
                    let cause = Cause::Correction {
                        round,
                        of: CORRECTIONS,
                    };
                    self.begin(
                        conversation,
                        cause,
                        Some(wording::correction(&errors)),
                        Vec::new(),
                    );
                }
                outcome => return Ok((outcome?, evidence)),
            }
        }
    }

    /// Takes turns until the model gives a reply that is meant as its answer.
    async fn final_reply(&mut self, conversation: &mut Conversation) -> Result<Replied, TaskError> {
        loop {
            self.review_results(conversation).await?;
            let replied = self.take_turn(conversation).await?;
            if replied.reply.finish != Finish::Complete {
                return Ok(replied);
            }
            conversation.add_reply(&replied);
            if !replied.reply.tool_calls.is_empty() {
                self.use_tools(conversation, &replied).await?;
            } else if !self.send_back_written_call(conversation, &replied)?
                && !self.send_back(conversation, &replied).await?
            {
                return Ok(replied);
            }
        }
    }

    /// Lets `pre_synthesis` judge a coordinator's results before the model writes anything of them.
    async fn review_results(&mut self, conversation: &mut Conversation) -> Result<(), TaskError> {
        let Phase::Coordinating(coordinator) = &mut self.phase else {
            return Ok(());
        };
        // Empty results are judged only if the coordinator answers from them.
        if coordinator.has_delegated_nothing() {
            return Ok(());
        }
        if let Some(retry) = self
            .clock
            .time(coordinator.review_results(self.site))
            .await?
        {
            self.pass_on(conversation, retry);
        } else if let Some(synthesis) = coordinator.synthesis()
            && coordinator.has_nothing_to_decide()
        {
            self.hand_to_synthesis(conversation, synthesis, None);
        }
        Ok(())
    }

    async fn take_turn(&mut self, conversation: &mut Conversation) -> Result<Replied, TaskError> {
        let limit = self.site.context.topology.limits.calls_per_task;
        if self.calls >= limit {
            return Err(TaskError::CallLimit(limit));
        }
        self.calls += 1;
        let tools = match &self.phase {
            Phase::Alone => self.skill_tools.clone(),
            Phase::Coordinating(coordinator) => {
                [self.skill_tools.clone(), coordinator.tools()].concat()
            }
            Phase::Synthesising(_) => Vec::new(),
        };
        let call = conversation.next_call(self.site, tools);
        let calling = self.site.effects().call_model(self.site.caller(), call);
        Ok(self.clock.time(calling).await??)
    }

    /// Starts the next attempt.
    fn begin(
        &mut self,
        conversation: &mut Conversation,
        cause: Cause,
        feedback: Option<String>,
        objections: Vec<CheckId>,
    ) {
        self.site = self.site.next_attempt();
        if let Some(feedback) = &feedback {
            conversation.tell(feedback.clone(), &Given::default());
        }
        self.site.recorder().emit(EventKind::AttemptStarted {
            task: self.site.owner.task,
            attempt: self.site.attempt(),
            cause,
            feedback,
            objections,
        });
    }

    /// Starts the next attempt because checks have objected.
    fn begin_retry(&mut self, conversation: &mut Conversation, cause: Cause, retry: RetryRequest) {
        self.site.assignment.objections.open(&retry);
        self.begin(conversation, cause, Some(retry.feedback), retry.objections);
    }

    /// Tells a coordinator of objections to its tasks' results, within the attempt that it is in.
    fn pass_on(&self, conversation: &mut Conversation, retry: RetryRequest) {
        self.site.assignment.objections.open(&retry);
        conversation.tell(retry.feedback.clone(), &Given::default());
        self.site.recorder().emit(EventKind::FeedbackGiven {
            task: self.site.owner.task,
            attempt: self.site.attempt(),
            feedback: retry.feedback,
            objections: retry.objections,
        });
    }

    fn coordinator(&self) -> Option<&Coordinator<'a>> {
        match &self.phase {
            Phase::Alone => None,
            Phase::Coordinating(coordinator) | Phase::Synthesising(coordinator) => {
                Some(coordinator)
            }
        }
    }

    /// The results of the agent's skills, and then those of its tasks.
    fn evidence(&self) -> Vec<Evidence> {
        let of_tasks = self.coordinator().map(Coordinator::evidence);
        [self.skill_results.clone(), of_tasks.unwrap_or_default()].concat()
    }

    /// Adds the flags that stand against the task's own tasks, and brings back each lifted one
    /// whose claim the answer repeats.
    fn add_flags_from_below(&self, result: &mut TaskResult) {
        let mut below = self.flags_below();
        result.lifted = self
            .coordinator()
            .map(Coordinator::lifted)
            .unwrap_or_default();
        if let Ok(answer) = &result.answer
            && !result.lifted.is_empty()
        {
            let answer = Wording::of(&answer.text);
            let own: Vec<&str> = self.skill_results.iter().map(Evidence::text).collect();
            let elsewhere = Wording::of(&format!(
                "{}\n{}",
                self.site.assignment.input,
                own.join("\n")
            ));
            let lifted = result.lifted.iter().rev();
            for repeated in lifted.filter_map(|lifted| lifted.repeated_in(&answer, &elsewhere)) {
                let is_told = |other: &RaisedFlag| {
                    other.is_like(&repeated) && other.flag.verdict >= repeated.flag.verdict
                };
                if !below.iter().any(is_told) {
                    below.push(repeated);
                }
            }
        }
        below.retain(|raised| !result.flags.iter().any(|own| own == raised));
        result.flags.append(&mut below);
    }

    fn flags_below(&self) -> Vec<RaisedFlag> {
        self.coordinator()
            .map(Coordinator::flags)
            .unwrap_or_default()
    }
}
