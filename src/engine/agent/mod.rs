//! One agent's work on one task.
//!
//! A `task` takes a seat and hands its assignment to a `worker`, which takes turns with the agent's
//! model in one `conversation`. The `toolbox` runs the skills that the model calls. The `gates`
//! judge the input before the first turn and the shape of each answer, and the worker asks for
//! corrections and revisions until the checks are content or out of retries. What comes out is a
//! `result`: an answer or an error, with every flag that still stands against it.

mod conversation;
mod gates;
mod result;
mod task;
mod toolbox;
mod worker;

pub(super) use self::gates::{NoAnswer, guard_shape, plain_answer, record_answer};
pub(super) use self::result::{Answer, TaskError, TaskResult};
pub(super) use self::task::{Assignment, run_task};
pub(super) use self::toolbox::{AskedCall, ToolCallError};
