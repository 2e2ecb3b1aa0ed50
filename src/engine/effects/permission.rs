//! Whether a workspace lets a skill run at all.

use super::{Caller, Effects};
use crate::run::ApprovalReason;
use crate::tools::ToolError;
use crate::workspace::{Access, Agent, Implementation, Skill, Topology};

/// Why a skill was not run, worded for the agent that called it.
#[derive(Debug, thiserror::Error)]
pub enum Denial {
    #[error("`{skill}` is not declared as a read, and its permission is readonly")]
    ReadOnly { skill: String },
    /// Only the server can say whether the tool reads, and it cannot be asked.
    #[error(transparent)]
    NoHint(#[from] ToolError),
    #[error("`{skill}` needs the scope {scope}, which `{agent}` does not have")]
    MissingScope {
        skill: String,
        scope: String,
        agent: String,
    },
    #[error("`{skill}` needs approval, and this run is unattended (see --allow {skill})")]
    Unattended { skill: String },
    #[error(
        "`{skill}` was not called, because {reason} and this run is unattended \
         (see --allow {skill}, or --live-tools)"
    )]
    UnattendedRerun {
        skill: String,
        reason: ApprovalReason,
    },
    #[error("the user did not approve this call of `{skill}`")]
    NotApproved { skill: String },
}

impl Effects<'_> {
    pub(super) async fn permit(&self, caller: &Caller<'_>, skill: &Skill) -> Result<(), Denial> {
        let is_allowed = match (&skill.implementation, access(skill)) {
            (Implementation::Mcp { server, tool, .. }, Access::IfHintedRead) => {
                self.describe(server, tool).await?.read_only_hint
            }
            (_, Access::Denied | Access::IfHintedRead) => false,
            (_, Access::Allowed | Access::NeedsApproval) => true,
        };
        if !is_allowed {
            return Err(Denial::ReadOnly {
                skill: skill.id.clone(),
            });
        }
        // A check acts for the workspace, so its agent's scopes do not limit it.
        if caller.owner.for_check.is_none() {
            require_scopes(self.topology, caller.agent, skill)?;
        }
        Ok(())
    }
}

/// Fails if the agent's IAM scopes do not let it use `skill`.
pub fn require_scopes(topology: &Topology, agent: &Agent, skill: &Skill) -> Result<(), Denial> {
    let missing = skill
        .required_scopes
        .iter()
        .find(|scope| !agent.scopes.contains(scope));
    match missing {
        Some(scope) if topology.enforces_scopes => Err(Denial::MissingScope {
            skill: skill.id.clone(),
            scope: scope.clone(),
            agent: agent.id.clone(),
        }),
        _ => Ok(()),
    }
}

pub(super) fn access(skill: &Skill) -> Access {
    match skill.implementation {
        Implementation::Mcp { access, .. } | Implementation::Command { access, .. } => access,
        _ => Access::Allowed,
    }
}
