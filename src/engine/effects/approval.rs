//! Asking a person before a guarded tool runs.

use std::sync::Arc;

use tokio::sync::oneshot;

use super::{Caller, Denial, Effects};
use crate::run::{
    ApprovalAnswer, ApprovalStart, ApprovalSubject, Approver, Decision, EventKind, ToolId,
};
use crate::workspace::Skill;

/// A tool call that waits for a yes or a no. Dropping it says no.
#[derive(Debug)]
pub struct ApprovalRequest {
    pub agent: String,
    pub skill: String,
    /// The arguments as JSON text, redacted.
    pub arguments: String,
    pub answer: oneshot::Sender<bool>,
}

#[derive(Clone, Default)]
pub struct Approvals {
    /// Skills that are approved in advance.
    pub allowed: Vec<String>,
    /// How to reach a person. Without one, every other call is refused.
    pub ask: Option<Arc<dyn Fn(ApprovalRequest) + Send + Sync>>,
}

impl Effects<'_> {
    pub(super) async fn obtain_approval(
        &self,
        caller: &Caller<'_>,
        tool: ToolId,
        skill: &Skill,
        arguments: &str,
    ) -> Result<(), Denial> {
        let subject = ApprovalSubject::Tool { tool };
        let approval = self
            .recorder
            .introduce(|approval| EventKind::ApprovalAsked(ApprovalStart { approval, subject }));
        let answer = self.ask_approver(caller, skill, arguments).await;
        self.recorder
            .emit(EventKind::ApprovalAnswered { approval, answer });

        let skill = skill.id.clone();
        let denial = match (answer.decision, answer.by) {
            (Decision::Approved, _) => return Ok(()),
            (Decision::Refused, Approver::Nobody) => Denial::Unattended { skill },
            (Decision::Refused, _) => Denial::NotApproved { skill },
        };
        self.recorder.warn(denial.to_string());
        Err(denial)
    }

    async fn ask_approver(
        &self,
        caller: &Caller<'_>,
        skill: &Skill,
        arguments: &str,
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
