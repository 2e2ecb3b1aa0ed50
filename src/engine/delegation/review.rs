//! The two triggers that judge a coordinator's task results: `checkpoint` and `pre_synthesis`.

use std::collections::HashSet;

use super::plan::Plan;
use crate::engine::context::Site;
use crate::engine::evidence::{Evidence, results_json};
use crate::engine::judging::{CheckInput, Retries, RetryRequest, bound, fire};
use crate::gate::{Flag, Trigger};
use crate::run::TaskId;

#[derive(Default)]
pub(super) struct Reviews {
    /// What the coordinator's own skills gave it.
    pub skill_results: Vec<Evidence>,
    retries: Retries,
    checkpoint: Review,
    pre_synthesis: Review,
    /// The tasks whose results were before a checkpoint that did not pass.
    doubted: HashSet<String>,
    edited_since_checkpoint: bool,
}

/// A trigger's latest verdicts, which stand until it fires again.
#[derive(Default)]
struct Review {
    plan_revision: usize,
    scope_version: Option<usize>,
    flags: Vec<Flag>,
}

impl Reviews {
    pub fn flags(&self) -> impl Iterator<Item = &Flag> {
        self.checkpoint
            .flags
            .iter()
            .chain(&self.pre_synthesis.flags)
    }

    pub fn note_edit(&mut self) {
        self.edited_since_checkpoint = true;
    }

    /// Fires `checkpoint` if it is due, and asks for a retry if it fails with one left.
    pub async fn after_batch(&mut self, site: Site<'_>, plan: &Plan<'_>) -> Option<RetryRequest> {
        // Work that answers an objection is judged even in the last batch. Otherwise a flag could
        // never clear, or could be cleared by a verdict on the other results alone.
        let is_redone = plan.results().any(|(name, _, reported)| {
            reported.revision > self.checkpoint.plan_revision && self.doubted.contains(name)
        });
        let is_amended = self.edited_since_checkpoint && !self.checkpoint.flags.is_empty();
        if !(plan.has_pending() || is_redone || is_amended) {
            return None;
        }
        self.edited_since_checkpoint = false;
        let retry = self.review(site, Trigger::Checkpoint, plan).await;
        if !self.checkpoint.flags.is_empty() {
            self.doubted
                .extend(plan.results().map(|(name, ..)| name.to_owned()));
        }
        retry
    }

    /// Fires `pre_synthesis` if it is due, and asks for a retry if it fails with one left.
    pub async fn before_synthesis(
        &mut self,
        site: Site<'_>,
        plan: &Plan<'_>,
    ) -> Option<RetryRequest> {
        let last = &self.pre_synthesis;
        let has_changed = last.plan_revision != plan.revision
            || last.scope_version != site.context.scope.lock().version();
        if plan.revision == 0 || plan.has_pending() || !has_changed {
            return None;
        }
        self.review(site, Trigger::PreSynthesis, plan).await
    }

    async fn review(
        &mut self,
        site: Site<'_>,
        trigger: Trigger,
        plan: &Plan<'_>,
    ) -> Option<RetryRequest> {
        if bound(site.context, trigger, site.agent()).is_empty() {
            return None;
        }
        let scope_version = site.context.scope.lock().version();
        let (content, judged_tasks) = current_results(plan);
        let input = CheckInput {
            judged_tasks: &judged_tasks,
            evidence: &self.skill_results,
            ..CheckInput::new(site, Some(trigger), &content)
        };
        let objections = fire(site, trigger, input).await;
        let review = Review {
            plan_revision: plan.revision,
            scope_version,
            flags: objections.flags(site.agent()),
        };
        match trigger {
            Trigger::Checkpoint => self.checkpoint = review,
            _ => self.pre_synthesis = review,
        }
        self.retries.spend(trigger, &objections)
    }
}

/// Every result that is not about to be replaced, whole and as JSON, and the tasks that gave them.
fn current_results(plan: &Plan<'_>) -> (String, Vec<TaskId>) {
    let current = || plan.results().filter(|(_, planned, _)| !planned.is_pending);
    let rows = current()
        .map(|(name, planned, reported)| (name, planned.agent.id.as_str(), reported.result.raw()));
    let tasks = current().map(|(_, _, reported)| reported.task);
    (results_json(rows), tasks.collect())
}
