//! Where each value in a run came from.
//!
//! A [`Tracer`] makes jobs from a run. A job owns all that it needs, so the slow part, reading the
//! texts, can be done on another thread. A [`TraceJob`] gives the `values` of one answer or one
//! tool call, each with its state. A [`PathJob`] gives the `path` of one of them: its source, and
//! each agent that repeated or changed it. `listing` writes both out for the command line.

mod lineage;
mod listing;
mod path;
mod values;

pub use self::listing::{TraceRow, spot_title, trace_report, trace_rows};
pub use self::path::{PathJob, PathStep, Speaker, StepRole, StepTarget, ValuePath};
pub use self::values::{
    RunValue, SourcePlace, Spot, TraceJob, Tracer, ValueState, unsourced_in_answer, unsourced_note,
};
