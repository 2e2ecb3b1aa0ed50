//! Firing the checks that are bound to a trigger.
//!
//! [`fire`] hands one `input` to every binding in scope, all at once. `verdicts` gets each one's
//! verdict, from a model, a program or the parts of a composed skill. The required bindings that
//! did not pass come back as `objections`, which turn into feedback while a retry is left, and into
//! `flags` otherwise. The `ledger` remembers, for the whole run, what has been judged.

mod flags;
mod input;
mod ledger;
mod objections;
mod passages;
mod verdicts;

use std::iter;
use std::sync::Arc;

use futures::future::join_all;

pub(super) use self::flags::{LiftedFlag, RaisedFlag};
pub(super) use self::input::CheckInput;
pub(super) use self::ledger::{JudgingLedger, LedgerMark};
use self::objections::Judgement;
pub(super) use self::objections::{Objections, OpenObjections, Retries, RetryRequest};
use super::context::{Context, Site};
use crate::gate::{BindingMode, Flag, Outcome, Trigger, Verdict};
use crate::tools::Transport;
use crate::workspace::{Agent, Binding, Implementation, Skill};

const SKIPPED_WRITE: &str = "a write before it was replayed or refused, so it cannot vouch for \
    that write; rerun with --live-tools, or declare the tool with `effects: read`";

/// The built-in checks whose verdict depends on nothing that a run can write.
const SELF_CONTAINED_CHECKS: [&str; 4] =
    ["cited-numbers", "map-verdict", "sourced", "validate-gate"];

/// The bindings that judge `agent` on `trigger`, each with its index.
pub(super) fn bound<'a>(
    context: &Context<'a>,
    trigger: Trigger,
    agent: &Agent,
) -> Vec<(usize, &'a Binding)> {
    let applies = |binding: &Binding| {
        binding.trigger == trigger && binding.mode.is_evaluated() && binding.covers(&agent.id)
    };
    context
        .bindings
        .iter()
        .enumerate()
        .filter(|(_, binding)| applies(binding))
        .collect()
}

pub(super) async fn fire<'a>(
    site: Site<'a>,
    trigger: Trigger,
    input: CheckInput<'_>,
) -> Objections<'a> {
    let bindings = bound(site.context, trigger, site.agent());
    if bindings.is_empty() {
        return Objections::default();
    }
    let tasks = input.judged_tasks.iter().copied();
    let held = site.recorder().sources_of(
        &site.assignment.given.sources,
        iter::once(site.owner.task).chain(tasks),
    );
    let scope = site.context.scope.lock().clone();
    let input = CheckInput {
        scope: input.scope.or(scope.value()),
        scope_version: scope.version(),
        // A direct check has no sources but those that it brings.
        sources: if held.is_empty() {
            input.sources
        } else {
            Some(&held)
        },
        ..input
    };
    let mut running = Vec::new();
    for (index, binding) in bindings {
        let input = CheckInput {
            config: Some(&binding.config),
            ..input
        };
        running.push(async move {
            let skill = &binding.skill;
            let is_blind = site.effects().has_skipped_a_write() && looks_at_the_world(skill);
            // An input with no verdict would stop its task, so that check runs, and vouches for
            // nothing.
            let (check, verdict) = if is_blind && trigger != Trigger::PreInput {
                verdicts::forgo(site, index, skill, input, SKIPPED_WRITE)
            } else {
                verdicts::judge(site, index, skill, input).await
            };
            if is_blind && trigger == Trigger::PreInput && binding.mode == BindingMode::Required {
                let doubt = Verdict::new(Outcome::Error, SKIPPED_WRITE);
                let flag = Flag::of_check(&skill.id, &site.agent().id, trigger, &doubt);
                site.context.ledger.lock().doubts.push(flag);
            }
            Judgement {
                check,
                index,
                binding,
                verdict,
            }
        });
    }
    let judgements = join_all(running).await;
    site.assignment.objections.close(trigger);

    let judged: Arc<str> = input.content.into();
    for judgement in &judgements {
        take_note(site, judgement, &judged);
    }
    Objections::among(judgements, judged)
}

fn take_note(site: Site<'_>, judgement: &Judgement<'_>, judged: &Arc<str>) {
    let Judgement {
        index,
        binding,
        verdict,
        ..
    } = judgement;
    let (skill, agent) = (&binding.skill.id, &site.agent().id);
    let mut ledger = site.context.ledger.lock();
    ledger.note_fired(*index, site.agent());
    if binding.mode == BindingMode::Required {
        ledger.checked = true;
        if verdict.outcome == Outcome::Pass {
            let averted = Flag::of_check(skill, agent, binding.trigger, verdict);
            ledger.note_clearance(&site.assignment.path, averted.key(), judged.clone());
        }
    }
    if verdict.outcome == Outcome::Unrecognised {
        let reasoning = &verdict.reasoning;
        site.recorder().warn(format!(
            "`{skill}` on `{agent}`: {reasoning}, so the check is not running"
        ));
    }
}

/// One of the skill's parts is a program that may read files or other state.
fn looks_at_the_world(skill: &Skill) -> bool {
    skill.walk().iter().any(|part| match &part.implementation {
        Implementation::Command { .. } => true,
        Implementation::Mcp { server, tool, .. } => {
            let is_built_in = match &server.transport {
                Transport::Stdio(program) => program
                    .argv
                    .starts_with(&["gatewatch".into(), "checks".into()]),
                Transport::Http { .. } => false,
            };
            !(is_built_in && SELF_CONTAINED_CHECKS.contains(&tool.as_str()))
        }
        _ => false,
    })
}
