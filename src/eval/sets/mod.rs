//! Running an eval set: its cases at once, each as often as asked.

mod expect;
mod junit;
mod report;
mod tally;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use futures::StreamExt;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use self::tally::Tally;
use crate::engine::{Approvals, Overrides};
use crate::run::{Origin, Run, Status};
use crate::session::runnable;
use crate::session::{Refusal, RunRequest, Session};
use crate::suggest::did_you_mean;
use crate::workspace::{EvalCase, EvalSet, Workspace};

#[derive(Clone)]
pub struct EvalOptions {
    /// How often each case runs.
    pub repeat: usize,
    /// How many run at a time.
    pub jobs: usize,
    pub overrides: Overrides,
    pub approvals: Approvals,
}

impl Default for EvalOptions {
    fn default() -> Self {
        Self {
            repeat: 1,
            jobs: 4,
            overrides: Overrides::new(None, None),
            approvals: Approvals::default(),
        }
    }
}

/// One run of one case.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CaseResult {
    pub case: String,
    /// From 0.
    pub repeat: usize,
    pub passed: bool,
    /// Each expectation that was not met.
    pub reasons: Vec<String>,
    /// None, as is the status, if `input_schema` refused the input.
    pub run_id: Option<String>,
    pub status: Option<Status>,
    pub duration_ms: u64,
    pub tokens: u64,
}

#[derive(Debug, Serialize)]
pub struct EvalResults {
    pub set: String,
    pub target: String,
    /// Every case ran, and passed every time.
    pub passed: bool,
    pub cancelled: bool,
    /// Those that finished, in the set's order.
    pub cases: Vec<CaseResult>,
    /// Cases that both passed and failed.
    pub flaky: Vec<String>,
    #[serde(flatten)]
    tally: Tally,
    pub warnings: BTreeSet<String>,
    pub duration_ms: u64,
}

/// The set that an id or a file names, or why there is none.
pub fn eval_set(workspace: &Workspace, name: &str) -> Result<Arc<EvalSet>, String> {
    let sets = || workspace.evals.iter();
    let is_its_file = |set: &&Arc<EvalSet>| {
        let file = Path::new(&set.location.file);
        Path::new(name).ends_with(file)
            || file.ends_with(name)
            || file.with_extension("").ends_with(name)
    };
    let mut found: Vec<_> = sets().filter(|set| set.id == name).collect();
    if found.is_empty() {
        found.extend(sets().filter(is_its_file));
    }
    if let [one, another, ..] = found[..] {
        return Err(format!(
            "`{name}` could be {} or {}: give its path",
            one.location.file, another.location.file
        ));
    }
    found.pop().cloned().ok_or_else(|| {
        let help = did_you_mean(
            name,
            sets().map(|set| &*set.id),
            "eval sets are the files in evals/",
        );
        let errors = workspace
            .errors_under("evals/")
            .chain(workspace.errors_under("workspace.yaml"));
        match errors
            .map(|error| format!("\n  {error}"))
            .collect::<String>()
        {
            errors if errors.is_empty() => format!("unknown eval set `{name}`: {help}"),
            errors => format!("no eval set `{name}` could be loaded:{errors}"),
        }
    })
}

/// Calls `on_case` as each case ends. Once cancelled, it gives the cases that had ended.
pub async fn eval(
    session: &Session,
    set: &EvalSet,
    options: &EvalOptions,
    cancel: &CancellationToken,
    mut on_case: impl FnMut(&CaseResult),
) -> Result<EvalResults, Refusal> {
    let (started, topology) = (Instant::now(), runnable(&session.workspace(), &set.target)?);
    let runner = CaseRunner {
        session,
        set,
        options,
        cancel,
        root: &topology.root.id,
    };
    let planned = set.cases.len().saturating_mul(options.repeat);
    let mut running = futures::stream::iter(0..planned)
        .map(|index| runner.run(index))
        .buffer_unordered(options.jobs.max(1));
    let (mut tally, mut warnings, mut cases) = (Tally::default(), BTreeSet::new(), Vec::new());
    while let Some(ended) = running.next().await.filter(|_| !cancel.is_cancelled()) {
        let (index, result, run) = ended;
        on_case(&result);
        cases.push((index, result));
        run.iter().for_each(|run| tally.add(run));
        warnings.extend(run.into_iter().flat_map(|run| run.warnings));
    }
    // Runs under way end as cancelled, and are stored so.
    let under_way = planned.saturating_sub(cases.len()).min(options.jobs.max(1));
    running.take(under_way).count().await;

    cases.sort_by_key(|(index, _)| *index);
    let cases: Vec<CaseResult> = cases.into_iter().map(|(_, result)| result).collect();
    let is_flaky =
        |tries: &&[CaseResult]| tries.iter().any(|result| result.passed != tries[0].passed);
    Ok(EvalResults {
        set: set.id.clone(),
        target: topology.name.clone(),
        passed: cases.len() == planned && cases.iter().all(|result| result.passed),
        cancelled: cases.len() < planned,
        flaky: by_case(&cases)
            .filter(is_flaky)
            .map(|tries| tries[0].case.clone())
            .collect(),
        cases,
        tally,
        warnings,
        duration_ms: started.elapsed().as_millis() as u64,
    })
}

fn by_case(results: &[CaseResult]) -> impl Iterator<Item = &[CaseResult]> {
    results.chunk_by(|one, next| one.case == next.case)
}

/// What every case of one eval shares.
#[derive(Clone, Copy)]
struct CaseRunner<'a> {
    session: &'a Session,
    set: &'a EvalSet,
    options: &'a EvalOptions,
    cancel: &'a CancellationToken,
    root: &'a str,
}

impl CaseRunner<'_> {
    async fn run(self, index: usize) -> (usize, CaseResult, Option<Run>) {
        let case = &self.set.cases[index / self.options.repeat];
        let prepared = match self.cancel.is_cancelled() {
            true => Err("cancelled".to_owned()),
            false => self
                .session
                .prepare(self.request(case))
                .map_err(|refusal| refusal.to_string()),
        };
        let (reasons, run) = match prepared {
            Ok(prepared) => {
                let run = prepared.finish(self.cancel).await;
                (self.unmet(case, &run).await, Some(run))
            }
            Err(reason) => (vec![reason], None),
        };
        let redactor = self.session.redactor();
        let result = CaseResult {
            case: case.id.clone(),
            repeat: index % self.options.repeat,
            passed: reasons.is_empty(),
            reasons: reasons
                .iter()
                .map(|reason| redactor.text(reason).into_owned())
                .collect(),
            run_id: run.as_ref().map(|run| run.header.run_id.clone()),
            status: run.as_ref().and_then(Run::status),
            duration_ms: run.as_ref().map_or(0, |run| run.elapsed_us / 1000),
            tokens: run.as_ref().map_or(0, |run| run.usage.tokens()),
        };
        (index, result, run)
    }

    fn request(&self, case: &EvalCase) -> RunRequest {
        RunRequest {
            topology: self.set.target.clone(),
            input: case.input.clone(),
            origin: Origin::Eval {
                set: self.set.id.clone(),
                case: case.id.clone(),
            },
            overrides: self.options.overrides.clone(),
            approvals: self.options.approvals.clone(),
            ..RunRequest::default()
        }
    }
}
