//! The two triggers that judge a coordinator's task results: `checkpoint` and `pre_synthesis`.

use std::collections::HashSet;

use super::plan::Plan;
use crate::engine::context::Site;
use crate::engine::evidence::{Evidence, results_json};
use crate::engine::judging::{
    CheckInput, LiftedFlag, RaisedFlag, Retries, RetryRequest, bound, fire,
};
use crate::gate::Trigger;
use crate::run::TaskId;

#[derive(Default)]
pub(super) struct Reviews {
    /// What the coordinator's own skills gave it.
    pub skill_results: Vec<Evidence>,
    /// The flags of earlier verdicts, which later ones have taken the place of.
    pub lifted: Vec<LiftedFlag>,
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
    /// There is no revision until the trigger has fired.
    plan_revision: Option<usize>,
    scope_version: Option<usize>,
    flags: Vec<RaisedFlag>,
}

impl Reviews {
    pub fn flags(&self) -> impl Iterator<Item = &RaisedFlag> {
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
            Some(reported.revision) > self.checkpoint.plan_revision && self.doubted.contains(name)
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
        let has_changed = last.plan_revision != Some(plan.revision)
            || last.scope_version != site.context.scope.lock().version();
        if plan.has_pending() || !has_changed {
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
            plan_revision: Some(plan.revision),
            scope_version,
            flags: objections.flags(site),
        };
        let latest = match trigger {
            Trigger::Checkpoint => &mut self.checkpoint,
            _ => &mut self.pre_synthesis,
        };
        let earlier = std::mem::replace(latest, review).flags;
        self.lifted
            .extend(earlier.into_iter().map(|raised| raised.lift(&content)));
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
