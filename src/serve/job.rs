//! A run as a client sees it.

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::gate::annotation;
use crate::run::{Header, Origin, Status, Summary};
use crate::store::RunRow;

#[derive(Debug, Clone)]
pub struct Job {
    /// The run's id.
    pub id: String,
    pub topology: String,
    /// The A2A context that its client gave.
    pub(super) context: Option<String>,
    input: String,
    started_ms: i64,
    /// How the run ended, once it has.
    pub summary: Option<Summary>,
}

/// The fields that a list shows, under SwarmKit's names.
#[derive(Serialize)]
pub(super) struct Listing {
    pub job_id: String,
    #[serde(serialize_with = "write_status")]
    pub status: Option<Status>,
    checked: bool,
    pub topology: String,
    pub created_at: String,
    completed_at: Option<String>,
    #[serde(skip)]
    pub context: Option<String>,
}

impl From<RunRow> for Listing {
    fn from(row: RunRow) -> Self {
        Self {
            context: context_of(&row.origin),
            job_id: row.run_id,
            status: row.status,
            checked: row.checked,
            topology: row.topology,
            created_at: timestamp(row.started_ms, 0),
            completed_at: row
                .status
                .map(|_| timestamp(row.started_ms, row.duration_ms)),
        }
    }
}

impl Listing {
    /// When its status last changed.
    pub fn changed_at(&self) -> &str {
        self.completed_at.as_ref().unwrap_or(&self.created_at)
    }
}

impl Job {
    pub(super) fn new(header: &Header, summary: Option<Summary>) -> Self {
        Self {
            id: header.run_id.clone(),
            topology: header.topology.clone(),
            context: context_of(&header.origin),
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
        let end = self.summary.as_ref();
        Listing {
            job_id: self.id.clone(),
            status: self.status(),
            checked: end.is_some_and(|end| end.checked),
            topology: self.topology.clone(),
            created_at: timestamp(self.started_ms, 0),
            completed_at: end.map(|end| timestamp(self.started_ms, end.duration_ms)),
            context: self.context.clone(),
        }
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

fn write_status<S: Serializer>(status: &Option<Status>, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(status_word(*status))
}

fn context_of(origin: &Origin) -> Option<String> {
    match origin {
        Origin::Server { context } => context.clone(),
        _ => None,
    }
}

/// A time of fixed width, so that text order is time order.
fn timestamp(unix_ms: i64, later_ms: u64) -> String {
    let time = Timestamp::from_millisecond(unix_ms.saturating_add_unsigned(later_ms));
    format!("{:.3}", time.unwrap_or_default())
}
