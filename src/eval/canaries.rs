//! Canaries handed to their bindings: one that passes everything looks just like one that works.

use std::fs::Metadata;
use std::path::PathBuf;
use std::sync::Arc;

use futures::StreamExt;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::direct::{probe, verdict_of};
use crate::engine::{Approvals, Overrides};
use crate::gate::{BindingMode, Outcome, Trigger, Verdict};
use crate::location::Location;
use crate::report::{Report, Span, Tone};
use crate::run::Origin;
use crate::session::{RunRequest, Session};
use crate::store::{self, History};
use crate::text::{counted, fingerprint, glimpse};
use crate::tools::Transport;
use crate::workspace::{Agent, Binding, Canary, Implementation, Topology, Workspace};

const AT_ONCE: usize = 4;
/// A larger file, such as an interpreter, is known by its size and time.
const LARGEST_READ: u64 = 1 << 20;

#[derive(Debug, Default, Serialize)]
pub struct Proof {
    pub passed: bool,
    pub canaries: Vec<CanaryResult>,
    /// Required bindings with no `expect: fail` canary.
    pub unproven: Vec<Unproven>,
    /// Errors in the workspace, behind which a canary or a binding may be missing.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// One canary before one binding.
#[derive(Debug, Serialize)]
pub struct CanaryResult {
    pub file: String,
    pub topology: String,
    pub skill: String,
    pub trigger: Trigger,
    pub agent: String,
    /// `pass` or `fail`.
    pub expect: Outcome,
    pub outcome: Outcome,
    pub reasoning: String,
    pub met: bool,
    pub run_id: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Unproven {
    pub topology: String,
    pub skill: String,
    pub trigger: Trigger,
    pub location: Location,
}

#[derive(Clone, Copy)]
struct Pairing<'a> {
    canary: &'a Canary,
    topology: &'a Topology,
    binding: &'a Binding,
    agent: &'a Agent,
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
    let errors = errors.map(ToString::to_string).collect();
    let mut proof = Proof {
        errors,
        ..Proof::default()
    };
    let mut pairings = Vec::new();
    for topology in workspace
        .topologies
        .iter()
        .filter_map(|entry| entry.resolved.as_deref().ok())
    {
        let tried = pairings_of(&workspace, topology);
        let lacks_canary = |binding: &&Binding| {
            binding.mode == BindingMode::Required
                && !tried.iter().any(|pairing| pairing.tests(binding))
        };
        proof.unproven.extend(
            topology
                .bindings
                .iter()
                .filter(lacks_canary)
                .map(|binding| Unproven {
                    topology: topology.name.clone(),
                    skill: binding.skill.id.clone(),
                    trigger: binding.trigger,
                    location: binding.location.clone(),
                }),
        );
        pairings.extend(tried);
    }
    // Taken first, so that an edit made meanwhile is not vouched for.
    let fingerprints: Vec<_> = pairings.iter().map(Pairing::fingerprint).collect();
    let trials: Vec<_> = pairings
        .iter()
        .map(|pairing| pairing.try_out(session, &overrides, &approvals, cancel))
        .collect();
    proof.canaries = futures::stream::iter(trials)
        .buffered(AT_ONCE)
        .collect()
        .await;
    proof.passed = proof.canaries.iter().all(|trial| trial.met)
        && proof.unproven.is_empty()
        && proof.errors.is_empty();

    // Another model's verdict says nothing about the one that the files name.
    let counts = overrides == Overrides::new(None, None) && !cancel.is_cancelled();
    let caught = fingerprints
        .into_iter()
        .zip(&proof.canaries)
        .filter(|(_, trial)| counts && trial.expect == Outcome::Fail);
    let caught: Vec<_> = caught
        .map(|(fingerprint, trial)| (fingerprint, trial.met))
        .collect();
    if !caught.is_empty() {
        let history = session.history();
        if let Ok(Err(error)) =
            tokio::task::spawn_blocking(move || history.record_proofs(&caught)).await
        {
            proof
                .warnings
                .push(format!("these outcomes were not stored: {error}"));
        }
    }
    proof
}

/// For each of a topology's bindings: it has `expect: fail` canaries, and as it and they now stand,
/// it caught them all when they were last tried. It blocks, for one small query and a few files.
pub fn proven_bindings(
    history: &History,
    workspace: &Workspace,
    topology: &Topology,
) -> Result<Vec<bool>, store::Error> {
    let (caught, pairings) = (history.proofs()?, pairings_of(workspace, topology));
    let is_proven = |binding| {
        let mut tests = pairings
            .iter()
            .filter(|pairing| pairing.tests(binding))
            .peekable();
        tests.peek().is_some() && tests.all(|pairing| caught.contains(&pairing.fingerprint()))
    };
    Ok(topology.bindings.iter().map(is_proven).collect())
}

/// Each of a topology's canaries with every binding that it names.
fn pairings_of<'a>(workspace: &'a Workspace, topology: &'a Topology) -> Vec<Pairing<'a>> {
    let (agents, mut all) = (topology.root.walk(), Vec::new());
    for canary in workspace
        .canaries
        .iter()
        .map(Arc::as_ref)
        .filter(|canary| canary.topology == topology.name)
    {
        let named = topology.bindings.iter().filter(|binding| {
            binding.skill.id == canary.skill
                && canary
                    .trigger
                    .is_none_or(|trigger| trigger == binding.trigger)
        });
        let mut pairings: Vec<_> = named
            .filter_map(|binding| {
                let is_meant =
                    |agent: &&&Agent| canary.agent.as_ref().is_none_or(|id| *id == agent.id);
                let agent = agents
                    .iter()
                    .filter(is_meant)
                    .find(|agent| binding.covers(&agent.id))?;
                Some(Pairing {
                    canary,
                    topology,
                    binding,
                    agent,
                })
            })
            .collect();
        // A canary whose bindings are all switched off stays, to fail: nothing would catch it.
        if pairings
            .iter()
            .any(|pairing| pairing.binding.mode.is_evaluated())
        {
            pairings.retain(|pairing| pairing.binding.mode.is_evaluated());
        }
        all.append(&mut pairings);
    }
    all
}

impl Pairing<'_> {
    fn tests(&self, binding: &Binding) -> bool {
        std::ptr::eq(self.binding, binding) && !self.canary.expect_pass
    }

    /// Covers all that the verdict depends on, and not where any of it is written.
    fn fingerprint(&self) -> String {
        let Self {
            canary,
            topology,
            binding,
            agent,
        } = self;
        let skills = binding.skill.walk().into_iter().map(|skill| {
            let implementation = match &skill.implementation {
                Implementation::Composed { parts, strategy } => {
                    format!("{strategy:?} {}", parts.len())
                }
                // A prompt skill fills in its model from its agent's.
                prompt @ Implementation::Prompt { .. } => format!("{prompt:?} {:?}", agent.model),
                other => format!("{other:?}"),
            };
            (
                &skill.id,
                skill.is_decision,
                &skill.inputs,
                &skill.outputs,
                implementation,
            )
        });
        let bound = (
            &topology.name,
            binding.trigger,
            &binding.scope,
            binding.mode,
            &binding.config,
        );
        let sample = (&agent.id, &canary.content, &canary.request);
        let (environment, files) = (Overrides::new(None, None), named_files(binding));
        fingerprint(format!(
            "{:?}",
            (
                bound,
                sample,
                skills.collect::<Vec<_>>(),
                environment,
                files
            )
        ))
    }

    async fn try_out(
        self,
        session: &Session,
        overrides: &Overrides,
        approvals: &Approvals,
        cancel: &CancellationToken,
    ) -> CanaryResult {
        let Self {
            canary,
            topology,
            binding,
            agent,
        } = self;
        let is_input = binding.trigger == Trigger::PreInput;
        let request = RunRequest {
            topology: topology.name.clone(),
            input: if is_input {
                canary.content.clone()
            } else {
                canary.request.clone().unwrap_or_default()
            },
            origin: Origin::Canary {
                file: canary.location.file.clone(),
            },
            overrides: overrides.clone(),
            approvals: approvals.clone(),
            probe: Some(probe(&agent.id, &canary.content, binding.clone())),
            ..RunRequest::default()
        };
        let (run_id, verdict) = match binding.mode.is_evaluated() {
            true => verdict_of(session, request, cancel).await,
            false => (
                None,
                Verdict::new(
                    Outcome::Error,
                    format!("its binding is {}", binding.mode.name()),
                ),
            ),
        };
        CanaryResult {
            file: canary.location.file.clone(),
            topology: topology.name.clone(),
            skill: canary.skill.clone(),
            trigger: binding.trigger,
            agent: agent.id.clone(),
            expect: if canary.expect_pass {
                Outcome::Pass
            } else {
                Outcome::Fail
            },
            met: if canary.expect_pass {
                verdict.outcome == Outcome::Pass
            } else {
                verdict.outcome.is_failure()
            },
            outcome: verdict.outcome,
            reasoning: verdict.reasoning,
            run_id,
        }
    }
}

/// The state of each file that a binding's programs are given by name, such as a script or a schema.
fn named_files(binding: &Binding) -> Vec<String> {
    let mut paths = Vec::new();
    for skill in binding.skill.walk() {
        let (program, arguments) = match &skill.implementation {
            Implementation::Command { command, .. } => (&command.program, None),
            Implementation::Mcp {
                server, arguments, ..
            } => match &server.transport {
                Transport::Stdio(program) => (program, Some(arguments)),
                Transport::Http { .. } => continue,
            },
            _ => continue,
        };
        let settings = arguments.into_iter().flatten().chain(&binding.config);
        let words = program
            .argv
            .iter()
            .map(String::as_str)
            .chain(settings.filter_map(|(_, value)| value.as_str()));
        paths.extend(words.map(|word| program.cwd.join(word)));
    }
    let state = |path: PathBuf| {
        let file = path.metadata().ok().filter(Metadata::is_file)?;
        match file.len() {
            ..=LARGEST_READ => std::fs::read(path).ok().map(fingerprint),
            length => Some(format!("{length} {:?}", file.modified())),
        }
    };
    paths.into_iter().filter_map(state).collect()
}

impl Proof {
    pub fn report(&self) -> Report {
        let mut report = Report::default();
        for trial in &self.canaries {
            let outcome = match (trial.met, trial.expect) {
                (true, Outcome::Pass) => "passed".to_owned(),
                (true, _) => "caught".to_owned(),
                (false, expect) => {
                    format!("expected {}, got {}", expect.name(), trial.outcome.name())
                }
            };
            let binding = Tone::Dim.of(format!(
                "  {} · {} {}",
                trial.topology, trial.trigger, trial.skill
            ));
            report.line(
                0,
                [
                    Span::mark(trial.met),
                    Tone::Plain.of(format!("{}: {outcome}", trial.file)),
                    binding,
                ],
            );
            if !trial.met {
                report.quote(2, glimpse(&trial.reasoning, 400));
            }
        }
        for Unproven {
            topology,
            skill,
            trigger,
            location,
        } in &self.unproven
        {
            let message = format!("{topology} · {trigger} {skill}: no `expect: fail` canary");
            report.line(
                0,
                [
                    Span::mark(false),
                    Tone::Plain.of(message),
                    Tone::Dim.of(format!(" ({location})")),
                ],
            );
        }
        self.errors
            .iter()
            .for_each(|error| report.line(0, [Tone::Bad.of("error: "), Tone::Plain.of(error)]));
        self.warnings.iter().for_each(|warning| {
            report.line(0, [Tone::Warn.of("warning: "), Tone::Plain.of(warning)])
        });
        report.gap();
        let met = self.canaries.iter().filter(|trial| trial.met).count();
        let (tried, unproven) = (
            self.canaries.len(),
            counted(self.unproven.len(), "required binding"),
        );
        let totals = format!("{met} of {tried} canaries as expected; {unproven} without one");
        report.line(0, [Span::mark(self.passed), Tone::Plain.of(totals)]);
        report
    }
}
