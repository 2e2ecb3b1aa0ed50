//! What every task of one run shares.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::recorder::Recorder;
use super::scope::Scope;
use super::{Approvals, Overrides, ReplayCache};
use crate::gate::{Flag, FlagKey};
use crate::model::Backend;
use crate::run::{EventKind, Owner, RunUsage};
use crate::text::fingerprint;
use crate::tools::Servers;
use crate::workspace::{Agent, Binding, Topology};

pub(super) struct Context<'a> {
    /// The workspace's.
    pub folder: &'a Path,
    pub topology: &'a Topology,
    /// The topology's, or those of a probe. Events refer to them by index.
    pub bindings: &'a [Binding],
    pub backend: Arc<dyn Backend>,
    pub servers: Arc<Servers>,
    pub overrides: Overrides,
    pub approvals: Approvals,
    pub replay: ReplayCache,
    pub recorder: Recorder,
    /// One for each delegated task that may work at a time.
    pub seats: Semaphore,
    pub ledger: Mutex<Ledger>,
    pub halt_reason: OnceLock<String>,
    pub halted: CancellationToken,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub usage: RunUsage,
    /// Replayed and typed calls included, so that a loop ends whoever answers it.
    pub calls: usize,
    pub warnings: Vec<String>,
    pub fired_bindings: HashSet<usize>,
    /// A schema or a required binding has judged something.
    pub checked: bool,
    pub used_typed_reply: bool,
    pub scope: Scope,
    /// Agents, each with a skill that has succeeded for it.
    pub succeeded: HashSet<(String, String)>,
    /// Each pass and each answer in the run so far, with its task's path.
    pub clearances: Vec<(String, FlagKey)>,
    /// A scripted model has spoken.
    pub scripted: bool,
    occurrences: HashMap<String, usize>,
}

impl Ledger {
    /// Notes that what `flag` would have objected to went well at `path`.
    pub fn clear(&mut self, path: &str, flag: &Flag) {
        self.clearances.push((path.to_owned(), flag.key()));
    }

    /// How often `name` has been counted before.
    pub fn count(&mut self, name: String) -> usize {
        let seen = self.occurrences.entry(name).or_default();
        std::mem::replace(seen, *seen + 1)
    }
}

/// Where in the run something happens.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub agent: &'a Agent,
    /// The task's name under those of its coordinators, which is the same in every run.
    pub path: &'a str,
    pub owner: Owner,
}

impl Context<'_> {
    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock()
    }

    /// Records a warning, once.
    pub fn warn(&self, message: String) {
        let mut ledger = self.ledger();
        if !ledger.warnings.contains(&message) {
            ledger.warnings.push(message.clone());
            self.recorder.emit(EventKind::Warning { message });
        }
    }

    /// Fails the whole run. The caller is dropped with it.
    pub async fn halt(&self, reason: String) -> Infallible {
        self.halt_reason.get_or_init(|| reason);
        self.halted.cancel();
        std::future::pending().await
    }

    /// Names the nth time that the task at `path` asks `request`.
    pub fn replay_key(&self, path: &str, request: &impl serde::Serialize) -> String {
        let hash = fingerprint(
            serde_json::to_vec(&(path, request)).expect("requests have only string keys"),
        );
        format!("{hash}#{}", self.ledger().count(hash.clone()))
    }
}
