//! Getting one skill's verdict: from a model, from a program, or from a composed skill's parts.

use std::sync::Arc;

use futures::future::{BoxFuture, FutureExt, join_all};

use super::CheckInput;
use crate::engine::context::Site;
use crate::engine::skill::{PromptSkill, data_from, in_time, run_program_on};
use crate::gate::{Outcome, Verdict, read_verdict, split_reasoning, wording};
use crate::model::{Finish, Message, Reply};
use crate::run::{CheckId, CheckStart, EventKind};
use crate::workspace::{CheckEdited, Implementation, Skill, Strategy};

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
            Implementation::Composed { parts, strategy } => {
                let judging = async {
                    match strategy {
                        Strategy::Consensus => judge_together(site, binding, parts, input).await,
                        Strategy::Sequential => judge_in_turn(site, binding, parts, input).await,
                    }
                };
                in_time(skill, judging).await.unwrap_or_else(could_not_run)
            }
            _ => {
                let asking = ask_program(site, skill, input);
                unless_edited(site, binding, skill, asking)
                    .await
                    .unwrap_or_else(could_not_run)
            }
        };
        end_check(site, check, Some(verdict.clone()));
        (check, verdict)
    }
    .boxed()
}

/// Records a check that is not run, since its verdict could not be believed.
pub(super) fn forgo(
    site: Site<'_>,
    binding: usize,
    skill: &Skill,
    input: CheckInput<'_>,
    reason: &str,
) -> (CheckId, Verdict) {
    let check = start_check(site, binding, skill, input);
    let verdict = could_not_run(reason);
    end_check(site, check, Some(verdict.clone()));
    (check, verdict)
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

/// Does the work of `skill`, which counts only if its own files are those that the run began with.
async fn unless_edited<T>(
    site: Site<'_>,
    binding: usize,
    skill: &Skill,
    work: impl Future<Output = T>,
) -> Result<T, CheckEdited> {
    let context = site.context;
    let verify = || context.check_files.verify(context.bindings, binding, skill);
    verify()?;
    let result = work.await;
    verify()?;
    Ok(result)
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

async fn judge_in_turn(
    site: Site<'_>,
    binding: usize,
    parts: &[Arc<Skill>],
    input: CheckInput<'_>,
) -> Verdict {
    let mut sequence = Sequence {
        content: input.content.to_owned(),
        verdicts: Vec::new(),
        dangling_data: None,
    };
    sequence.run(site, binding, parts, input).await;
    // Data is no verdict even if it reads like one: it may be the agent's own words.
    if let Some(part) = sequence.dangling_data {
        let reasoning = format!("`{part}` gave data, and no decision skill follows it");
        sequence
            .verdicts
            .push(Verdict::new(Outcome::Unrecognised, reasoning));
    }
    Verdict::combine(sequence.verdicts)
}

/// A sequential skill under way. A part that holds no decision turns the content into data for the
/// next, and the first part that does not pass ends it.
struct Sequence {
    content: String,
    verdicts: Vec<Verdict>,
    /// The id of the latest part, if it gave data that no part has judged yet.
    dangling_data: Option<String>,
}

impl Sequence {
    fn run<'a>(
        &'a mut self,
        site: Site<'a>,
        binding: usize,
        parts: &'a [Arc<Skill>],
        input: CheckInput<'a>,
    ) -> BoxFuture<'a, ()> {
        async move {
            for part in parts {
                if self
                    .verdicts
                    .iter()
                    .any(|verdict| verdict.outcome != Outcome::Pass)
                {
                    break;
                }
                self.dangling_data = None;
                self.run_part(site, binding, part, input).await;
            }
        }
        .boxed()
    }

    async fn run_part(
        &mut self,
        site: Site<'_>,
        binding: usize,
        part: &Skill,
        input: CheckInput<'_>,
    ) {
        let part_input = CheckInput {
            content: &self.content,
            ..input
        };
        match &part.implementation {
            // Such a part would hand its verdicts on as data, so its own parts join this sequence.
            Implementation::Composed {
                parts,
                strategy: Strategy::Sequential,
            } if !part.is_decision && holds_decision(part) => {
                if let Err(late) = in_time(part, self.run(site, binding, parts, input)).await {
                    self.verdicts
                        .push(could_not_run(format!("`{}`: {late}", part.id)));
                }
            }
            _ if holds_decision(part) => {
                let (_, verdict) = judge(site, binding, part, part_input).await;
                self.verdicts.push(verdict);
            }
            _ => match prepare_data(site, binding, part, part_input).await {
                Ok(data) => {
                    self.content = data;
                    self.dangling_data = Some(part.id.clone());
                }
                Err(verdict) => self.verdicts.push(verdict),
            },
        }
    }
}

/// Runs a part that gives data. If it fails, that is the sequence's verdict.
async fn prepare_data(
    site: Site<'_>,
    binding: usize,
    part: &Skill,
    input: CheckInput<'_>,
) -> Result<String, Verdict> {
    let check = start_check(site, binding, part, input);
    let preparing = data_from(site.within_check(check), part, input);
    let data = match unless_edited(site, binding, part, preparing).await {
        Ok(data) => data.map_err(|error| could_not_run(format!("`{}`: {error}", part.id))),
        Err(edited) => Err(could_not_run(edited)),
    };
    end_check(site, check, data.as_ref().err().cloned());
    data
}

fn holds_decision(skill: &Skill) -> bool {
    skill.walk().iter().any(|part| part.is_decision)
}

/// A judge whose reply holds no usable verdict is asked once more.
async fn ask_judge(site: Site<'_>, judge: PromptSkill<'_>, input: CheckInput<'_>) -> Verdict {
    let brief = Arc::new(Message::User(input.brief()));
    // The instruction speaks of a pass too, but holds none that could be quoted.
    let material = brief
        .text()
        .trim_end_matches(wording::JUDGE_INSTRUCTION.trim_end());
    let shown = [input.content, material];
    let first = match judge
        .ask(site, vec![brief.clone()], None, input.given())
        .await
    {
        Ok(replied) => replied,
        Err(error) => return could_not_run(error),
    };
    let verdict = verdict_of_reply(judge.skill, &first.reply, &shown);
    if verdict.outcome.is_usable() {
        return verdict;
    }
    let said = Message::Assistant {
        text: split_reasoning(&first.reply.text).1.to_owned(),
        tool_calls: Vec::new(),
        provider_state: None,
    };
    let again = Message::User(wording::JUDGE_AGAIN.trim_end().to_owned());
    let messages = vec![brief.clone(), Arc::new(said), Arc::new(again)];
    match judge
        .ask(site, messages, Some(first.call), Default::default())
        .await
    {
        Ok(second) => verdict_of_reply(judge.skill, &second.reply, &shown),
        Err(error) => could_not_run(error),
    }
}

async fn ask_program(site: Site<'_>, skill: &Skill, input: CheckInput<'_>) -> Verdict {
    let end = run_program_on(site, skill, input).await;
    let verdict = verdict_of_text(skill, &end.result, &[input.content]);
    // A linter exits non-zero when it objects, so a command's objection counts whatever its exit
    // code. Its pass does not: it may have crashed afterwards, or only have quoted one.
    let stands = verdict.outcome.is_failure()
        && matches!(skill.implementation, Implementation::Command { .. });
    match end.error {
        Some(error) if !stands => could_not_run(error),
        _ => verdict,
    }
}

/// An objection counts even in a reply that did not finish. A pass does not.
fn verdict_of_reply(skill: &Skill, reply: &Reply, shown: &[&str]) -> Verdict {
    let verdict = verdict_of_text(skill, &reply.text, shown);
    if verdict.outcome.is_failure() {
        return verdict;
    }
    match reply.finish {
        Finish::Complete => verdict,
        Finish::Truncated => could_not_run("its reply was cut off at max_tokens"),
        Finish::Refused => could_not_run("its model refused to judge"),
    }
}

fn verdict_of_text(skill: &Skill, text: &str, shown: &[&str]) -> Verdict {
    let verdict = read_verdict(text, shown);
    if verdict.outcome == Outcome::Error && !skill.is_decision {
        let reasoning = format!("`{}` is not a decision skill and gave no verdict", skill.id);
        return Verdict::new(Outcome::Unrecognised, reasoning);
    }
    verdict
}
