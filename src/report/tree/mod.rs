//! What there is to say about a run, as a tree: the run, its tasks, their attempts, and in each
//! attempt the model calls, tool calls, shape findings and checks with their parts.
//!
//! A node is a reference or two into the [`Run`](crate::run::Run), and words nothing until it is
//! asked. So any node can be made alone, on every frame, without its parents or its children. Its
//! `record` is the part of the run that it speaks of, for ids and times.
//!
//! The type of a text says whose it is. A `&'static str`, a `String` or a [`Label`] is wholly ours
//! and can be written as it stands. A [`Quote`] is someone else's, and a [`Phrase`] has someone
//! else's words inside it; a writer must keep both from passing for ours. Where the inspector has
//! room to say more than a report does, a second method has `long` in its name.

mod attempt;
mod call;
mod check;
mod outcome;
mod run;
mod shape;
mod task;
mod tool;
mod words;

pub use attempt::{AttemptNode, StepNode};
pub use call::{CallNode, model_name};
pub use check::{CheckNode, ClaimNode, NotRecorded, VerdictNode};
pub use outcome::OutcomeNode;
pub use run::{RunNode, local_time, origin_name, origin_phrase, price, short_id, tokens};
pub use shape::{FindingNode, ShapeNode};
pub use task::TaskNode;
pub use tool::ToolNode;
pub use words::{Label, Meaning, Phrase, Quote};
