//! Firing the checks that are bound to a trigger.
//!
//! [`fire`] hands one `input` to every binding in scope, all at once. `verdicts` gets each one's
//! verdict, from a model, a program or the parts of a composed skill. The required bindings that did
//! not pass come back as `objections`, which turn into feedback while a retry is left, and into
//! flags otherwise. The `ledger` remembers, for the whole run, what has been judged.

mod input;
mod ledger;
mod objections;
mod verdicts;

use futures::future::join_all;

pub(super) use self::input::CheckInput;
pub(super) use self::ledger::{Ledger, LedgerMark};
use self::objections::Judgement;
pub(super) use self::objections::{Objections, OpenObjections, Retries, RetryRequest};
use super::context::{Context, Site};
use crate::gate::{BindingMode, Flag, Outcome, Trigger};
use crate::workspace::{Agent, Binding};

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
    let scope = site.context.scope.lock().clone();
    let input = CheckInput {
        scope: input.scope.or(scope.value()),
        scope_version: scope.version(),
        ..input
    };
    let mut running = Vec::new();
    for (index, binding) in bound(site.context, trigger, site.agent()) {
        let input = CheckInput {
            config: Some(&binding.config),
            ..input
        };
        running.push(async move {
            let (check, verdict) = verdicts::judge(site, index, &binding.skill, input).await;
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
    for judgement in &judgements {
        take_note(site, judgement);
    }
    Objections::among(judgements)
}

fn take_note(site: Site<'_>, judgement: &Judgement<'_>) {
    let Judgement {
        index,
        binding,
        verdict,
        ..
    } = judgement;
    let (skill, agent) = (&binding.skill.id, &site.agent().id);
    let mut ledger = site.context.ledger.lock();
    ledger.note_fired(*index);
    if binding.mode == BindingMode::Required {
        ledger.checked = true;
        if verdict.outcome == Outcome::Pass {
            let averted = Flag::of_check(skill, agent, binding.trigger, verdict);
            ledger.note_clearance(&site.assignment.path, averted.key());
        }
    }
    if verdict.outcome == Outcome::Unrecognised {
        let reasoning = &verdict.reasoning;
        site.recorder().warn(format!(
            "`{skill}` on `{agent}`: {reasoning}, so the check is not running"
        ));
    }
}
