//! Why something that the user asked for was not done. The footer shows it.

use super::keys::{Action, key_of};
use crate::eval::{FindSetError, SaveError};
use crate::session::{Refusal, ReplayError};
use crate::store;
use crate::text::one_line;
use crate::workspace::UnknownTopology;

pub type ActionResult<T = ()> = Result<T, ActionError>;

#[derive(Debug, thiserror::Error)]
pub enum ActionError {
    #[error("This is an exported run, with no workspace behind it.")]
    NoWorkspace,
    #[error("This workspace has no topology to run.")]
    NoTopology,
    #[error("This topology cannot run until its errors are mended.")]
    BrokenTopology,
    #[error("A run is under way; {} cancels it.", key_of(Action::Interrupt))]
    RunUnderWay,
    #[error("There is no run on screen; {} starts one.", key_of(Action::Run))]
    NoRunOnScreen,
    #[error("This run has not ended yet.")]
    RunNotEnded,
    #[error("This agent has had no task, so there is no attempt to look at.")]
    NoTask,
    #[error("This agent has made no attempt.")]
    NoAttempt,
    #[error("Nothing that is selected comes from a file.")]
    NotFromAFile,
    #[error("No match.")]
    NoMatch,
    #[error("Nothing failed in this run.")]
    NoFailure,
    #[error("This run did not record its sources, so its values cannot be traced.")]
    NoSources,
    #[error("There is no figure, date, id or other value here to trace.")]
    NoValue,
    #[error("There is no run to open.")]
    NoRunToOpen,
    #[error(
        "There is no earlier run of this topology. Select one in Runs, and press {}.",
        key_of(Action::DiffRuns)
    )]
    NoRunToCompare,
    #[error("The history cannot be read: {0}")]
    HistoryUnreadable(HistoryReadError),
    #[error("The run cannot be read: {0}")]
    RunUnreadable(HistoryReadError),
    #[error("No schema edit breaks or mends a stored output.")]
    NoChangedOutput,
    #[error("The stored outputs could not be checked: {0}")]
    RecheckFailed(store::Error),
    #[error(
        "There is no eval set in evals/. {} saves the run on screen as a case.",
        key_of(Action::SaveCase)
    )]
    NoEvalSet,
    #[error("This case has not ended.")]
    CaseNotEnded,
    #[error("This case's input was refused, so it has no run.")]
    CaseRefused,
    #[error("The canaries are being tried already.")]
    AlreadyProving,
    #[error("No check is bound to `{agent}`.")]
    NoBinding { agent: String },
    #[error("{}", one_line(&.0.to_string()))]
    Refused(Refusal),
    #[error(transparent)]
    UnknownTopology(#[from] UnknownTopology),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error(transparent)]
    FindSet(#[from] FindSetError),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error(transparent)]
    Store(#[from] store::Error),
}

/// Why a query on a background thread gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum HistoryReadError {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Thread(#[from] tokio::task::JoinError),
}
