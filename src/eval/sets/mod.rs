//! Running an eval set.
//!
//! `find` picks the set that a user names. [`eval`] runs its cases side by side, each as often as
//! asked, and `expect` says why a run fails its case. `tally` adds up where retries and tokens
//! went. The results are written by `report` for a person, and by `junit` for a CI server.

mod expect;
mod find;
mod junit;
mod report;
mod tally;

use std::collections::BTreeSet;

use std::time::Instant;

use futures::StreamExt;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

pub use self::find::{FindSetError, eval_set};
use self::tally::Tally;
use crate::engine::Approvals;
use crate::report::trace::unsourced_in_answer;
use crate::run::{Origin, Overrides, Run, Status};
use crate::session::{Refusal, RunRequest, Session, runnable};

use crate::workspace::{EvalCase, EvalSet};

#[derive(Clone)]
pub struct EvalOptions {
    /// How often each case runs.
    pub repeat: usize,
    /// How many cases run at a time.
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
    /// Which of the case's runs this is, counted from 0.
    pub repeat: usize,
    pub passed: bool,
    /// Each expectation that was not met.
    pub reasons: Vec<String>,
    /// None, as is the status, if `input_schema` refused the input.
    pub run_id: Option<String>,
    pub status: Option<Status>,
    /// A schema or a required check judged something in the run.
    pub checked: bool,
    pub duration_ms: u64,
    pub tokens: u64,
    /// How many values in the answer are in no source.
    pub unsourced: usize,
}

#[derive(Debug, Serialize)]
pub struct EvalResults {
    pub set: String,
    pub target: String,
    /// Every case ran, and passed every time.
    pub passed: bool,
    pub cancelled: bool,
    /// A scripted or mock model spoke in the run of a case.
    pub scripted: bool,
    /// The cases that finished, in the set's order.
    pub cases: Vec<CaseResult>,
    /// Cases that both passed and failed.
    pub flaky: Vec<String>,
    #[serde(flatten)]
    tally: Tally,
    pub warnings: BTreeSet<String>,
    pub duration_ms: u64,
}

/// Calls `on_case` as each case ends. Once cancelled, it gives the cases that had ended.
pub async fn eval(
    session: &Session,
    set: &EvalSet,
    options: &EvalOptions,
    cancel: &CancellationToken,
    mut on_case: impl FnMut(&CaseResult),
) -> Result<EvalResults, Refusal> {
    let started = Instant::now();
    let topology = runnable(&session.workspace(), &set.target)?;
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
    let mut tally = Tally::default();
    let mut warnings = BTreeSet::new();
    let mut cases = Vec::new();
    let mut scripted = false;
    while let Some((index, result, run)) = running.next().await {
        if cancel.is_cancelled() {
            break;
        }
        on_case(&result);
        cases.push((index, result));
        if let Some(run) = run {
            tally.add(&run);
            scripted |= run.summary.as_ref().is_some_and(|end| end.scripted);
            warnings.extend(run.warnings);
        }
    }
    // Runs that are under way are waited for, so that they are stored as cancelled.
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
        scripted,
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
        let (reasons, run) = self.try_case(case).await;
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
            checked: run
                .iter()
                .flat_map(|run| &run.summary)
                .any(|end| end.checked),
            duration_ms: run.as_ref().map_or(0, |run| run.elapsed_us / 1000),
            tokens: run.as_ref().map_or(0, |run| run.usage.tokens()),
            unsourced: run.as_ref().map_or(0, |run| unsourced_in_answer(run).len()),
        };
        (index, result, run)
    }

    /// Why the case fails, and its run if one could be started.
    async fn try_case(self, case: &EvalCase) -> (Vec<String>, Option<Run>) {
        if self.cancel.is_cancelled() {
            return (vec!["cancelled".to_owned()], None);
        }
        let prepared = match self.session.prepare(self.request(case)) {
            Ok(prepared) => prepared,
            Err(refusal) => return (vec![refusal.to_string()], None),
        };
        let run = prepared.finish(self.cancel).await;
        (self.unmet(case, &run).await, Some(run))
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
