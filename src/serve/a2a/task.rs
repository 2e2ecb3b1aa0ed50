//! A job as an A2A task.

use serde_json::{Value, json};

use super::Version;
use crate::run::Status;
use crate::serve::Job;

/// A task's id, which is its job's. A client's context id follows after a colon, so that it need
/// not be stored.
pub(super) struct TaskName<'a> {
    pub job: &'a str,
    pub context: Option<&'a str>,
}

impl<'a> TaskName<'a> {
    pub fn parse(id: &'a str) -> Self {
        let (job, context) = id
            .split_once(':')
            .map_or((id, None), |(job, context)| (job, Some(context)));
        Self { job, context }
    }
}

/// `job` as a task. Only a run that passed is completed, and only it has an artifact.
pub(super) fn describe(job: &Job, context: Option<&str>, version: Version) -> Value {
    let id = context.map_or_else(|| job.id.clone(), |context| format!("{}:{context}", job.id));
    let context = context.unwrap_or(&job.id);
    let state = match job.status() {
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
    let parts = |text: &str| [version.tagged("text", json!({"text": text}))];
    let mut task = json!({
        "id": id,
        "contextId": context,
        "status": {
            "state": version.constant("TASK_STATE", state),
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
