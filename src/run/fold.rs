//! Applies events to a [`Run`].
//!
//! Events may come from a stranger's file, so one that does not fit the run so far is dropped.
//! Every id that a `Run` holds is therefore in range, and views can index with it.

use super::{
    Approval, ApprovalStart, ApprovalSubject, Attempt, Call, CallEnd, CallId, CallStart, Cause,
    Check, CheckId, CheckStart, Event, EventKind, Exchange, Feedback, Given, Owner, ReplySource,
    Retry, Run, Source, SourceKind, Status, Step, Summary, Task, TaskId, TaskReport, TaskStart,
    TaskState, TimeSpan, ToolStart, ToolUse,
};
use crate::model::Reply;

/// Why an event does not fit the run so far.
enum Misfit {
    /// It refers to something that no earlier event introduced.
    UnknownId,
    /// It introduces an id out of turn, or comes too late for what it refers to.
    OutOfOrder,
    /// It is the kind of event that no run holds, or it contradicts itself.
    Impossible,
}

type Folded = Result<(), Misfit>;

impl FromIterator<Event> for Run {
    fn from_iter<I: IntoIterator<Item = Event>>(events: I) -> Self {
        let mut run = Self::default();
        for event in events {
            run.apply(event);
        }
        run
    }
}

impl Run {
    pub fn apply(&mut self, event: Event) {
        if self.summary.is_some() {
            return;
        }
        self.elapsed_us = self.elapsed_us.max(event.at_us);
        // An event that does not fit has changed nothing, and the rest of the run is still of use.
        _ = self.fold(event.kind);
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

    fn fold(&mut self, kind: EventKind) -> Folded {
        let now = self.elapsed_us;
        match kind {
            EventKind::RunStarted(header) if self.tasks.is_empty() => self.header = *header,
            EventKind::RunStarted(_) => return Err(Misfit::OutOfOrder),
            EventKind::InputRejected { .. } => return Err(Misfit::Impossible),
            EventKind::RunEnded(summary) => {
                if !self.tasks.is_empty() {
                    self.close(TaskId::ROOT, summary.status, None);
                }
                self.summary = Some(*summary);
            }
            EventKind::Warning { message } => self.warnings.push(message),
            EventKind::InputValidated => self.input_validated = true,
            EventKind::SourceAdded(source) => self.add_source(source)?,
            EventKind::ScopeWritten { scope } => self.scopes.push(scope),

            EventKind::TaskPlanned(start) => self.plan_task(start)?,
            EventKind::TaskStarted { task, builds_on } => {
                all_known(&self.tasks, builds_on.iter().copied())?;
                all_known(&self.tasks, [task])?;
                self.holdings.start_task(task, &builds_on);
                let task = &mut self.tasks[task];
                task.state = TaskState::Running;
                task.span.start_us = now;
                task.builds_on = builds_on;
            }
            EventKind::TaskSkipped { task, reason } => {
                let task = find(&mut self.tasks, task)?;
                task.state = TaskState::Skipped;
                task.error = Some(reason);
                task.span.end_us = Some(now);
            }
            EventKind::TaskEnded {
                task,
                status,
                attempt,
                error,
            } => {
                let ended = find(&mut self.tasks, task)?;
                ended.delivered = attempt.filter(|attempt| *attempt < ended.attempts.len());
                self.close(task, status, error);
            }
            EventKind::TaskReported {
                task,
                failure,
                flags,
            } => {
                find(&mut self.tasks, task)?.report = Some(TaskReport { failure, flags });
            }

            EventKind::AttemptStarted {
                task,
                attempt,
                cause,
                feedback,
                objections,
            } => {
                self.start_attempt(task, attempt, cause, feedback, objections)?;
            }
            EventKind::FeedbackGiven {
                task,
                attempt,
                feedback,
                objections,
            } => {
                find(&mut find(&mut self.tasks, task)?.attempts, attempt)?;
                self.add_feedback(Feedback {
                    task,
                    attempt,
                    text: feedback,
                    objections,
                })?;
            }
            EventKind::AttemptAnswered {
                task,
                attempt,
                call,
                shape,
                evidence,
            } => {
                all_known(&self.calls, [call])?;
                self.knows_all_of(&evidence)?;
                let attempt = find(&mut find(&mut self.tasks, task)?.attempts, attempt)?;
                attempt.answer = Some(call);
                attempt.shape = shape;
                attempt.evidence = *evidence;
            }

            EventKind::CallStarted(start) => self.start_call(*start)?,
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
                self.latest_exchange(call)?.response = Some((status, body));
            }
            EventKind::CallRetrying {
                call,
                reason,
                wait_ms,
            } => {
                let due_us = now.saturating_add(wait_ms.saturating_mul(1000));
                self.latest_exchange(call)?.retry = Some(Retry { reason, due_us });
            }
            EventKind::CallEnded { call, end } => self.end_call(call, *end)?,

            EventKind::ToolStarted(start) => self.start_tool(start)?,
            EventKind::ToolEnded { tool, end } => {
                let tool = find(&mut self.tools, tool)?;
                tool.end = Some(end);
                tool.span.end_us = Some(now);
            }

            EventKind::ApprovalAsked(start) => self.ask_approval(start)?,
            EventKind::ApprovalAnswered { approval, answer } => {
                find(&mut self.approvals, approval)?.answer = Some(answer);
            }

            EventKind::CheckStarted(start) => self.start_check(*start)?,
            EventKind::CheckEnded { check, verdict } => {
                let check = find(&mut self.checks, check)?;
                check.gave_data = verdict.is_none();
                check.verdict = verdict;
                check.span.end_us = Some(now);
            }
        }
        Ok(())
    }

    fn starting_now(&self) -> TimeSpan {
        TimeSpan {
            start_us: self.elapsed_us,
            end_us: None,
        }
    }

    fn knows_all_of(&self, given: &Given) -> Folded {
        all_known(&self.sources, given.sources.iter().copied())?;
        all_known(&self.tools, given.tools.iter().copied())?;
        all_known(&self.tasks, given.tasks.iter().copied())?;
        all_known(&self.scopes, given.scope)
    }

    fn add_source(&mut self, source: Source) -> Folded {
        is_next(&self.sources, source.source)?;
        if let SourceKind::Tool { tool, .. } = source.kind {
            let task = find(&mut self.tools, tool)?.start.owner.task;
            self.holdings.add_result(task, tool, source.source);
        }
        self.sources.push(source);
        Ok(())
    }

    fn plan_task(&mut self, start: TaskStart) -> Folded {
        is_next(&self.tasks, start.task)?;
        all_known(&self.calls, start.planned_by)?;
        if start.parent.is_none() != (start.task == TaskId::ROOT) {
            return Err(Misfit::Impossible);
        }
        if let Some(parent) = start.parent {
            find(&mut self.tasks, parent)?.children.push(start.task);
        }
        self.holdings.plan_task(start.parent);
        self.tasks.push(Task {
            start,
            state: TaskState::Waiting,
            span: self.starting_now(),
            builds_on: Vec::new(),
            attempts: Vec::new(),
            delivered: None,
            error: None,
            checks: Vec::new(),
            reviews: Vec::new(),
            children: Vec::new(),
            report: None,
        });
        Ok(())
    }

    fn start_attempt(
        &mut self,
        task: TaskId,
        attempt: usize,
        cause: Cause,
        feedback: Option<String>,
        objections: Vec<CheckId>,
    ) -> Folded {
        is_next(&find(&mut self.tasks, task)?.attempts, attempt)?;
        if let Some(text) = &feedback
            && !objections.is_empty()
        {
            self.add_feedback(Feedback {
                task,
                attempt,
                text: text.clone(),
                objections,
            })?;
        }
        self.tasks[task].attempts.push(Attempt {
            cause,
            feedback,
            steps: Vec::new(),
            answer: None,
            shape: None,
            evidence: Given::default(),
        });
        Ok(())
    }

    fn add_feedback(&mut self, feedback: Feedback) -> Folded {
        all_known(&self.checks, feedback.objections.iter().copied())?;
        for check in &feedback.objections {
            self.checks[*check].feedback = Some(self.feedback.len());
        }
        self.feedback.push(feedback);
        Ok(())
    }

    fn start_call(&mut self, start: CallStart) -> Folded {
        is_next(&self.calls, start.call)?;
        all_known(&self.calls, start.continues)?;
        all_known(&self.checks, start.retry_for.iter().copied())?;
        if let Some(given) = &start.given {
            self.knows_all_of(given)?;
        }
        self.attach(start.owner, Step::Call(start.call))?;
        if start.source == ReplySource::Live {
            self.usage.model_calls += 1;
        }
        self.holdings.start_call(&start);
        self.calls.push(Call {
            sources_held: self.holdings.of(start.owner.task).len(),
            start,
            span: self.starting_now(),
            exchanges: Vec::new(),
            reply: Reply::default(),
            replied: false,
            error: None,
            redacted: false,
        });
        Ok(())
    }

    fn open_call(&mut self, call: CallId) -> Result<&mut Call, Misfit> {
        let call = find(&mut self.calls, call)?;
        if call.span.is_open() {
            Ok(call)
        } else {
            Err(Misfit::OutOfOrder)
        }
    }

    fn latest_exchange(&mut self, call: CallId) -> Result<&mut Exchange, Misfit> {
        self.open_call(call)?
            .exchanges
            .last_mut()
            .ok_or(Misfit::OutOfOrder)
    }

    fn end_call(&mut self, call: CallId, end: CallEnd) -> Folded {
        let now = self.elapsed_us;
        let call = self.open_call(call)?;
        call.span.end_us = Some(now);
        call.error = end.error;
        call.redacted = end.redacted;
        if let Some(reply) = end.reply {
            let usage = reply.usage;
            call.reply = reply;
            call.replied = true;
            if call.start.source == ReplySource::Live {
                self.usage.add_tokens(&usage);
            }
        }
        Ok(())
    }

    fn start_tool(&mut self, start: ToolStart) -> Folded {
        is_next(&self.tools, start.tool)?;
        all_known(&self.calls, start.request.map(|request| request.call))?;
        self.attach(start.owner, Step::Tool(start.tool))?;
        self.tools.push(ToolUse {
            start,
            span: self.starting_now(),
            approval: None,
            end: None,
            steps: Vec::new(),
        });
        Ok(())
    }

    fn ask_approval(&mut self, start: ApprovalStart) -> Folded {
        is_next(&self.approvals, start.approval)?;
        let ApprovalSubject::Tool { tool, .. } = start.subject;
        find(&mut self.tools, tool)?.approval = Some(start.approval);
        self.approvals.push(Approval {
            start,
            answer: None,
        });
        Ok(())
    }

    fn start_check(&mut self, start: CheckStart) -> Folded {
        is_next(&self.checks, start.check)?;
        all_known(&self.header.snapshot.bindings, [start.binding])?;
        all_known(&self.tasks, start.judges.iter().copied())?;
        if let Some(given) = &start.given {
            self.knows_all_of(given)?;
        }
        self.attach(start.owner, Step::Check(start.check))?;
        if start.owner.for_check.is_none() {
            self.tasks[start.owner.task].checks.push(start.check);
            for judged in &start.judges {
                self.tasks[*judged].reviews.push(start.check);
            }
        }
        self.checks.push(Check {
            start,
            span: self.starting_now(),
            verdict: None,
            gave_data: false,
            steps: Vec::new(),
            feedback: None,
        });
        Ok(())
    }

    /// Lists a step under the check, tool call or attempt that it was made for.
    fn attach(&mut self, owner: Owner, step: Step) -> Folded {
        let task = find(&mut self.tasks, owner.task)?;
        all_known(&task.attempts, owner.attempt)?;
        match (owner.for_check, owner.for_tool, owner.attempt) {
            (Some(_), Some(_), _) => return Err(Misfit::Impossible),
            (Some(check), None, _) => find(&mut self.checks, check)?.steps.push(step),
            (None, Some(tool), _) => find(&mut self.tools, tool)?.steps.push(step),
            (None, None, Some(attempt)) => task.attempts[attempt].steps.push(step),
            (None, None, None) => {}
        }
        Ok(())
    }

    /// Ends a task, and whatever it had under way when it was cut short.
    fn close(&mut self, id: TaskId, status: Status, error: Option<String>) {
        let now = Some(self.elapsed_us);
        let task = &mut self.tasks[id];
        if !task.span.is_open() {
            return;
        }
        task.state = match task.state {
            TaskState::Waiting => TaskState::Skipped,
            _ => TaskState::Ended(status),
        };
        task.error = error;
        task.span.end_us = now;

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
        for (owner, span) in calls.chain(tools).chain(checks) {
            if owner.task == id && span.is_open() {
                span.end_us = now;
            }
        }
    }
}

fn find<T>(list: &mut [T], id: impl Into<usize>) -> Result<&mut T, Misfit> {
    list.get_mut(id.into()).ok_or(Misfit::UnknownId)
}

fn all_known<T>(list: &[T], ids: impl IntoIterator<Item = impl Into<usize>>) -> Folded {
    let mut indices = ids.into_iter().map(Into::into);
    if indices.all(|index| index < list.len()) {
        Ok(())
    } else {
        Err(Misfit::UnknownId)
    }
}

fn is_next<T>(list: &[T], id: impl Into<usize>) -> Folded {
    if id.into() == list.len() {
        Ok(())
    } else {
        Err(Misfit::OutOfOrder)
    }
}
