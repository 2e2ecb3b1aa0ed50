//! The one seam between the engine and the world.
//!
//! Every model call, tool call, check program and approval is a method of [`Effects`], and nothing
//! else in the engine can reach a backend, a server or a person. Each effect takes the same road:
//!
//! 1. `replay` looks for an earlier run's answer to it.
//! 2. `admit` lets it start, or halts the run: for its `budget`, or because the run is offline.
//! 3. Its start goes into the journal. A `program` also needs `permission`, and perhaps `approval`.
//! 4. It is carried out, unless it was answered in step 1.
//! 5. Its outcome is redacted and goes into the journal, and only then does the engine get it.
//!
//! For a program that may write, the journal is made durable after steps 3 and 5.

mod approval;
mod budget;
mod model;
mod permission;
mod program;
mod replay;
mod stream;
mod tool_call;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SetOnce};

pub use self::approval::{ApprovalRequest, Approvals};
use self::budget::{Budget, OverBudget, Spending};
pub(super) use self::model::{ModelCall, ModelCallError, Replied};
pub(super) use self::permission::{Denial, require_scopes};
pub(super) use self::program::ProgramCall;
use self::replay::Replay;
pub use self::replay::ReplayCache;
pub(super) use self::tool_call::{ToolCallStart, ToolOutcome};
use super::recorder::Recorder;
use crate::model::{Backend, Request};
use crate::run::{CheckId, Owner};
use crate::tools::Servers;
use crate::workspace::{Agent, Skill, Topology};

/// Each program takes a few file handles, of which a process may have as few as 256.
const PROGRAMS_AT_ONCE: usize = 32;

/// What lies on the far side of the seam.
pub(super) struct World<'a> {
    /// The workspace's root folder.
    pub folder: &'a Path,
    pub backend: Arc<dyn Backend>,
    pub servers: Arc<Servers>,
    pub approvals: Approvals,
}

pub(super) struct Effects<'a> {
    world: World<'a>,
    topology: &'a Topology,
    recorder: &'a Recorder<'a>,
    replay: Replay,
    budget: Budget<'a>,
    /// Each MCP server's id with each of its tools that it has said only reads.
    hinted_reads: Mutex<HashSet<(String, String)>>,
    program_slots: Semaphore,
    halt: SetOnce<Halt>,
}

/// On whose behalf an effect is made.
pub(super) struct Caller<'a> {
    pub agent: &'a Agent,
    /// The task's name under those of its coordinators, which is the same in every run.
    pub path: &'a str,
    pub owner: Owner,
    /// The checks whose objections the task is working off.
    pub retry_for: Vec<CheckId>,
}

/// An effect that is about to start.
enum Pending<'a> {
    ModelCall {
        request: &'a Request,
        is_live: bool,
    },
    /// An agent's use of an MCP tool or a command, which an earlier run could have answered.
    ToolCall {
        skill: &'a Skill,
        is_live: bool,
    },
    /// A program that gives or serves a verdict, which always runs.
    CheckProgram,
}

/// Why the whole run ends at an effect.
#[derive(Debug, thiserror::Error)]
pub(super) enum Halt {
    #[error(transparent)]
    OverBudget(#[from] OverBudget),
    #[error("offline, and no stored reply matches this request of `{speaker}`")]
    NoStoredReply { speaker: String },
    #[error("offline, and no stored result matches this call of `{skill}`")]
    NoStoredResult { skill: String },
}

impl<'a> Effects<'a> {
    pub fn new(
        world: World<'a>,
        cache: ReplayCache,
        topology: &'a Topology,
        recorder: &'a Recorder<'a>,
    ) -> Self {
        Self {
            world,
            topology,
            recorder,
            replay: Replay::new(cache),
            budget: Budget::new(&topology.limits),
            hinted_reads: Mutex::default(),
            program_slots: Semaphore::new(PROGRAMS_AT_ONCE),
            halt: SetOnce::new(),
        }
    }

    /// Resolves once an effect has halted the run. The run's work is then to be dropped.
    pub async fn halted(&self) -> &Halt {
        self.halt.wait().await
    }

    pub fn spending(&self) -> Spending {
        self.budget.spending()
    }

    /// A reply was typed for a call that the run has not made.
    pub fn has_unused_typed_reply(&self) -> bool {
        self.replay.has_unused_typed_reply()
    }

    /// A rerun has replayed or refused a write, and so has not made it.
    pub fn has_skipped_a_write(&self) -> bool {
        self.replay.has_skipped_a_write()
    }

    /// Returns only if the effect may start. Otherwise it halts the run, and waits to be dropped.
    async fn admit(&self, effect: Pending<'_>) {
        if let Err(halt) = self.afford(effect) {
            // If several tasks halt at once, the first one's reason stands.
            _ = self.halt.set(halt);
            std::future::pending().await
        }
    }

    fn afford(&self, effect: Pending<'_>) -> Result<(), Halt> {
        let is_offline = self.replay.is_offline();
        match effect {
            Pending::ModelCall { request, is_live } => {
                self.budget.check_calls()?;
                if is_live && is_offline {
                    let speaker = request.speaker.clone();
                    return Err(Halt::NoStoredReply { speaker });
                }
                if is_live {
                    self.budget.check_cost()?;
                }
                self.budget.count_call(&request.model, is_live);
                Ok(())
            }
            Pending::ToolCall { skill, is_live } if is_live && is_offline => {
                Err(Halt::NoStoredResult {
                    skill: skill.id.clone(),
                })
            }
            Pending::ToolCall { .. } | Pending::CheckProgram => Ok(()),
        }
    }
}
