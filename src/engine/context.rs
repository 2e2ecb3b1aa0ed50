//! What every task of one run shares, and where in the run a piece of work is done.

use std::collections::HashSet;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::agent::Assignment;
use super::delegation::Scope;
use super::effects::{Caller, Effects};
use super::judging::JudgingLedger;
use super::recorder::Recorder;
use crate::run::{CheckId, Overrides, Owner, ToolId};
use crate::workspace::{Agent, Binding, CheckFiles, Topology};

pub(super) struct Context<'a> {
    pub topology: &'a Topology,
    /// The topology's bindings, or those of a direct check. Events refer to them by index.
    pub bindings: &'a [Binding],
    pub check_files: CheckFiles,
    pub overrides: Overrides,
    pub recorder: &'a Recorder<'a>,
    pub effects: Effects<'a>,
    /// A task holds a seat while it works, which bounds how many work at once.
    pub seats: Semaphore,
    pub scope: Mutex<Scope>,
    pub ledger: Mutex<JudgingLedger>,
    /// Each agent's id with that of each skill that has succeeded for it, for `requires`.
    pub skills_used: Mutex<HashSet<(String, String)>>,
}

/// Where in the run something happens.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub context: &'a Context<'a>,
    pub assignment: &'a Assignment<'a>,
    pub owner: Owner,
}

impl<'a> Site<'a> {
    /// The start of a task, before its first attempt.
    pub fn new(context: &'a Context<'a>, assignment: &'a Assignment<'a>) -> Self {
        let owner = Owner {
            task: assignment.task,
            ..Owner::default()
        };
        Self {
            context,
            assignment,
            owner,
        }
    }

    pub fn agent(self) -> &'a Agent {
        self.assignment.agent
    }

    pub fn recorder(self) -> &'a Recorder<'a> {
        self.context.recorder
    }

    pub fn effects(self) -> &'a Effects<'a> {
        &self.context.effects
    }

    pub fn attempt(self) -> usize {
        self.owner.attempt.unwrap_or(0)
    }

    pub fn next_attempt(mut self) -> Self {
        self.owner.attempt = Some(self.owner.attempt.map_or(0, |last| last + 1));
        self
    }

    pub fn within_check(mut self, check: CheckId) -> Self {
        self.owner.for_check = Some(check);
        self
    }

    pub fn within_tool(mut self, tool: ToolId) -> Self {
        self.owner.for_tool = Some(tool);
        self
    }

    pub fn caller(self) -> Caller<'a> {
        Caller {
            agent: self.agent(),
            path: &self.assignment.path,
            owner: self.owner,
            retry_for: self.assignment.objections.all(),
        }
    }
}
