//! Applies events to a [`Run`]. Events may come from a file, so one that makes no sense is dropped:
//! every id that a `Run` holds is in range.

use super::{
    Attempt, Call, CallId, CallStart, Check, CheckStart, Event, EventKind, Exchange, Owner,
    ReplySource, Retry, Run, Status, Step, Summary, Task, TaskId, TaskReport, TaskStart, TaskState,
    TimeSpan, ToolStart, ToolUse,
};
use crate::model::Reply;

impl FromIterator<Event> for Run {
    fn from_iter<I: IntoIterator<Item = Event>>(events: I) -> Self {
        let mut run = Self::default();
        events.into_iter().for_each(|event| run.apply(event));
        run
    }
}

impl Run {
    pub fn apply(&mut self, event: Event) {
        if self.summary.is_none() {
            self.elapsed_us = self.elapsed_us.max(event.at_us);
            self.fold(event.kind);
        }
    }

    /// Ends a run whose events stop short.
    pub fn interrupt(&mut self) {
        let error = Some("its process ended before the run did".to_owned());
        let summary = Summary {
            warnings: self.warnings.clone(),
            duration_ms: self.elapsed_us / 1000,
            usage: self.usage,
            ..Summary::unanswered(Status::Interrupted, error)
        };
        self.apply(Event {
            kind: EventKind::RunEnded(Box::new(summary)),
            at_us: self.elapsed_us,
        });
    }

    fn fold(&mut self, kind: EventKind) -> Option<()> {
        let now = self.elapsed_us;
        match kind {
            EventKind::RunStarted(header) if self.tasks.is_empty() => self.header = *header,
            EventKind::RunStarted(_) | EventKind::InputRejected { .. } => {}
            EventKind::RunEnded(summary) => {
                self.close(TaskId::ROOT, summary.status, None);
                self.summary = Some(*summary);
            }
            EventKind::Warning { message } => self.warnings.push(message),
            EventKind::InputValidated => self.input_validated = true,
            EventKind::ScopeWritten { scope } => self.scopes.push((now, scope)),

            EventKind::TaskPlanned(start) => self.plan_task(start)?,
            EventKind::TaskStarted { task } => {
                let task = self.tasks.get_mut(task.index())?;
                (task.state, task.span.start_us) = (TaskState::Running, now);
            }
            EventKind::TaskSkipped { task, reason } => {
                let task = self.tasks.get_mut(task.index())?;
                (task.state, task.error, task.span.end_us) =
                    (TaskState::Skipped, Some(reason), Some(now));
            }
            EventKind::TaskEnded {
                task,
                status,
                attempt,
                error,
            } => {
                let ended = self.tasks.get_mut(task.index())?;
                ended.delivered = attempt.filter(|attempt| *attempt < ended.attempts.len());
                self.close(task, status, error);
            }

            EventKind::TaskReported {
                task,
                failure,
                flags,
            } => {
                self.tasks.get_mut(task.index())?.report = Some(TaskReport {
                    at_us: now,
                    failure,
                    flags,
                });
            }

            EventKind::AttemptStarted {
                task,
                attempt,
                cause,
                feedback,
            } => {
                let attempts = &mut self
                    .tasks
                    .get_mut(task.index())
                    .filter(|task| task.attempts.len() == attempt)?
                    .attempts;
                attempts.push(Attempt {
                    cause,
                    feedback,
                    steps: Vec::new(),
                    answer: None,
                    shape: None,
                });
            }
            EventKind::AttemptAnswered {
                task,
                attempt,
                call,
                shape,
            } => {
                self.calls.get(call.index())?;
                let attempt = self
                    .tasks
                    .get_mut(task.index())?
                    .attempts
                    .get_mut(attempt)?;
                (attempt.answer, attempt.shape) = (Some(call), shape);
            }

            EventKind::CallStarted(start) => self.start_call(start)?,
            EventKind::CallSent { call, request } => {
                let call = self.open_call(call)?;
                call.reply = Reply::default();
                call.exchanges.push(Exchange {
                    request,
                    response: None,
                    retry: None,
                });
            }
            EventKind::CallText { call, text } => self.open_call(call)?.reply.text += &text,
            EventKind::CallReasoning { call, text } => {
                self.open_call(call)?.reply.reasoning += &text
            }
            EventKind::CallReceived { call, status, body } => {
                self.open_call(call)?.exchanges.last_mut()?.response = Some((status, body));
            }
            EventKind::CallRetrying {
                call,
                reason,
                wait_ms,
            } => {
                let due_us = now.saturating_add(wait_ms.saturating_mul(1000));
                self.open_call(call)?.exchanges.last_mut()?.retry = Some(Retry { reason, due_us });
            }
            EventKind::CallEnded { call, end } => {
                let call = self.open_call(call)?;
                (call.span.end_us, call.error, call.redacted) =
                    (Some(now), end.error, end.redacted);
                (call.reply, call.replied) = (end.reply?, true);
                let billed =
                    (call.start.source == ReplySource::Live).then_some(call.reply.usage)?;
                self.usage.add_tokens(&billed);
            }

            EventKind::ToolStarted(start) => self.start_tool(start)?,
            EventKind::ToolEnded { tool, end } => {
                let tool = self.tools.get_mut(tool.index())?;
                (tool.end, tool.span.end_us) = (Some(end), Some(now));
            }

            EventKind::CheckStarted(start) => self.start_check(start)?,
            EventKind::CheckEnded { check, verdict } => {
                let check = self.checks.get_mut(check.index())?;
                (check.gave_data, check.verdict, check.span.end_us) =
                    (verdict.is_none(), verdict, Some(now));
            }
        }
        Some(())
    }

    fn opening(&self) -> TimeSpan {
        TimeSpan {
            start_us: self.elapsed_us,
            end_us: None,
        }
    }

    fn open_call(&mut self, call: CallId) -> Option<&mut Call> {
        self.calls
            .get_mut(call.index())
            .filter(|call| call.span.is_open())
    }

    fn plan_task(&mut self, start: TaskStart) -> Option<()> {
        (start.task.index() == self.tasks.len()
            && start.parent.is_some() == (start.task > TaskId::ROOT))
            .then_some(())?;
        if let Some(parent) = start.parent {
            self.tasks
                .get_mut(parent.index())?
                .children
                .push(start.task);
        }
        self.tasks.push(Task {
            start,
            state: TaskState::Waiting,
            span: self.opening(),
            attempts: Vec::new(),
            delivered: None,
            error: None,
            checks: Vec::new(),
            children: Vec::new(),
            report: None,
        });
        Some(())
    }

    fn start_call(&mut self, start: CallStart) -> Option<()> {
        (start.call.index() == self.calls.len()).then_some(())?;
        self.attach(start.owner, Step::Call(start.call))?;
        self.usage.model_calls += usize::from(start.source == ReplySource::Live);
        self.calls.push(Call {
            start,
            span: self.opening(),
            exchanges: Vec::new(),
            reply: Reply::default(),
            replied: false,
            error: None,
            redacted: false,
        });
        Some(())
    }

    fn start_tool(&mut self, start: ToolStart) -> Option<()> {
        (start.tool.index() == self.tools.len()).then_some(())?;
        self.attach(start.owner, Step::Tool(start.tool))?;
        self.tools.push(ToolUse {
            start,
            span: self.opening(),
            end: None,
            steps: Vec::new(),
        });
        Some(())
    }

    fn start_check(&mut self, start: CheckStart) -> Option<()> {
        (start.check.index() == self.checks.len()
            && start.binding < self.header.snapshot.bindings.len())
        .then_some(())?;
        self.attach(start.owner, Step::Check(start.check))?;
        if start.owner.for_check.is_none() {
            self.tasks[start.owner.task].checks.push(start.check);
        }
        self.checks.push(Check {
            start,
            span: self.opening(),
            verdict: None,
            gave_data: false,
            steps: Vec::new(),
        });
        Some(())
    }

    /// Lists a step under the check, tool call or attempt that it was made for.
    fn attach(&mut self, owner: Owner, step: Step) -> Option<()> {
        let task = self.tasks.get_mut(owner.task.index())?;
        let attempt = owner
            .attempt
            .map(|attempt| task.attempts.get_mut(attempt).ok_or(()))
            .transpose()
            .ok()?;
        match (owner.for_check, owner.for_tool, attempt) {
            (Some(_), Some(_), _) => return None,
            (Some(check), None, _) => self.checks.get_mut(check.index())?.steps.push(step),
            (None, Some(tool), _) => self.tools.get_mut(tool.index())?.steps.push(step),
            (None, None, Some(attempt)) => attempt.steps.push(step),
            (None, None, None) => {}
        }
        Some(())
    }

    /// Ends a task, and whatever it had under way when it was cut short.
    fn close(&mut self, id: TaskId, status: Status, error: Option<String>) {
        let now = Some(self.elapsed_us);
        let Some(task) = self
            .tasks
            .get_mut(id.index())
            .filter(|task| task.span.is_open())
        else {
            return;
        };
        task.state = if task.state == TaskState::Waiting {
            TaskState::Skipped
        } else {
            TaskState::Ended(status)
        };
        (task.error, task.span.end_us) = (error, now);
        let below = if status == Status::Interrupted {
            status
        } else {
            Status::Cancelled
        };
        for child in task.children.clone() {
            self.close(child, below, None);
        }
        let calls = self
            .calls
            .iter_mut()
            .map(|call| (call.start.owner, &mut call.span));
        let tools = self
            .tools
            .iter_mut()
            .map(|tool| (tool.start.owner, &mut tool.span));
        let checks = self
            .checks
            .iter_mut()
            .map(|check| (check.start.owner, &mut check.span));
        for (_, span) in calls
            .chain(tools)
            .chain(checks)
            .filter(|(owner, _)| owner.task == id)
        {
            span.end_us = span.end_us.or(now);
        }
    }
}
