//! A whole run: what it needs, what stops it before it starts, and how it is summed up.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::context::Context;
use super::recorder::Recorder;
use super::snapshot::{Reach, binding_snapshot, reach, snapshot};
use super::task::{Assignment, TaskResult};
use super::{Approvals, DirectCheck, Overrides, ReplayCache};
use crate::gate::{BindingMode, Flag, ShapeError, check_input};
use crate::model::Backend;
use crate::redact::Redactor;
use crate::run::{Event, EventKind, Header, Origin, Status, Summary};
use crate::tools::Servers;
use crate::workspace::{Topology, Workspace};

/// Takes each event as it happens. It must not block.
pub type Sink = Box<dyn Fn(Event) + Send + Sync>;

pub struct Job {
    pub run_id: String,
    pub origin: Origin,
    pub workspace: Arc<Workspace>,
    pub topology: Arc<Topology>,
    pub work: Work,
    pub backend: Arc<dyn Backend>,
    pub servers: Arc<Servers>,
    pub redactor: Arc<Redactor>,
    pub overrides: Overrides,
    pub approvals: Approvals,
    pub replay: ReplayCache,
    pub cancel: CancellationToken,
}

pub enum Work {
    Run(Admitted),
    DirectCheck { request: String, probe: DirectCheck },
}

/// Input that has met its topology's `input_schema`. Only [`admit`] makes one.
pub struct Admitted(String);

pub fn admit(topology: &Topology, input: &str) -> Result<Admitted, Vec<ShapeError>> {
    let errors = topology
        .input_schema
        .as_deref()
        .map(|schema| check_input(schema, input))
        .unwrap_or_default();
    if errors.is_empty() {
        Ok(Admitted(input.to_owned()))
    } else {
        Err(errors)
    }
}

pub async fn run(job: Job, sink: Sink) -> Summary {
    let (topology, work) = (&job.topology, &job.work);
    let (input, bindings) = match work {
        Work::Run(Admitted(input)) => (input, &topology.bindings),
        Work::DirectCheck { request, probe } => (request, &probe.bindings),
    };
    let context = Context {
        folder: &job.workspace.root,
        topology,
        bindings,
        backend: job.backend,
        servers: job.servers,
        overrides: job.overrides,
        approvals: job.approvals,
        replay: job.replay,
        recorder: Recorder::new(sink, job.redactor),
        seats: Semaphore::new(
            topology
                .limits
                .concurrent_tasks
                .clamp(1, Semaphore::MAX_PERMITS),
        ),
        ledger: Mutex::default(),
        halt_reason: OnceLock::new(),
        halted: CancellationToken::new(),
    };
    let mut snapshot = snapshot(topology, &context.overrides);
    snapshot.bindings = bindings.iter().map(binding_snapshot).collect();
    context
        .recorder
        .emit(EventKind::RunStarted(Box::new(Header {
            run_id: job.run_id,
            topology: topology.name.clone(),
            input: input.clone(),
            started_ms: jiff::Timestamp::now().as_millisecond(),
            origin: job.origin,
            snapshot,
        })));
    job.workspace
        .run_warnings()
        .into_iter()
        .for_each(|warning| context.warn(warning));
    let failed = |reason| Summary::unanswered(Status::Failed, reason);
    let mut summary = tokio::select! {
        biased;
        () = job.cancel.cancelled() => Summary::unanswered(Status::Cancelled, None),
        () = context.halted.cancelled() => failed(context.halt_reason.get().cloned()),
        outcome = context.perform(work) => outcome.unwrap_or_else(|reason| failed(Some(reason))),
    };
    context.close_books(&mut summary);
    context
        .recorder
        .emit(EventKind::RunEnded(Box::new(summary.clone())));
    summary
}

impl<'a> Context<'a> {
    async fn perform(&'a self, work: &Work) -> Result<Summary, String> {
        let root = &self.topology.root;
        let (result, shaped) = match work {
            Work::Run(Admitted(input)) => {
                if self.topology.input_schema.is_some() {
                    self.recorder.emit(EventKind::InputValidated);
                }
                self.preflight(&reach(self.topology, &self.overrides))?;
                let task = self.announce(None, root, &root.id, input, &[]);
                let assignment = Assignment {
                    task,
                    agent: root,
                    path: root.id.clone(),
                    input: input.clone(),
                    is_own: false,
                };
                (
                    self.run_task(assignment).await,
                    root.output_schema.is_some(),
                )
            }
            Work::DirectCheck { request, probe } => {
                let agent = self.topology.agent(&probe.agent);
                let agent = agent.ok_or_else(|| {
                    format!("`{}` has no agent `{}`", self.topology.name, probe.agent)
                })?;
                let mut reach = Reach::default();
                self.bound(probe.trigger, &agent.id)
                    .for_each(|(_, binding)| {
                        reach.add_skill(&binding.skill, agent, &self.overrides)
                    });
                self.preflight(&reach)?;
                (
                    self.run_probe(probe, agent, request).await,
                    probe.shape && agent.output_schema.is_some(),
                )
            }
        };
        Ok(self.summarise(result, shaped))
    }

    /// Refuses, before any call is paid for, a run that could not finish or could not keep a guard.
    fn preflight(&self, reach: &Reach) -> Result<(), String> {
        let blockers = self.topology.blockers.iter().map(ToString::to_string);
        let mut reasons: Vec<String> = blockers.collect();
        for (user, model) in reach.models.iter().filter(|_| !self.replay.offline) {
            let reason = match model.provider.as_str() {
                "" => Some(format!(
                    "`{user}` has no model: give it `model.provider`, or choose a provider for the run"
                )),
                _ => self
                    .backend
                    .ready(model)
                    .err()
                    .map(|error| error.to_string()),
            };
            reasons.extend(reason.filter(|reason| !reasons.contains(reason)));
        }
        if reasons.is_empty() {
            Ok(())
        } else {
            Err(reasons.join("\n"))
        }
    }

    fn summarise(&self, result: TaskResult, shaped: bool) -> Summary {
        let mut summary = Summary::unanswered(result.status(), None);
        summary.flags = result
            .flags
            .into_iter()
            .filter(Flag::is_annotated)
            .collect();
        match result.answer {
            Ok(answer) => {
                (summary.output, summary.shaped) = (Some(answer.text), shaped);
                if !self.ledger().checked {
                    self.warn(
                        "nothing was checked: no output_schema and no required check applied to this run"
                            .to_owned(),
                    );
                }
            }
            Err(error) if error.response.is_some() => summary.output = error.response,
            Err(error) => summary.error = Some(error.message),
        }
        summary
    }

    fn close_books(&self, summary: &mut Summary) {
        // Its status would be read as the gates' word on the typed reply.
        let has_finished = !matches!(summary.status, Status::Failed | Status::Cancelled);
        if has_finished && self.replay.typed.is_some() && !self.ledger().used_typed_reply {
            let reason = "the typed reply was not judged: this run never made that call. Fork from one of its own attempts.";
            *summary = Summary::unanswered(Status::Failed, Some(reason.to_owned()));
        }
        let ledger = self.ledger();
        for (index, binding) in self.bindings.iter().enumerate() {
            let is_silent =
                binding.mode == BindingMode::Required && !ledger.fired_bindings.contains(&index);
            if is_silent && !summary.never_fired.contains(&binding.skill.id) {
                summary.never_fired.push(binding.skill.id.clone());
            }
        }
        (summary.warnings, summary.usage) = (ledger.warnings.clone(), ledger.usage);
        (summary.checked, summary.scripted) = (ledger.checked, ledger.scripted);
        summary.duration_ms = self.recorder.elapsed_us() / 1000;
        summary.redact(&self.recorder.redactor);
    }
}
