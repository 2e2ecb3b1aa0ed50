//! Canaries handed to their bindings: a check that passes everything looks just like one that
//! works.
//!
//! `pairing` matches each canary with the bindings that it names. [`prove`] tries every pair, and
//! stores the `fingerprint` of each that was caught. A binding counts as proven only while those
//! fingerprints still describe it, and the `files` of its programs.

mod files;
mod fingerprint;
mod pairing;
mod report;

use futures::StreamExt;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use self::files::ProofFiles;
use self::pairing::{Pairing, pairings_of};
use crate::engine::Approvals;
use crate::gate::{BindingMode, Outcome, Trigger};
use crate::location::Location;
use crate::run::Overrides;
use crate::session::Session;
use crate::store::{self, History};
use crate::workspace::{Topology, Workspace};

const AT_ONCE: usize = 4;

#[derive(Debug, Default, Serialize)]
pub struct Proof {
    pub passed: bool,
    /// A scripted or mock model judged a canary.
    pub scripted: bool,
    pub canaries: Vec<CanaryResult>,
    /// Required bindings with no `expect: fail` canary.
    pub unproven: Vec<Unproven>,
    /// Errors in the workspace, behind which a canary or a binding may be missing.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// What one binding made of one canary.
#[derive(Debug, Serialize)]
pub struct CanaryResult {
    pub file: String,
    pub topology: String,
    pub skill: String,
    pub trigger: Trigger,
    pub agent: String,
    /// A canary expects `pass` or `fail`.
    pub expect: Outcome,
    pub outcome: Outcome,
    pub reasoning: String,
    pub met: bool,
    pub run_id: Option<String>,
    pub scripted: bool,
}

#[derive(Debug, Serialize)]
pub struct Unproven {
    pub topology: String,
    pub skill: String,
    pub trigger: Trigger,
    pub location: Location,
}

/// Tries every canary, and remembers which were caught.
pub async fn prove(
    session: &Session,
    overrides: Overrides,
    approvals: Approvals,
    cancel: &CancellationToken,
) -> Proof {
    let workspace = session.workspace();
    let errors = workspace
        .errors_under("")
        .filter(|error| !error.location.file.starts_with("evals/"));
    let mut proof = Proof {
        errors: errors.map(ToString::to_string).collect(),
        ..Proof::default()
    };
    let mut pairings = Vec::new();
    for entry in &workspace.topologies {
        if let Ok(topology) = &entry.resolved {
            let mut of_topology = pairings_of(&workspace, topology);
            proof.unproven.extend(unproven(topology, &of_topology));
            pairings.append(&mut of_topology);
        }
    }

    // The files are read first, so that an edit made meanwhile is not vouched for.
    let before: Vec<ProofFiles> = pairings.iter().map(ProofFiles::of).collect();
    let tries: Vec<_> = pairings
        .iter()
        .map(|pairing| pairing.try_out(session, &overrides, &approvals, cancel))
        .collect();
    proof.canaries = futures::stream::iter(tries)
        .buffered(AT_ONCE)
        .collect()
        .await;
    proof.scripted = proof.canaries.iter().any(|result| result.scripted);
    proof.passed = proof.canaries.iter().all(|result| result.met)
        && proof.unproven.is_empty()
        && proof.errors.is_empty();

    // Another model's verdict says nothing about the one that the files name.
    let is_as_declared = overrides == Overrides::new(None, None);
    if is_as_declared && !cancel.is_cancelled() {
        let samples: Vec<&str> = pairings
            .iter()
            .map(|pairing| &*pairing.canary.content)
            .collect();
        let mut outcomes = Vec::new();
        for ((pairing, before), result) in pairings.iter().zip(before).zip(&proof.canaries) {
            if result.expect == Outcome::Fail {
                outcomes.extend(before.outcomes(&ProofFiles::of(pairing), &samples, result.met));
            }
        }
        remember(session.history(), outcomes, &mut proof).await;
    }
    proof
}

/// Says of each of a topology's bindings whether it is proven: it has `expect: fail` canaries, and
/// as it and they now stand, it caught them all when they were last tried. It blocks, for one small
/// query and a few files.
pub fn proven_bindings(
    history: &History,
    workspace: &Workspace,
    topology: &Topology,
) -> Result<Vec<bool>, store::Error> {
    let caught = history.proofs()?;
    let pairings = pairings_of(workspace, topology);
    let is_proven = |binding| {
        let mut tests = pairings
            .iter()
            .filter(|pairing| pairing.tests(binding))
            .peekable();
        tests.peek().is_some() && tests.all(|pairing| ProofFiles::of(pairing).is_among(&caught))
    };
    Ok(topology.bindings.iter().map(is_proven).collect())
}

fn unproven(topology: &Topology, pairings: &[Pairing<'_>]) -> Vec<Unproven> {
    let mut all = Vec::new();
    for binding in &topology.bindings {
        let is_tested = pairings.iter().any(|pairing| pairing.tests(binding));
        if binding.mode == BindingMode::Required && !is_tested {
            all.push(Unproven {
                topology: topology.name.clone(),
                skill: binding.skill.id.clone(),
                trigger: binding.trigger,
                location: binding.location.clone(),
            });
        }
    }
    all
}

/// Stores whether each `expect: fail` canary was caught, under its fingerprint.
async fn remember(history: History, outcomes: Vec<(String, bool)>, proof: &mut Proof) {
    if outcomes.is_empty() {
        return;
    }
    let storing = tokio::task::spawn_blocking(move || history.record_proofs(&outcomes));
    if let Ok(Err(error)) = storing.await {
        proof
            .warnings
            .push(format!("these outcomes were not stored: {error}"));
    }
}
