//! A whole run: what it needs, what stops it before it starts, and how it is summed up.

use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::agent::{Assignment, TaskError, TaskResult, run_task};
use super::context::Context;
use super::direct_check::DirectCheck;
use super::effects::{Approvals, Effects, ReplayCache, World};
use super::judging::RaisedFlag;
use super::reach::{Reach, reach};
use super::recorder::{Journal, Recorder};
use super::snapshot::{binding_snapshot, snapshot};
use crate::gate::{Flag, ShapeError, check_input};
use crate::model::Backend;
use crate::redact::Redactor;
use crate::run::{EventKind, Given, Header, Origin, Overrides, RunWork, Status, Summary};
use crate::tools::Servers;
use crate::workspace::{CheckFiles, Topology, Workspace};

const NOTHING_CHECKED: &str =
    "nothing was checked: no output_schema and no required check applied to this run";
const TYPED_REPLY_UNUSED: &str = "the typed reply was not judged: this run never made that call. \
    Fork from one of its own attempts.";

/// Everything that one run needs.
pub struct RunSpec {
    pub run_id: String,
    pub origin: Origin,
    pub workspace: Arc<Workspace>,
    pub topology: Arc<Topology>,
    pub input: RunInput,
    pub backend: Arc<dyn Backend>,
    pub servers: Arc<Servers>,
    pub check_files: CheckFiles,
    pub redactor: Arc<Redactor>,
    pub overrides: Overrides,
    pub approvals: Approvals,
    pub replay: ReplayCache,
    /// What the run should warn of from its start.
    pub warnings: Vec<String>,
    pub cancel: CancellationToken,
}

pub enum RunInput {
    /// Input for the topology's agents to answer.
    Topology(Admitted),
    /// A request, and an answer to it that only has to be judged.
    DirectCheck { request: String, check: DirectCheck },
}

/// Input that has met its topology's `input_schema`. Only [`admit`] makes one.
pub struct Admitted(String);

pub fn admit(topology: &Topology, input: &str) -> Result<Admitted, Vec<ShapeError>> {
    if let Some(schema) = &topology.input_schema {
        let errors = check_input(schema, input);
        if !errors.is_empty() {
            return Err(errors);
        }
    }
    Ok(Admitted(input.to_owned()))
}

/// Why a run fails before any call is paid for.
#[derive(Debug, thiserror::Error)]
enum PreflightError {
    #[error("`{topology}` has no agent `{agent}`")]
    UnknownAgent { topology: String, agent: String },
    #[error("{}", .0.join("\n"))]
    NotRunnable(Vec<String>),
}

pub async fn run(spec: RunSpec, journal: &dyn Journal) -> Summary {
    let topology = &*spec.topology;
    let (input, bindings, work) = match &spec.input {
        RunInput::Topology(Admitted(input)) => (input, &topology.bindings, RunWork::Topology),
        RunInput::DirectCheck { request, check } => {
            (request, &check.bindings, RunWork::DirectCheck)
        }
    };
    let mut snapshot = snapshot(topology, &spec.overrides);
    snapshot.bindings = bindings.iter().map(binding_snapshot).collect();

    let recorder = Recorder::new(journal, spec.redactor, !bindings.is_empty());
    recorder.emit(EventKind::RunStarted(Box::new(Header {
        run_id: spec.run_id,
        topology: topology.name.clone(),
        input: input.clone(),
        started_ms: jiff::Timestamp::now().as_millisecond(),
        origin: spec.origin,
        snapshot,
        work,
        topology_version: Some(topology.version.clone()),
        overrides: Some(spec.overrides.clone()),
        earlier_writes: spec.replay.writes().to_vec(),
        ..Header::default()
    })));
    for warning in spec
        .workspace
        .run_warnings()
        .into_iter()
        .chain(spec.warnings)
    {
        recorder.warn(warning);
    }

    let world = World {
        folder: &spec.workspace.root,
        backend: spec.backend,
        servers: spec.servers,
        approvals: spec.approvals,
    };
    let context = Context {
        topology,
        bindings,
        check_files: spec.check_files,
        overrides: spec.overrides,
        recorder: &recorder,
        effects: Effects::new(world, spec.replay, topology, &recorder),
        seats: Semaphore::new(
            topology
                .limits
                .concurrent_tasks
                .clamp(1, Semaphore::MAX_PERMITS),
        ),
        scope: Mutex::default(),
        ledger: Mutex::default(),
        skills_used: Mutex::default(),
    };

    let summary = tokio::select! {
        biased;
        () = spec.cancel.cancelled() => Summary::unanswered(Status::Cancelled, None),
        halt = context.effects.halted() => failed(halt),
        outcome = perform(&context, &spec.input, &spec.workspace) => outcome.unwrap_or_else(failed),
    };
    let summary = conclude(&context, summary);
    recorder.emit(EventKind::RunEnded(Box::new(summary.clone())));
    summary
}

fn failed(reason: impl ToString) -> Summary {
    Summary::unanswered(Status::Failed, Some(reason.to_string()))
}

async fn perform(
    context: &Context<'_>,
    input: &RunInput,
    workspace: &Workspace,
) -> Result<Summary, PreflightError> {
    let topology = context.topology;
    match input {
        RunInput::Topology(Admitted(input)) => {
            if topology.input_schema.is_some() {
                context.recorder.emit(EventKind::InputValidated);
            }
            preflight(context, &reach(topology, &context.overrides))?;
            let given = Given {
                sources: vec![context.recorder.input_source(input)],
                ..Given::default()
            };
            let assignment = Assignment::root(context, &topology.root, input, given);
            let result = run_task(context, assignment).await;
            if result.answer.is_ok() {
                context
                    .ledger
                    .lock()
                    .doubts
                    .extend(workspace.standing_flags(topology));
            }
            Ok(summarise(
                context,
                result,
                topology.root.output_schema.is_some(),
            ))
        }
        RunInput::DirectCheck { request, check } => {
            let Some(agent) = topology.agent(&check.agent) else {
                return Err(PreflightError::UnknownAgent {
                    topology: topology.name.clone(),
                    agent: check.agent.clone(),
                });
            };
            preflight(context, &check.reach(context, agent))?;
            let result = check.run(context, agent, request).await;
            Ok(summarise(
                context,
                result,
                check.shape && agent.output_schema.is_some(),
            ))
        }
    }
}

/// Refuses a run that could not finish, or could not keep one of its guards.
fn preflight(context: &Context<'_>, reach: &Reach) -> Result<(), PreflightError> {
    let mut reasons: Vec<String> = context
        .topology
        .blockers
        .iter()
        .map(ToString::to_string)
        .collect();
    let unready = reach
        .models
        .iter()
        .filter_map(|(user, model)| context.effects.ready(user, model).err());
    reasons.extend(
        unready
            .map(|error| error.to_string())
            .collect::<IndexSet<_>>(),
    );
    if reasons.is_empty() {
        Ok(())
    } else {
        Err(PreflightError::NotRunnable(reasons))
    }
}

fn summarise(context: &Context<'_>, mut result: TaskResult, shaped: bool) -> Summary {
    for flag in std::mem::take(&mut context.ledger.lock().doubts) {
        result.flags.push(RaisedFlag::without_text(flag, ""));
    }
    let mut summary = Summary::unanswered(result.status(), None);
    summary.flags = result.plain_flags();
    summary.flags.retain(Flag::is_annotated);
    match result.answer {
        Ok(answer) => {
            summary.output = Some(answer.text);
            summary.shaped = shaped;
            if !context.ledger.lock().checked {
                context.recorder.warn(NOTHING_CHECKED.to_owned());
            }
        }
        Err(TaskError::InputRefused { response, .. }) => summary.output = Some(response),
        Err(error) => summary.error = Some(error.to_string()),
    }
    summary
}

/// Adds what is true of the whole run, however it ended.
fn conclude(context: &Context<'_>, mut summary: Summary) -> Summary {
    // The status of such a run would be read as the gates' word on the typed reply.
    let has_finished = !matches!(summary.status, Status::Failed | Status::Cancelled);
    if has_finished && context.effects.has_unused_typed_reply() {
        summary = failed(TYPED_REPLY_UNUSED);
    }
    let ledger = context.ledger.lock();
    summary.silent_checks = ledger.silent_checks(context.bindings, context.topology);
    let skills = summary
        .silent_checks
        .iter()
        .map(|silent| silent.skill.clone());
    summary.never_fired = Vec::from_iter(skills.collect::<IndexSet<_>>());
    summary.checked = ledger.checked;
    let spending = context.effects.spending();
    summary.usage = spending.usage;
    summary.scripted = spending.scripted;
    summary.warnings = context.recorder.warnings();
    summary.duration_ms = context.recorder.elapsed_us() / 1000;
    summary.redact(&context.recorder.redactor);
    summary
}
