//! `ListTasks`: the tasks that pass a filter, a page at a time, the last to change first.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Code, RpcError};
use super::{Version, task};
use crate::serve::job::Listing;
use crate::serve::jobs::Jobs;

const USUAL_PAGE: usize = 50;
const LARGEST_PAGE: usize = 100;

/// The protocol's states, after `TASK_STATE_`. Some of them no task here ever has.
const STATES: [&str; 8] = [
    "SUBMITTED",
    "WORKING",
    "COMPLETED",
    "FAILED",
    "CANCELED",
    "REJECTED",
    "INPUT_REQUIRED",
    "AUTH_REQUIRED",
];

/// An empty text is the same as none.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Query {
    context_id: Option<String>,
    status: Option<String>,
    status_timestamp_after: Option<String>,
    page_size: Option<usize>,
    page_token: Option<String>,
    include_artifacts: Option<bool>,
    /// A task has no history to cut, but a negative length is still refused.
    #[serde(rename = "historyLength")]
    _history_length: Option<u32>,
}

/// Under a `topology`'s own path, only its tasks are listed.
pub(super) async fn page(
    jobs: &Jobs,
    topology: Option<&str>,
    query: Query,
) -> Result<Value, RpcError> {
    let size = query.page_size.unwrap_or(USUAL_PAGE);
    if !(1..=LARGEST_PAGE).contains(&size) {
        return Err(invalid(&format!(
            "pageSize must be from 1 to {LARGEST_PAGE}"
        )));
    }
    let state = wanted_state(given(&query.status))?;
    let since: Option<Timestamp> = given(&query.status_timestamp_after)
        .map(str::parse)
        .transpose()
        .map_err(|_| invalid("statusTimestampAfter must be a time in ISO 8601"))?;
    let token = given(&query.page_token);
    if token.is_some_and(|token| !is_place(token)) {
        return Err(invalid("pageToken is not one that this server gave"));
    }
    let topology = topology.and_then(|name| name.split('@').next());

    let mut found = jobs.list(usize::MAX).await?;
    found.retain(|job| {
        let context = job.context.as_ref().unwrap_or(&job.job_id);
        topology.is_none_or(|name| job.topology == name)
            && given(&query.context_id).is_none_or(|wanted| context == wanted)
            && state.is_none_or(|wanted| task::state(job.status, Version::V1) == wanted)
            && since.is_none_or(|since| job.changed_at().parse().is_ok_and(|at| since <= at))
    });
    found.sort_by_cached_key(|job| std::cmp::Reverse(place(job)));
    let seen = found.partition_point(|job| token.is_some_and(|token| *place(job) >= *token));
    let rest = &found[seen..];

    let mut tasks = Vec::new();
    for listed in rest.iter().take(size) {
        let mut task = task::describe(&jobs.get(&listed.job_id).await?, Version::V1);
        if query.include_artifacts != Some(true)
            && let Some(fields) = task.as_object_mut()
        {
            fields.shift_remove("artifacts");
        }
        tasks.push(task);
    }
    let next = if rest.len() > size {
        place(&rest[size - 1])
    } else {
        String::new()
    };
    Ok(json!({"tasks": tasks, "nextPageToken": next, "pageSize": size, "totalSize": found.len()}))
}

/// Where a job stands in the order of the list. A page's token is the place of its last job.
fn place(job: &Listing) -> String {
    format!("{}_{}", job.changed_at(), job.job_id)
}

fn is_place(token: &str) -> bool {
    token
        .split_once('_')
        .is_some_and(|(time, _)| time.parse::<Timestamp>().is_ok())
}

fn wanted_state(status: Option<&str>) -> Result<Option<&str>, RpcError> {
    let Some(status) = status else {
        return Ok(None);
    };
    match status.strip_prefix("TASK_STATE_") {
        Some("UNSPECIFIED") => Ok(None),
        Some(name) if STATES.contains(&name) => Ok(Some(status)),
        _ => Err(invalid(
            "status must be a state, such as TASK_STATE_COMPLETED",
        )),
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

fn invalid(message: &str) -> RpcError {
    RpcError::new(Code::InvalidParams, message)
}
