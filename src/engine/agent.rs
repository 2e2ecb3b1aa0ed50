//! One agent's work on one task: turns with its model, corrections and revisions.

use futures::future::join_all;
use tokio::sync::SemaphorePermit;

use super::check::Retries;
use super::context::{Context, Site};
use super::conversation::Conversation;
use super::coordinator::Coordinator;
use super::gates::Unfit;
use super::subject::{Evidence, Subject};
use super::task::{Answer, Assignment, Clock, TaskError, TaskResult};
use crate::gate::{Flag, Trigger, point_of_note, split_reasoning, wording};
use crate::model::{Finish, Reply, ToolCall, ToolSpec};
use crate::run::{CallId, Cause, EventKind, Owner, ToolEnd};
use crate::workspace::Skill;

const CORRECTIONS: u32 = 2;
const SCOPE_REMINDERS: u32 = 3;
const TASKS_PENDING: &str =
    "You answered while tasks were pending. They have run now: answer again, from all the results.";
const SCOPE_MISSING: &str = "There is no scope yet. Call create-scope, and then answer.";

pub(super) struct Worker<'a> {
    context: &'a Context<'a>,
    place: Place<'a>,
    clock: Clock,
    seat: Option<SemaphorePermit<'a>>,
    conversation: Conversation,
    skill_tools: Vec<ToolSpec>,
    tool_results: Vec<Evidence>,
    coordinator: Option<Coordinator<'a>>,
    /// The `synthesis` model has taken over the conversation.
    synthesising: bool,
    calls: usize,
    scope_reminders: u32,
}

/// The task, and the attempt that it has reached.
struct Place<'a> {
    assignment: Assignment<'a>,
    attempt: Option<usize>,
}

impl Place<'_> {
    fn site(&self) -> Site<'_> {
        let owner = Owner {
            task: self.assignment.task,
            attempt: self.attempt,
            ..Owner::default()
        };
        Site {
            agent: self.assignment.agent,
            path: &self.assignment.path,
            owner,
        }
    }
}

impl<'a> Worker<'a> {
    pub fn new(
        context: &'a Context<'a>,
        assignment: Assignment<'a>,
        seat: Option<SemaphorePermit<'a>>,
    ) -> Self {
        let (agent, overrides) = (assignment.agent, &context.overrides);
        let input = assignment.input.clone();
        Self {
            context,
            clock: Clock::new(context.topology.limits.task_timeout),
            seat,
            conversation: Conversation::new(
                agent,
                &agent.prompt,
                overrides.agent(agent),
                overrides.tool_turns(agent),
                input,
            ),
            skill_tools: Vec::new(),
            tool_results: Vec::new(),
            coordinator: Coordinator::new(context, &assignment).filter(|_| !assignment.is_own),
            synthesising: false,
            calls: 0,
            scope_reminders: 0,
            place: Place {
                assignment,
                attempt: None,
            },
        }
    }

    pub async fn work(mut self) -> TaskResult {
        let mut standing = None;
        let outcome = self.revise_until_settled(&mut standing).await;
        let agent = self.place.assignment.agent;
        let mut result = match (standing, outcome) {
            (Some(result), Ok(())) => result,
            (Some(result), Err(error)) => {
                self.context.warn(format!(
                    "`{}` keeps its last valid draft, because its revision failed: {}",
                    agent.id, error.message
                ));
                result
            }
            (None, outcome) => TaskResult {
                answer: Err(outcome.expect_err("success leaves a result")),
                flags: Vec::new(),
            },
        };
        let below: Vec<Flag> = self
            .flags_below()
            .into_iter()
            .filter(|flag| !result.flags.contains(flag))
            .collect();
        result.flags.extend(below);
        let answer = result
            .answer
            .as_ref()
            .ok()
            .filter(|_| agent.output_schema.is_some());
        if let Some(note) = answer.and_then(|answer| point_of_note(&answer.text)) {
            self.context
                .warn(format!("`{}` answered with {note}", agent.id));
        }
        result
    }

    /// Keeps in `standing` the latest result that every check has judged.
    async fn revise_until_settled(
        &mut self,
        standing: &mut Option<TaskResult>,
    ) -> Result<(), TaskError> {
        let (context, agent) = (self.context, self.place.assignment.agent);
        if !self.place.assignment.is_own {
            *standing = self
                .clock
                .time(context.guard_input(self.place.site(), &self.place.assignment.input))
                .await?;
            if standing.is_some() {
                return Ok(());
            }
        }
        self.skill_tools = self.clock.time(context.skill_tools(agent)).await?;
        self.begin(Cause::First, None);
        let mut retries = Retries::default();
        for round in 1.. {
            let text = self.valid_draft().await?;
            let evidence = self.evidence();
            let subject = Subject::new(
                Some(Trigger::PostOutput),
                &agent.id,
                &self.place.assignment.input,
                &text,
            );
            let judging = context.fire(
                Trigger::PostOutput,
                self.place.site(),
                Subject {
                    evidence: &evidence,
                    ..subject
                },
            );
            let objections = self.clock.time(judging).await?;
            let flags = [objections.flags(&agent.id), self.flags_below()].concat();
            *standing = Some(TaskResult {
                answer: Ok(Answer {
                    text,
                    attempt: self.place.attempt.unwrap_or(0),
                }),
                flags,
            });
            let Some(retry) = retries.spend(&objections) else {
                break;
            };
            self.begin(
                Cause::Revision {
                    round,
                    of: retry.left.saturating_add(round),
                },
                Some(retry.feedback),
            );
        }
        Ok(())
    }

    async fn valid_draft(&mut self) -> Result<String, TaskError> {
        let mut round = 0;
        loop {
            let (call, reply) = self.final_reply().await?;
            match self.context.guard_shape(self.place.site(), call, &reply) {
                Err(Unfit::Shape(errors))
                    if round < CORRECTIONS
                        && errors.iter().all(|error| error.kind.is_correctable()) =>
                {
                    round += 1;
                    self.begin(
                        Cause::Correction {
                            round,
                            of: CORRECTIONS,
                        },
                        Some(wording::correction(&errors)),
                    );
                }
                outcome => return Ok(outcome?),
            }
        }
    }

    /// Takes turns until the model gives a reply that is meant as its answer.
    async fn final_reply(&mut self) -> Result<(CallId, Reply), TaskError> {
        loop {
            if let Some(coordinator) = self.coordinator.as_mut().filter(|_| !self.synthesising) {
                match self
                    .clock
                    .time(coordinator.review_results(self.place.site()))
                    .await?
                {
                    Some(feedback) => self.conversation.tell(feedback),
                    None if coordinator.leaves_only_synthesis() => self.hand_to_synthesis(None),
                    None => {}
                }
            }
            let (call, reply) = self.take_turn().await?;
            if reply.finish != Finish::Complete {
                return Ok((call, reply));
            }
            self.conversation.add_reply(&reply);
            if !reply.tool_calls.is_empty() {
                self.use_tools(&reply.tool_calls).await?;
            } else if !self.send_back(call, &reply).await? {
                return Ok((call, reply));
            }
        }
    }

    async fn take_turn(&mut self) -> Result<(CallId, Reply), TaskError> {
        let limit = self.context.topology.limits.calls_per_task;
        if self.calls >= limit {
            return Err(TaskError::new(
                "limit",
                format!("the task reached its limit of {limit} model calls (max_steps_per_agent)"),
            ));
        }
        self.calls += 1;
        let delegation = self
            .coordinator
            .iter()
            .filter(|_| !self.synthesising)
            .flat_map(Coordinator::tools);
        let tools = self.skill_tools.iter().cloned().chain(delegation).collect();
        let request = self
            .conversation
            .request(self.place.assignment.agent, tools);
        let outcome = self
            .clock
            .time(self.context.call_model(self.place.site(), request, None))
            .await?;
        outcome.map_err(|message| TaskError::new("model_error", message))
    }

    async fn use_tools(&mut self, calls: &[ToolCall]) -> Result<(), TaskError> {
        let agent = self.place.assignment.agent;
        let skill_of = |call: &ToolCall| {
            agent
                .skills
                .iter()
                .find(|skill| skill.id == call.name)
                .filter(|_| !self.synthesising)
        };
        let skills: Vec<Option<&Skill>> = calls
            .iter()
            .map(|call| skill_of(call).map(|skill| &**skill))
            .collect();
        let others: Vec<&ToolCall> = calls
            .iter()
            .zip(&skills)
            .filter(|(_, skill)| skill.is_none())
            .map(|(call, _)| call)
            .collect();
        let mut skill_ends = self
            .use_skills(
                calls
                    .iter()
                    .zip(&skills)
                    .filter_map(|(call, skill)| Some((call, (*skill)?)))
                    .collect(),
            )
            .await?
            .into_iter();

        let site = self.place.site();
        let (other_ends, feedback) = match self.coordinator.as_mut().filter(|_| !self.synthesising)
        {
            Some(coordinator) => {
                self.seat = None;
                let handled = coordinator.handle(site, &others).await;
                self.seat = self.context.seats.acquire().await.ok();
                handled
            }
            None => (
                others
                    .iter()
                    .map(|call| self.context.refuse_unknown_tool(site, call))
                    .collect(),
                None,
            ),
        };
        let mut other_ends = other_ends.into_iter();
        for (call, skill) in calls.iter().zip(skills) {
            let end = if skill.is_some() {
                skill_ends.next()
            } else {
                other_ends.next()
            }
            .expect("one end for each call");
            self.conversation.add_result(call, &end, skill.is_some());
            if skill.is_some() {
                let result = Evidence::of_tool(&call.name, &call.arguments, &end.as_told());
                self.coordinator
                    .iter_mut()
                    .for_each(|side| side.note_tool_result(result.clone()));
                self.tool_results.push(result);
            }
        }
        if let Some(feedback) = feedback {
            self.conversation.tell(feedback);
        }
        Ok(())
    }

    /// One turn's calls run together, unless `requires` makes their order matter.
    async fn use_skills(
        &mut self,
        calls: Vec<(&ToolCall, &Skill)>,
    ) -> Result<Vec<ToolEnd>, TaskError> {
        let (site, request) = (self.place.site(), &self.place.assignment.input);
        let together = if site.agent.requires.is_empty() {
            calls.len().max(1)
        } else {
            1
        };
        let mut ends = Vec::new();
        for batch in calls.chunks(together) {
            let uses: Vec<_> = batch
                .iter()
                .map(|(call, skill)| self.context.use_skill(site, skill, call, request))
                .collect();
            ends.extend(self.clock.time(join_all(uses)).await?);
        }
        Ok(ends)
    }

    /// Starts another attempt if a coordinator's reply cannot be its answer yet.
    async fn send_back(&mut self, call: CallId, reply: &Reply) -> Result<bool, TaskError> {
        let Some(coordinator) = self.coordinator.as_mut().filter(|_| !self.synthesising) else {
            return Ok(false);
        };
        let (pending, lacks_scope) = (coordinator.has_pending(), coordinator.lacks_scope());
        if !pending && !lacks_scope && coordinator.synthesis().is_none() {
            return Ok(false);
        }
        self.context.record_answer(self.place.site(), call, None);
        if pending {
            self.seat = None;
            let (results, feedback) = coordinator.catch_up(self.place.site()).await;
            self.seat = self.context.seats.acquire().await.ok();
            self.conversation.tell(results);
            self.begin(
                Cause::SentBack,
                Some(feedback.unwrap_or_else(|| TASKS_PENDING.to_owned())),
            );
        } else if !lacks_scope {
            self.hand_to_synthesis(Some(&reply.text));
        } else if self.scope_reminders < SCOPE_REMINDERS {
            self.scope_reminders += 1;
            self.begin(Cause::SentBack, Some(SCOPE_MISSING.to_owned()));
        } else {
            return Err(TaskError::new(
                "no_scope",
                "it kept answering without writing the scope that `planning` requires",
            ));
        }
        Ok(true)
    }

    fn hand_to_synthesis(&mut self, draft: Option<&str>) {
        let Some(synthesis) = self.coordinator.as_ref().and_then(Coordinator::synthesis) else {
            return;
        };
        let agent = self.place.assignment.agent;
        let (evidence, scope) = (self.evidence(), self.context.ledger().scope.read().ok());
        let mut parts = vec![("request", self.place.assignment.input.as_str())];
        parts.extend(evidence.iter().map(Evidence::section));
        parts.extend(scope.as_deref().map(|scope| ("scope", scope)));
        parts.extend(draft.map(|draft| ("coordinator-notes", split_reasoning(draft).1)));
        let prompt = synthesis.prompt.as_deref().unwrap_or(wording::SYNTHESIS);
        let model = self.context.overrides.synthesis(synthesis, agent);
        self.conversation =
            Conversation::new(agent, prompt, model, None, wording::sections(&parts));
        (self.synthesising, self.skill_tools) = (true, Vec::new());
        self.begin(Cause::Synthesis, None);
    }

    fn begin(&mut self, cause: Cause, feedback: Option<String>) {
        let attempt = self.place.attempt.map_or(0, |last| last + 1);
        self.place.attempt = Some(attempt);
        if let Some(feedback) = &feedback {
            self.conversation.tell(feedback.clone());
        }
        self.context.recorder.emit(EventKind::AttemptStarted {
            task: self.place.assignment.task,
            attempt,
            cause,
            feedback,
        });
    }

    fn evidence(&self) -> Vec<Evidence> {
        self.tool_results
            .iter()
            .cloned()
            .chain(self.coordinator.iter().flat_map(Coordinator::evidence))
            .collect()
    }

    fn flags_below(&self) -> Vec<Flag> {
        self.coordinator
            .iter()
            .flat_map(Coordinator::flags)
            .collect()
    }
}
