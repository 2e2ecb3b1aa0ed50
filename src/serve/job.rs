//! A run as a client sees it.

use jiff::Timestamp;
use serde::Serialize;

use crate::gate::annotation;
use crate::run::{Header, Status, Summary};

#[derive(Debug, Clone)]
pub struct Job {
    /// The run's id.
    pub id: String,
    pub topology: String,
    input: String,
    started_ms: i64,
    /// How the run ended, once it has.
    pub summary: Option<Summary>,
}

/// The fields that a list shows, under SwarmKit's names.
#[derive(Serialize)]
pub(super) struct Listing {
    pub job_id: String,
    status: &'static str,
    checked: bool,
    topology: String,
    pub created_at: String,
    completed_at: Option<String>,
}

impl Listing {
    /// `end` is the run's status and its duration in milliseconds, once it has ended.
    pub fn new(
        job_id: String,
        topology: String,
        started_ms: i64,
        end: Option<(Status, u64)>,
        checked: bool,
    ) -> Self {
        Self {
            job_id,
            status: status_word(end.map(|(status, _)| status)),
            checked,
            topology,
            created_at: timestamp(started_ms),
            completed_at: end
                .map(|(_, duration)| timestamp(started_ms.saturating_add_unsigned(duration))),
        }
    }

    /// When its status last changed.
    pub fn changed_at(self) -> String {
        self.completed_at.unwrap_or(self.created_at)
    }
}

impl Job {
    pub(super) fn new(header: &Header, summary: Option<Summary>) -> Self {
        Self {
            id: header.run_id.clone(),
            topology: header.topology.clone(),
            input: header.input.clone(),
            started_ms: header.started_ms,
            summary,
        }
    }

    pub(super) fn status(&self) -> Option<Status> {
        self.summary.as_ref().map(|summary| summary.status)
    }

    /// The answer, only if it passed: a client that ignores the status must find none otherwise.
    pub(super) fn answer(&self) -> Option<&str> {
        self.summary
            .as_ref()
            .filter(|summary| summary.status == Status::Passed)?
            .output
            .as_deref()
    }

    /// Why it has ended without passing. It never holds the answer.
    pub(super) fn shortfall(&self) -> Option<String> {
        let summary = self
            .summary
            .as_ref()
            .filter(|summary| summary.status != Status::Passed)?;
        let cause = match summary.status {
            Status::Rejected => summary.output.clone(),
            Status::Flagged => annotation(&summary.flags),
            Status::Unverified => annotation(&summary.flags)
                .or_else(|| Some("a required check gave no usable verdict".to_owned())),
            _ => summary.error.clone(),
        };
        let status = summary.status;
        Some(cause.map_or_else(|| status.to_string(), |cause| format!("{status}: {cause}")))
    }

    /// The object that `run --json` prints.
    pub(super) fn result(&self) -> Option<impl Serialize> {
        Some(
            self.summary
                .as_ref()?
                .result(Some(&self.id), &self.topology),
        )
    }

    pub(super) fn listing(&self) -> Listing {
        let end = self
            .summary
            .as_ref()
            .map(|summary| (summary.status, summary.duration_ms));
        let checked = self.summary.as_ref().is_some_and(|summary| summary.checked);
        Listing::new(
            self.id.clone(),
            self.topology.clone(),
            self.started_ms,
            end,
            checked,
        )
    }

    pub(super) fn details(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Details<'a, R> {
            #[serde(flatten)]
            listing: Listing,
            input: &'a str,
            output: Option<&'a str>,
            error: Option<String>,
            source: &'static str,
            usage_input_tokens: Option<u64>,
            usage_output_tokens: Option<u64>,
            usage_cost_usd: Option<f64>,
            result: Option<R>,
        }
        let usage = self.summary.as_ref().map(|summary| summary.usage);
        Details {
            listing: self.listing(),
            input: &self.input,
            output: self.answer(),
            error: self.shortfall(),
            source: "serve",
            usage_input_tokens: usage.map(|usage| usage.input_tokens),
            usage_output_tokens: usage.map(|usage| usage.output_tokens),
            usage_cost_usd: usage.and_then(|usage| usage.cost_usd),
            result: self.result(),
        }
    }
}

/// A job's status as clients read it. Only a run that passed is `completed`.
pub(super) fn status_word(status: Option<Status>) -> &'static str {
    match status {
        None => "running",
        Some(Status::Passed) => "completed",
        Some(other) => other.name(),
    }
}

/// A time of fixed width, so that text order is time order.
fn timestamp(unix_ms: i64) -> String {
    format!(
        "{:.3}",
        Timestamp::from_millisecond(unix_ms).unwrap_or_default()
    )
}
