//! Getting one skill's verdict: from a model, from a program, or from a composed skill's parts.

use std::sync::Arc;

use futures::future::{BoxFuture, FutureExt, join_all};

use super::CheckInput;
use crate::engine::context::Site;
use crate::engine::skill::{PromptSkill, data_from, in_time, run_program_on};
use crate::gate::{Outcome, Verdict, read_verdict, split_reasoning, wording};
use crate::model::{Finish, Message, Reply};
use crate::run::{CheckId, CheckStart, EventKind};
use crate::workspace::{Implementation, Skill, Strategy};

/// Records a check of `skill`, which is the skill of the binding at `binding` or one of its parts.
pub(super) fn judge<'a>(
    site: Site<'a>,
    binding: usize,
    skill: &'a Skill,
    input: CheckInput<'a>,
) -> BoxFuture<'a, (CheckId, Verdict)> {
    let check = start_check(site, binding, skill, input);
    let site = site.within_check(check);
    async move {
        let verdict = match &skill.implementation {
            Implementation::Prompt { prompt, model } => {
                ask_judge(
                    site,
                    PromptSkill {
                        skill,
                        prompt,
                        model,
                    },
                    input,
                )
                .await
            }
            Implementation::Composed {
                parts,
                strategy: Strategy::Consensus,
            } => {
                let judging = judge_together(site, binding, parts, input);
                in_time(skill, judging).await.unwrap_or_else(could_not_run)
            }
            Implementation::Composed {
                parts,
                strategy: Strategy::Sequential,
            } => {
                let judging = judge_in_turn(site, binding, parts, input);
                in_time(skill, judging).await.unwrap_or_else(could_not_run)
            }
            _ => ask_program(site, skill, input).await,
        };
        end_check(site, check, Some(verdict.clone()));
        (check, verdict)
    }
    .boxed()
}

fn start_check(site: Site<'_>, binding: usize, skill: &Skill, input: CheckInput<'_>) -> CheckId {
    site.recorder().introduce(|check| {
        EventKind::CheckStarted(Box::new(CheckStart {
            check,
            owner: site.owner,
            binding,
            skill: skill.id.clone(),
            judges: input.judged_tasks.to_vec(),
            given: Some(input.given()),
        }))
    })
}

fn end_check(site: Site<'_>, check: CheckId, verdict: Option<Verdict>) {
    site.recorder()
        .emit(EventKind::CheckEnded { check, verdict });
}

fn could_not_run(reason: impl ToString) -> Verdict {
    Verdict::new(Outcome::Error, reason.to_string())
}

async fn judge_together(
    site: Site<'_>,
    binding: usize,
    parts: &[Arc<Skill>],
    input: CheckInput<'_>,
) -> Verdict {
    let running: Vec<_> = parts
        .iter()
        .map(|part| judge(site, binding, part, input))
        .collect();
    let verdicts = join_all(running)
        .await
        .into_iter()
        .map(|(_, verdict)| verdict);
    Verdict::combine(verdicts.collect())
}

/// A part that holds no decision turns the content into data for the next. The first part that
/// does not pass ends the sequence.
async fn judge_in_turn(
    site: Site<'_>,
    binding: usize,
    parts: &[Arc<Skill>],
    input: CheckInput<'_>,
) -> Verdict {
    let mut content = input.content.to_owned();
    let mut verdicts = Vec::new();
    let parts = flattened(parts);
    for (index, part) in parts.iter().enumerate() {
        let input = CheckInput {
            content: &content,
            ..input
        };
        let verdict = if holds_decision(part) {
            judge(site, binding, part, input).await.1
        } else {
            match prepare_data(site, binding, part, input).await {
                Ok(data) if index + 1 < parts.len() => {
                    content = data;
                    continue;
                }
                // Data is no verdict even if it reads like one: it may be the agent's own words.
                Ok(_) => Verdict::new(
                    Outcome::Unrecognised,
                    format!("`{}` gave data, and no decision skill follows it", part.id),
                ),
                Err(verdict) => verdict,
            }
        };
        let has_passed = verdict.outcome == Outcome::Pass;
        verdicts.push(verdict);
        if !has_passed {
            break;
        }
    }
    Verdict::combine(verdicts)
}

/// Runs a part that gives data. If it fails, that is the sequence's verdict.
async fn prepare_data(
    site: Site<'_>,
    binding: usize,
    part: &Skill,
    input: CheckInput<'_>,
) -> Result<String, Verdict> {
    let check = start_check(site, binding, part, input);
    let data = data_from(site.within_check(check), part, input).await;
    let data = data.map_err(|error| could_not_run(format!("`{}`: {error}", part.id)));
    end_check(site, check, data.as_ref().err().cloned());
    data
}

fn holds_decision(skill: &Skill) -> bool {
    skill.walk().iter().any(|part| part.is_decision)
}

/// A sequence's parts. One that would hand a verdict on as data gives way to its own parts.
fn flattened(parts: &[Arc<Skill>]) -> Vec<&Skill> {
    let mut all = Vec::new();
    for part in parts {
        match &part.implementation {
            Implementation::Composed {
                parts,
                strategy: Strategy::Sequential,
            } if !part.is_decision && holds_decision(part) => {
                all.extend(flattened(parts));
            }
            _ => all.push(&**part),
        }
    }
    all
}

/// A judge whose reply holds no usable verdict is asked once more.
async fn ask_judge(site: Site<'_>, judge: PromptSkill<'_>, input: CheckInput<'_>) -> Verdict {
    let brief = Arc::new(Message::User(input.brief()));
    let first = match judge
        .ask(site, vec![brief.clone()], None, input.given())
        .await
    {
        Ok(replied) => replied,
        Err(error) => return could_not_run(error),
    };
    let verdict = verdict_of_reply(judge.skill, &first.reply);
    if verdict.outcome.is_usable() {
        return verdict;
    }
    let said = Message::Assistant {
        text: split_reasoning(&first.reply.text).1.to_owned(),
        tool_calls: Vec::new(),
        provider_state: None,
    };
    let again = Message::User(wording::JUDGE_AGAIN.trim_end().to_owned());
    let messages = vec![brief, Arc::new(said), Arc::new(again)];
    match judge
        .ask(site, messages, Some(first.call), Default::default())
        .await
    {
        Ok(second) => verdict_of_reply(judge.skill, &second.reply),
        Err(error) => could_not_run(error),
    }
}

async fn ask_program(site: Site<'_>, skill: &Skill, input: CheckInput<'_>) -> Verdict {
    let end = run_program_on(site, skill, input).await;
    let verdict = verdict_of_text(skill, &end.result);
    // A linter exits non-zero when it objects, so what a command prints counts whatever its exit.
    let stands = verdict.outcome.is_usable()
        && matches!(skill.implementation, Implementation::Command { .. });
    match end.error {
        Some(error) if !stands => could_not_run(error),
        _ => verdict,
    }
}

/// An objection counts even in a reply that did not finish. A pass does not.
fn verdict_of_reply(skill: &Skill, reply: &Reply) -> Verdict {
    let verdict = verdict_of_text(skill, &reply.text);
    if verdict.outcome.is_failure() {
        return verdict;
    }
    match reply.finish {
        Finish::Complete => verdict,
        Finish::Truncated => could_not_run("its reply was cut off at max_tokens"),
        Finish::Refused => could_not_run("its model refused to judge"),
    }
}

fn verdict_of_text(skill: &Skill, text: &str) -> Verdict {
    let verdict = read_verdict(text);
    if verdict.outcome == Outcome::Error && !skill.is_decision {
        let reasoning = format!("`{}` is not a decision skill and gave no verdict", skill.id);
        return Verdict::new(Outcome::Unrecognised, reasoning);
    }
    verdict
}
