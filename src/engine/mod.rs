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
mod plan;
mod probe;
mod recorder;
mod relay;
mod replay;
mod review;
mod schedule;
mod scope;
mod skill;
mod snapshot;
mod subject;
mod task;
mod toolbox;

pub use approval::{ApprovalRequest, Approvals};
pub use job::{Admitted, Job, Sink, Work, admit, run};
pub use models::Overrides;
pub use probe::DirectCheck;
pub use replay::ReplayCache;
pub use snapshot::{Reach, reach, snapshot};
pub use subject::{Evidence, results_json, task_input};
