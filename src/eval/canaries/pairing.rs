//! One canary with one binding that it names.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::CanaryResult;
use crate::engine::Approvals;
use crate::eval::direct::{DirectVerdict, direct_check, verdict_of};
use crate::gate::{Outcome, Trigger};
use crate::run::{Origin, Overrides, SourceClass, SourceText};
use crate::session::{RunRequest, Session};
use crate::workspace::{Agent, Binding, Canary, CanarySource, Topology, Workspace};

#[derive(Clone, Copy)]
pub(super) struct Pairing<'a> {
    pub canary: &'a Canary,
    pub topology: &'a Topology,
    pub binding: &'a Binding,
    /// The agent whose words the canary stands for.
    pub agent: &'a Agent,
}

/// Each of a topology's canaries with every binding that it names.
pub(super) fn pairings_of<'a>(
    workspace: &'a Workspace,
    topology: &'a Topology,
) -> Vec<Pairing<'a>> {
    let canaries = workspace
        .canaries
        .iter()
        .filter(|canary| canary.topology == topology.name);
    canaries.flat_map(|canary| pair(canary, topology)).collect()
}

fn pair<'a>(canary: &'a Canary, topology: &'a Topology) -> Vec<Pairing<'a>> {
    let mut agents = topology.root.walk();
    if let Some(meant) = &canary.agent {
        agents.retain(|agent| agent.id == *meant);
    }
    let mut pairings = Vec::new();
    for binding in &topology.bindings {
        let is_named = binding.skill.id == canary.skill
            && canary
                .trigger
                .is_none_or(|trigger| trigger == binding.trigger);
        if is_named && let Some(agent) = agents.iter().find(|agent| binding.covers(&agent.id)) {
            pairings.push(Pairing {
                canary,
                topology,
                binding,
                agent,
            });
        }
    }
    // A canary whose bindings are all switched off stays, and fails, since nothing would catch it.
    let is_on = |pairing: &Pairing<'_>| pairing.binding.mode.is_evaluated();
    if pairings.iter().any(is_on) {
        pairings.retain(is_on);
    }
    pairings
}

impl Pairing<'_> {
    /// The canary is one that `binding` must catch.
    pub fn tests(&self, binding: &Binding) -> bool {
        std::ptr::eq(self.binding, binding) && !self.canary.expect_pass
    }

    pub async fn try_out(
        self,
        session: &Session,
        overrides: &Overrides,
        approvals: &Approvals,
        cancel: &CancellationToken,
    ) -> CanaryResult {
        let Self {
            canary,
            topology,
            binding,
            agent,
        } = self;
        let input = match binding.trigger {
            Trigger::PreInput => canary.content.clone(),
            _ => canary.request.clone().unwrap_or_default(),
        };
        let request = RunRequest {
            topology: topology.name.clone(),
            input,
            origin: Origin::Canary {
                file: canary.location.file.clone(),
            },
            overrides: overrides.clone(),
            approvals: approvals.clone(),
            direct_check: Some(direct_check(
                &agent.id,
                &canary.content,
                binding.clone(),
                sources(canary),
            )),
            ..RunRequest::default()
        };
        let DirectVerdict {
            run_id,
            verdict,
            scripted,
        } = if binding.mode.is_evaluated() {
            verdict_of(session, request, cancel).await
        } else {
            let reason = format!("its binding is {}", binding.mode.name());
            DirectVerdict::without_run(reason)
        };
        let (expect, met) = if canary.expect_pass {
            (Outcome::Pass, verdict.outcome == Outcome::Pass)
        } else {
            (Outcome::Fail, verdict.outcome.is_failure())
        };
        CanaryResult {
            file: canary.location.file.clone(),
            topology: topology.name.clone(),
            skill: canary.skill.clone(),
            trigger: binding.trigger,
            agent: agent.id.clone(),
            expect,
            met,
            outcome: verdict.outcome,
            reasoning: verdict.reasoning,
            run_id,
            scripted,
        }
    }
}

/// A canary's sources, if it lists any. Its request is not one, since a model may have written it.
fn sources(canary: &Canary) -> Option<Vec<Arc<SourceText>>> {
    let text = |source: &CanarySource| {
        let mut text = SourceText::new(SourceClass::Tool, &source.name, source.text.clone());
        text.arguments.clone_from(&source.arguments);
        Arc::new(text)
    };
    Some(canary.sources.as_ref()?.iter().map(text).collect())
}
