//! The two triggers that judge a coordinator's task results: `checkpoint` and `pre_synthesis`.

use std::collections::HashSet;

use super::check::Retries;
use super::context::{Context, Site};
use super::plan::Plan;
use super::subject::{Evidence, Subject, results_json};
use super::task::Assignment;
use crate::gate::{Flag, Trigger};

pub(super) struct Reviews<'a> {
    context: &'a Context<'a>,
    agent: &'a str,
    request: String,
    /// What the coordinator's own skills gave it.
    pub tool_results: Vec<Evidence>,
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
    scope_revision: usize,
    flags: Vec<Flag>,
}

impl<'a> Reviews<'a> {
    pub fn new(context: &'a Context<'a>, assignment: &Assignment<'a>) -> Self {
        Self {
            context,
            agent: &assignment.agent.id,
            request: assignment.input.clone(),
            tool_results: Vec::new(),
            retries: Retries::default(),
            checkpoint: Review::default(),
            pre_synthesis: Review::default(),
            doubted: HashSet::new(),
            edited_since_checkpoint: false,
        }
    }

    pub fn flags(&self) -> impl Iterator<Item = &Flag> {
        self.checkpoint
            .flags
            .iter()
            .chain(&self.pre_synthesis.flags)
    }

    pub fn has_checkpoint(&self) -> bool {
        self.context
            .bound(Trigger::Checkpoint, self.agent)
            .next()
            .is_some()
    }

    pub fn note_edit(&mut self) {
        self.edited_since_checkpoint = true;
    }

    /// Fires `checkpoint` if it is due, and gives the feedback if it fails with a retry left.
    pub async fn after_batch(&mut self, site: Site<'_>, plan: &Plan<'_>) -> Option<String> {
        // Work that answers an objection is judged even in the last batch. Otherwise a flag could
        // never clear, or could be cleared by a verdict on the other results alone.
        let is_redone = plan.results().any(|(name, entry, _)| {
            entry.result_revision > self.checkpoint.plan_revision && self.doubted.contains(name)
        });
        let is_amended = self.edited_since_checkpoint && !self.checkpoint.flags.is_empty();
        if !(plan.has_pending() || is_redone || is_amended) {
            return None;
        }
        self.edited_since_checkpoint = false;
        let feedback = self.fire(Trigger::Checkpoint, site, plan).await;
        if !self.checkpoint.flags.is_empty() {
            self.doubted
                .extend(plan.results().map(|(name, ..)| name.to_owned()));
        }
        feedback
    }

    /// As [`Self::after_batch`], for `pre_synthesis`.
    pub async fn before_synthesis(&mut self, site: Site<'_>, plan: &Plan<'_>) -> Option<String> {
        let judged = (
            self.pre_synthesis.plan_revision,
            self.pre_synthesis.scope_revision,
        );
        let has_changed = judged != (plan.revision, self.context.ledger().scope.revision);
        let is_due = plan.revision > 0 && !plan.has_pending() && has_changed;
        if is_due {
            self.fire(Trigger::PreSynthesis, site, plan).await
        } else {
            None
        }
    }

    async fn fire(&mut self, trigger: Trigger, site: Site<'_>, plan: &Plan<'_>) -> Option<String> {
        self.context.bound(trigger, self.agent).next()?;
        let scope_revision = self.context.ledger().scope.revision;
        let content = results_as_json(plan);
        let subject = Subject::new(Some(trigger), self.agent, &self.request, &content);
        let objections = self
            .context
            .fire(
                trigger,
                site,
                Subject {
                    evidence: &self.tool_results,
                    ..subject
                },
            )
            .await;
        let review = if trigger == Trigger::Checkpoint {
            &mut self.checkpoint
        } else {
            &mut self.pre_synthesis
        };
        *review = Review {
            plan_revision: plan.revision,
            scope_revision,
            flags: objections.flags(self.agent),
        };
        self.retries.spend(&objections).map(|retry| retry.feedback)
    }
}

/// Every current result, whole.
fn results_as_json(plan: &Plan<'_>) -> String {
    let current = plan.results().filter(|(_, entry, _)| !entry.is_pending);
    results_json(current.map(|(name, entry, result)| (name, entry.agent.id.as_str(), result.raw())))
}
