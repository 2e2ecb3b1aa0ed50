//! The operations that every front end shares.

pub mod demo;
mod diff;
mod edits;
mod eval;
mod evidence;
pub mod export;
mod labels;
mod probe;
mod prove;
mod recheck;
mod replay;
mod report;
mod save;
pub mod scaffold;
mod session;
mod show;
mod signals;
mod word_diff;

pub use diff::diff_runs;
pub use edits::edited_since;
pub use eval::{CaseResult, EvalOptions, EvalResults, eval, eval_set};
pub use export::read_export;
pub use labels::{local_time, model_name, origin_label};
pub use prove::{Proof, Trial, Unproven, prove, proven_bindings};
pub use recheck::{Changed, Recheck, recheck, recheck_with_errors};
pub use replay::{fork_request, rejudge_request, rerun_request};
pub use report::{Line, Report, Span, Tone, short_id};
pub use save::{save_canary, save_eval_case};
pub use session::{PreparedRun, Refusal, RunRequest, Session};
pub use show::show;
pub use signals::termination;
pub use word_diff::{Piece, Tag, word_diff};
