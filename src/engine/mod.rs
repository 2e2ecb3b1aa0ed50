//! Runs a topology into an event sink. Showing and storing the events is for others.

mod agent;
mod approval;
mod call;
mod check;
mod context;
mod conversation;
mod coordinator;
mod delegation_tools;
mod gates;
mod job;
mod models;
mod outline;
mod plan;
mod probe;
mod recorder;
mod recording;
mod relay;
mod review;
mod schedule;
mod scope;
mod skill;
mod subject;
mod task;
mod toolbox;

pub use approval::{ApprovalRequest, Approvals};
pub use job::{Admitted, Job, Sink, Work, admit, run};
pub use models::Overrides;
pub use outline::{Reach, outline, reach};
pub use probe::Probe;
pub use recording::Recording;
pub use subject::{Evidence, results_json, task_input};
