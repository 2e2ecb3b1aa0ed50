//! A job as an A2A task.

use serde_json::{Value, json};

use super::Version;
use crate::run::Status;
use crate::serve::Job;

/// The job in a task's id. A client's context id follows it, after a colon.
pub(super) fn job_id(task_id: &str) -> &str {
    task_id.split_once(':').map_or(task_id, |(job, _)| job)
}

/// A job's status as a task's state.
pub(super) fn state(status: Option<Status>, version: Version) -> String {
    let name = match status {
        None => "working",
        Some(Status::Passed) => "completed",
        Some(Status::Rejected) => "rejected",
        Some(Status::Cancelled) => "canceled",
        Some(
            Status::Failed
            | Status::Flagged
            | Status::Unverified
            | Status::Invalid
            | Status::Interrupted,
        ) => "failed",
    };
    version.constant("TASK_STATE", name)
}

/// `job` as a task. Only a run that passed is completed, and only it has an artifact.
pub(super) fn describe(job: &Job, version: Version) -> Value {
    let (id, context) = match &job.context {
        Some(context) => (format!("{}:{context}", job.id), context),
        None => (job.id.clone(), &job.id),
    };
    let parts = |text: &str| [version.tagged("text", json!({"text": text}))];
    let mut task = json!({
        "id": id,
        "contextId": context,
        "status": {
            "state": state(job.status(), version),
            "timestamp": job.listing().changed_at(),
        },
    });
    if let Some(answer) = job.answer() {
        task["artifacts"] =
            json!([{"artifactId": "answer", "name": "answer", "parts": parts(answer)}]);
    }
    if let Some(shortfall) = job.shortfall() {
        let message = json!({
            "messageId": format!("{}-status", job.id),
            "taskId": id,
            "contextId": context,
            "role": version.constant("ROLE", "agent"),
            "parts": parts(&shortfall),
        });
        task["status"]["message"] = version.tagged("message", message);
    }
    if let Some(result) = job.result() {
        task["metadata"] = json!({"gatewatch": result});
    }
    version.tagged("task", task)
}

impl Version {
    /// Version 0.3 names each object's kind.
    fn tagged(self, kind: &str, mut object: Value) -> Value {
        if self == Self::V0_3 {
            object["kind"] = kind.into();
        }
        object
    }

    /// Version 1.0 spells constants as Protocol Buffers do.
    fn constant(self, family: &str, name: &str) -> String {
        match self {
            Self::V1 => format!("{family}_{}", name.to_uppercase()),
            Self::V0_3 => name.to_owned(),
        }
    }
}
