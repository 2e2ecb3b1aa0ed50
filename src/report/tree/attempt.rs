//! An attempt at a task, and the steps in it.

use super::{CallNode, CheckNode, Label, Meaning, Quote, ShapeNode, TaskNode, ToolNode};
use crate::run::{Attempt, Cause, Step, TaskState};

/// Made by [`TaskNode::attempt`].
#[derive(Debug, Clone, Copy)]
pub struct AttemptNode<'a> {
    pub(super) task: TaskNode<'a>,
    /// Counted from 0.
    pub index: usize,
    pub record: &'a Attempt,
}

#[derive(Debug, Clone, Copy)]
pub enum StepNode<'a> {
    Call(CallNode<'a>),
    /// What the schema made of the reply of the call before it.
    Shape(ShapeNode<'a>),
    Tool(ToolNode<'a>),
    Check(CheckNode<'a>),
}

impl<'a> AttemptNode<'a> {
    /// "attempt 2".
    pub fn name(self) -> String {
        format!("attempt {}", self.index + 1)
    }

    /// Its name and why it was made: "attempt 2, correction 1/2".
    pub fn title(self) -> String {
        let name = self.name();
        match self.record.cause {
            Cause::First => name,
            Cause::Correction { round, of } => format!("{name}, correction {round}/{of}"),
            Cause::Revision { round, of } => format!("{name}, revision {round}/{of}"),
            Cause::SentBack => format!("{name}, sent back"),
            Cause::Synthesis => format!("{name}, synthesis"),
        }
    }

    /// Why it was made, unless it is the first: "correction 1 of 2".
    pub fn long_cause(self) -> Option<String> {
        Some(match self.record.cause {
            Cause::First => return None,
            Cause::Correction { round, of } => format!("correction {round} of {of}"),
            Cause::Revision { round, of } => format!("revision {round} of {of}"),
            Cause::SentBack => "sent back".to_owned(),
            Cause::Synthesis => "written by the synthesis model".to_owned(),
        })
    }

    /// What the agent was told, if the attempt before was sent back. No gate's finding says it.
    pub fn sent_back_with(self) -> Option<Quote<'a>> {
        let feedback = self.record.feedback.as_deref().unwrap_or_default();
        (self.record.cause == Cause::SentBack).then_some(Quote(feedback))
    }

    /// What the gates made of it, or else why they have not judged it.
    pub fn state(self) -> Label {
        let TaskNode { run, record: task } = self.task;
        if let Some(status) = run.attempt_status(task, self.index) {
            return Label::of_status(status, run.checked(task));
        }
        match task.state {
            _ if self.index + 1 < task.attempts.len() => {
                Label::new("↩", "sent back", Meaning::Quiet)
            }
            TaskState::Ended(status) if task.delivered.is_none() => Label::of_status(status, true),
            TaskState::Ended(_) => Label::new("!", "failed", Meaning::Bad),
            TaskState::Waiting | TaskState::Running | TaskState::Skipped => Label::RUNNING,
        }
    }

    /// Its answer is the one that the task gave.
    pub fn is_delivered(self) -> bool {
        self.task.record.delivered == Some(self.index)
    }

    /// The latest call by its own agent, which is its answer once it has one.
    pub fn latest_call(self) -> Option<CallNode<'a>> {
        self.task.run.latest_call(self.record).map(CallNode::new)
    }

    pub fn shape(self) -> Option<ShapeNode<'a>> {
        self.record.shape.as_ref().map(ShapeNode::new)
    }

    /// Everything that happened in it, in order.
    pub fn steps(self) -> impl Iterator<Item = StepNode<'a>> {
        let run = self.task.run;
        let nodes = self.record.steps.iter().flat_map(move |step| match *step {
            Step::Call(id) => {
                let call = Some(StepNode::Call(CallNode::new(&run.calls[id])));
                if self.record.answer == Some(id) {
                    [call, self.shape().map(StepNode::Shape)]
                } else {
                    [call, None]
                }
            }
            Step::Tool(id) => [Some(StepNode::Tool(ToolNode::new(&run.tools[id]))), None],
            Step::Check(id) => [
                Some(StepNode::Check(CheckNode::new(run, &run.checks[id]))),
                None,
            ],
        });
        nodes.flatten()
    }
}
