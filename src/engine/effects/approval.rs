//! Asking a person before a guarded tool runs.

use std::sync::Arc;

use tokio::sync::oneshot;

use super::permission::access;
use super::{Caller, Denial, Effects};
use crate::run::{
    ApprovalAnswer, ApprovalReason, ApprovalStart, ApprovalSubject, Approver, Decision,
    EarlierWrite, EventKind, ToolId,
};
use crate::tools::SideEffects;
use crate::workspace::{Access, Skill};

/// A tool call that waits for a yes or a no. Dropping it says no.
#[derive(Debug)]
pub struct ApprovalRequest {
    pub agent: String,
    pub skill: String,
    /// The arguments as JSON text, redacted.
    pub arguments: String,
    pub reason: ApprovalReason,
    pub answer: oneshot::Sender<bool>,
}

#[derive(Clone, Default)]
pub struct Approvals {
    /// Skills that are approved in advance.
    pub allowed: Vec<String>,
    /// How to reach a person. Without one, every other call is refused.
    pub ask: Option<Arc<dyn Fn(ApprovalRequest) + Send + Sync>>,
    /// Nobody asked for this run, so every tool that may write needs approval.
    pub before_any_write: bool,
}

impl Effects<'_> {
    /// Returns at once for a call that needs no approval.
    pub(super) async fn obtain_approval(
        &self,
        caller: &Caller<'_>,
        tool: ToolId,
        skill: &Skill,
        arguments: &str,
    ) -> Result<(), Denial> {
        let Some(reason) = self.reason_to_ask(caller, skill, arguments) else {
            return Ok(());
        };
        let subject = ApprovalSubject::Tool { tool, reason };
        let approval = self
            .recorder
            .introduce(|approval| EventKind::ApprovalAsked(ApprovalStart { approval, subject }));
        let answer = self.ask_approver(caller, skill, arguments, reason).await;
        self.recorder
            .emit(EventKind::ApprovalAnswered { approval, answer });

        let skill = skill.id.clone();
        let denial = match (answer.decision, answer.by) {
            (Decision::Approved, _) => return Ok(()),
            (Decision::Refused, Approver::Nobody) => match reason {
                ApprovalReason::Permission => Denial::Unattended { skill },
                _ => Denial::UnattendedRerun { skill, reason },
            },
            (Decision::Refused, _) => Denial::NotApproved { skill },
        };
        self.recorder.warn(denial.to_string());
        Err(denial)
    }

    fn reason_to_ask(
        &self,
        caller: &Caller<'_>,
        skill: &Skill,
        arguments: &str,
    ) -> Option<ApprovalReason> {
        let effects = self.side_effects(skill);
        if effects.is_some_and(SideEffects::may_write) {
            if caller.owner.for_check.is_none() {
                // The record has the arguments only as they are once redacted.
                let arguments = self.recorder.redactor.text(arguments);
                let write = EarlierWrite::new(&skill.id, &arguments, effects);
                if let Some(reason) = self.replay.doubt_about(&write, self.topology) {
                    return Some(reason);
                }
            }
            if self.world.approvals.before_any_write {
                return Some(ApprovalReason::Automatic);
            }
        }
        (access(skill) == Access::NeedsApproval).then_some(ApprovalReason::Permission)
    }

    async fn ask_approver(
        &self,
        caller: &Caller<'_>,
        skill: &Skill,
        arguments: &str,
        reason: ApprovalReason,
    ) -> ApprovalAnswer {
        let approvals = &self.world.approvals;
        if approvals.allowed.contains(&skill.id) {
            return ApprovalAnswer {
                decision: Decision::Approved,
                by: Approver::Flag,
            };
        }
        let Some(ask) = &approvals.ask else {
            return ApprovalAnswer {
                decision: Decision::Refused,
                by: Approver::Nobody,
            };
        };
        let (answer, answered) = oneshot::channel();
        ask(ApprovalRequest {
            agent: caller.agent.id.clone(),
            skill: skill.id.clone(),
            arguments: self.recorder.redactor.text(arguments).into_owned(),
            reason,
            answer,
        });
        let decision = match answered.await {
            Ok(true) => Decision::Approved,
            Ok(false) | Err(_) => Decision::Refused,
        };
        ApprovalAnswer {
            decision,
            by: Approver::Person,
        }
    }
}
