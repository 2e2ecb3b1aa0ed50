//! Firing a trigger: every binding in scope judges the subject, all at once.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::{BoxFuture, FutureExt, join_all};

use super::context::{Context, Site};
use super::recorder::Series;
use super::skill::in_time;
use super::subject::Subject;
use crate::gate::{BindingMode, Flag, Outcome, Trigger, Verdict, read_verdict, wording};
use crate::model::{Finish, Message, Reply};
use crate::run::{CheckId, CheckStart, EventKind, Owner};
use crate::workspace::{Binding, Implementation, ModelSettings, Skill, Strategy};

/// The required bindings of one trigger that did not pass.
#[derive(Default)]
pub(super) struct Objections<'a>(Vec<(usize, &'a Binding, Verdict)>);

impl Objections<'_> {
    pub fn flags(&self, agent: &str) -> Vec<Flag> {
        self.0
            .iter()
            .map(|(_, binding, verdict)| {
                Flag::of_check(&binding.skill.id, agent, binding.trigger, verdict)
            })
            .collect()
    }

    /// Each skill with its verdict, whatever that is.
    pub fn all(&self) -> impl Iterator<Item = (&str, &Verdict)> {
        self.0
            .iter()
            .map(|(_, binding, verdict)| (binding.skill.id.as_str(), verdict))
    }

    pub fn failures(&self) -> impl Iterator<Item = (&str, &Verdict)> {
        self.all()
            .filter(|(_, verdict)| verdict.outcome.is_failure())
    }
}

/// How many retries each binding has spent on one task.
#[derive(Default)]
pub(super) struct Retries(HashMap<usize, u32>);

/// Another try that a failing binding pays for.
pub(super) struct Retry {
    pub feedback: String,
    /// How many more could follow it.
    pub left: u32,
}

impl Retries {
    /// Spends a retry of every failing binding, if any of them has one left.
    pub fn spend(&mut self, objections: &Objections<'_>) -> Option<Retry> {
        let mut most_left = None;
        let mut trigger = Trigger::PostOutput;
        for (index, binding, _) in objections
            .0
            .iter()
            .filter(|(_, _, verdict)| verdict.outcome.is_failure())
        {
            let spent = self.0.entry(*index).or_default();
            *spent = spent.saturating_add(1);
            most_left = most_left.max(binding.max_retries.checked_sub(*spent));
            trigger = binding.trigger;
        }
        Some(Retry {
            left: most_left?,
            feedback: wording::feedback(trigger, objections.failures()),
        })
    }
}

impl<'a> Context<'a> {
    pub(super) fn bound(
        &self,
        trigger: Trigger,
        agent: &str,
    ) -> impl Iterator<Item = (usize, &'a Binding)> {
        let applies = move |binding: &Binding| {
            binding.trigger == trigger && binding.mode.is_evaluated() && binding.covers(agent)
        };
        self.bindings
            .iter()
            .enumerate()
            .filter(move |(_, binding)| applies(binding))
    }

    pub(super) async fn fire(
        &self,
        trigger: Trigger,
        site: Site<'_>,
        subject: Subject<'_>,
    ) -> Objections<'a> {
        let scope = self.ledger().scope.value().cloned();
        let scope = scope.as_ref();
        let evaluations = self
            .bound(trigger, &site.agent.id)
            .map(|(index, binding)| async move {
                let subject = Subject {
                    config: Some(&binding.config),
                    scope: subject.scope.or(scope),
                    ..subject
                };
                (
                    index,
                    binding,
                    self.evaluate(site, index, &binding.skill, subject).await,
                )
            });
        let mut evaluated = join_all(evaluations.collect::<Vec<_>>()).await;
        for (index, binding, verdict) in &evaluated {
            self.ledger().fired_bindings.insert(*index);
            if verdict.outcome == Outcome::Pass && binding.mode == BindingMode::Required {
                self.ledger().clear(
                    site.path,
                    &Flag::of_check(&binding.skill.id, &site.agent.id, trigger, verdict),
                );
            }
            self.ledger().checked |= binding.mode == BindingMode::Required;
            if verdict.outcome == Outcome::Unrecognised {
                let (skill, agent) = (&binding.skill.id, &site.agent.id);
                self.warn(format!(
                    "`{skill}` on `{agent}`: {}, so the check is not running",
                    verdict.reasoning
                ));
            }
        }
        evaluated.retain(|(_, binding, verdict)| {
            binding.mode == BindingMode::Required && verdict.outcome != Outcome::Pass
        });
        Objections(evaluated)
    }

    fn open_check<'s>(&self, site: Site<'s>, binding: usize, skill: &Skill) -> (CheckId, Site<'s>) {
        let start = |check| {
            EventKind::CheckStarted(CheckStart {
                check,
                owner: site.owner,
                binding,
                skill: skill.id.clone(),
            })
        };
        let check = self.recorder.introduce(Series::Check, start);
        (
            check,
            Site {
                owner: Owner {
                    for_check: Some(check),
                    ..site.owner
                },
                ..site
            },
        )
    }

    fn evaluate<'s>(
        &'s self,
        site: Site<'s>,
        binding: usize,
        skill: &'s Skill,
        subject: Subject<'s>,
    ) -> BoxFuture<'s, Verdict> {
        let (check, site) = self.open_check(site, binding, skill);
        async move {
            let error = |late: String| Verdict::new(Outcome::Error, late);
            let verdict = match &skill.implementation {
                Implementation::Prompt { prompt, model } => {
                    self.ask_judge(site, skill, (prompt, model), subject).await
                }
                Implementation::Composed {
                    parts,
                    strategy: Strategy::Consensus,
                } => {
                    let verdicts = join_all(
                        parts
                            .iter()
                            .map(|part| self.evaluate(site, binding, part, subject))
                            .collect::<Vec<_>>(),
                    );
                    in_time(skill, verdicts)
                        .await
                        .map_or_else(error, Verdict::combine)
                }
                Implementation::Composed {
                    parts,
                    strategy: Strategy::Sequential,
                } => in_time(skill, self.evaluate_in_turn(site, binding, parts, subject))
                    .await
                    .unwrap_or_else(error),
                _ => self.ask_program(site, skill, subject).await,
            };
            self.recorder.emit(EventKind::CheckEnded {
                check,
                verdict: Some(verdict.clone()),
            });
            verdict
        }
        .boxed()
    }

    async fn evaluate_in_turn(
        &self,
        site: Site<'_>,
        binding: usize,
        parts: &[Arc<Skill>],
        subject: Subject<'_>,
    ) -> Verdict {
        let mut content = subject.content.to_owned();
        let mut verdicts = Vec::new();
        let parts = steps(parts);
        for (index, part) in parts.iter().enumerate() {
            let subject = Subject {
                content: &content,
                ..subject
            };
            let verdict = if holds_decision(part) {
                self.evaluate(site, binding, part, subject).await
            } else {
                let (check, site) = self.open_check(site, binding, part);
                let data = self.data_from(site, part, subject).await;
                let data = data.map_err(|error| {
                    Verdict::new(Outcome::Error, format!("`{}`: {error}", part.id))
                });
                self.recorder.emit(EventKind::CheckEnded {
                    check,
                    verdict: data.as_ref().err().cloned(),
                });
                match data {
                    // Data is no verdict even if it reads like one: it may be the agent's own words.
                    Ok(_) if index + 1 == parts.len() => Verdict::new(
                        Outcome::Unrecognised,
                        format!("`{}` gave data, and no decision skill follows it", part.id),
                    ),
                    Ok(data) => {
                        content = data;
                        continue;
                    }
                    Err(verdict) => verdict,
                }
            };
            let passed = verdict.outcome == Outcome::Pass;
            verdicts.push(verdict);
            if !passed {
                break;
            }
        }
        Verdict::combine(verdicts)
    }

    async fn ask_judge(
        &self,
        site: Site<'_>,
        skill: &Skill,
        prompt: (&str, &ModelSettings),
        subject: Subject<'_>,
    ) -> Verdict {
        let mut messages = vec![Arc::new(Message::User(subject.brief()))];
        loop {
            let reply = match self.ask_skill(site, skill, prompt, messages.clone()).await {
                Ok(reply) => reply,
                Err(error) => return Verdict::new(Outcome::Error, error),
            };
            let verdict = verdict_of_reply(skill, &reply);
            if verdict.outcome.is_usable() || messages.len() > 1 {
                return verdict;
            }
            let text = crate::gate::split_reasoning(&reply.text).1.to_owned();
            messages.push(Arc::new(Message::Assistant {
                text,
                tool_calls: Vec::new(),
                provider_state: None,
            }));
            messages.push(Arc::new(Message::User(
                wording::JUDGE_AGAIN.trim_end().to_owned(),
            )));
        }
    }

    async fn ask_program(&self, site: Site<'_>, skill: &Skill, subject: Subject<'_>) -> Verdict {
        let end = self.run_program_on(site, skill, subject).await;
        let verdict = verdict_of_text(skill, &end.result);
        // A linter exits non-zero when it objects, so what a command prints counts whatever its exit code.
        let stands = verdict.outcome.is_usable()
            && matches!(skill.implementation, Implementation::Command { .. });
        match end.error {
            Some(error) if !stands => Verdict::new(Outcome::Error, error),
            _ => verdict,
        }
    }
}

fn holds_decision(skill: &Skill) -> bool {
    skill.walk().iter().any(|part| part.is_decision)
}

/// A sequence's parts. One that would hand a verdict on as data gives way to its own parts.
fn steps(parts: &[Arc<Skill>]) -> Vec<&Skill> {
    let mut all = Vec::new();
    for part in parts {
        match &part.implementation {
            Implementation::Composed {
                parts,
                strategy: Strategy::Sequential,
            } if !part.is_decision && holds_decision(part) => {
                all.extend(steps(parts));
            }
            _ => all.push(&**part),
        }
    }
    all
}

fn verdict_of_reply(skill: &Skill, reply: &Reply) -> Verdict {
    let verdict = verdict_of_text(skill, &reply.text);
    match reply.finish {
        Finish::Truncated if !verdict.outcome.is_failure() => {
            Verdict::new(Outcome::Error, "its reply was cut off at max_tokens")
        }
        Finish::Refused if !verdict.outcome.is_failure() => {
            Verdict::new(Outcome::Error, "its model refused to judge")
        }
        _ => verdict,
    }
}

fn verdict_of_text(skill: &Skill, text: &str) -> Verdict {
    match read_verdict(text) {
        Verdict {
            outcome: Outcome::Error,
            ..
        } if !skill.is_decision => Verdict::new(
            Outcome::Unrecognised,
            format!("`{}` is not a decision skill and gave no verdict", skill.id),
        ),
        verdict => verdict,
    }
}
