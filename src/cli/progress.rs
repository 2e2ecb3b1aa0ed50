//! A headless run's progress, warnings and conclusion, on standard error.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::gate::{BindingMode, Outcome};
use crate::report::Span;
use crate::run::{Event, EventKind, Run, Status, Summary, TaskId, TaskState};
use crate::text::{counted, duration, glimpse, visible};

pub struct Progress {
    run: Run,
    /// Only on a terminal.
    spinner: Option<ProgressBar>,
    quiet: bool,
}

impl Progress {
    pub fn new(quiet: bool) -> Self {
        let spinner = (!quiet && io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
                .expect("a fixed template");
            let spinner = ProgressBar::new_spinner().with_style(style);
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinner
        });
        Self {
            run: Run::default(),
            spinner,
            quiet,
        }
    }

    /// Writes something else to the terminal without tearing the spinner.
    pub fn aside<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.spinner {
            Some(spinner) => spinner.suspend(write),
            None => write(),
        }
    }

    pub fn take(&mut self, event: Event) {
        if let Some(line) = self.line_for(&event.kind) {
            self.aside(|| output::note(&line));
        }
        // Requests repeat the conversation, and nothing here reads them.
        if !matches!(
            event.kind,
            EventKind::CallSent { .. }
                | EventKind::CallText { .. }
                | EventKind::CallReasoning { .. }
        ) {
            self.run.apply(event);
            self.spinner
                .iter()
                .for_each(|spinner| spinner.set_message(visible(&self.activity()).into_owned()));
        }
    }

    pub fn clear(&self) {
        self.spinner.iter().for_each(ProgressBar::finish_and_clear);
    }

    pub fn conclude(&self, summary: &Summary) {
        if let Some(error) = &summary.error {
            output::note(&format!("error: {error}"));
        }
        let last_shape = self
            .run
            .tasks
            .first()
            .and_then(|root| root.attempts.last()?.shape.as_ref());
        for error in last_shape
            .iter()
            .filter(|_| summary.status == Status::Invalid)
            .flat_map(|shape| &shape.errors)
        {
            let rule = error
                .rule
                .as_ref()
                .map(|rule| format!(" ({})", rule.location))
                .unwrap_or_default();
            output::note(&format!("  {error}{rule}"));
        }
        if !self.quiet {
            if summary.output.is_some()
                && summary.status != Status::Rejected
                && !summary.never_fired.is_empty()
            {
                output::note(&format!(
                    "note: never fired: {}",
                    summary.never_fired.join(", ")
                ));
            }
            let (status, usage) = (summary.status, summary.usage);
            let mut facts = vec![
                Span::status(Some(status), summary.checked).text,
                counted(usage.model_calls, "model call"),
                format!("{} tokens", usage.tokens()),
                duration(summary.duration_ms * 1000),
            ];
            facts.extend(self.run.labels());
            facts.push(format!("run {}", &self.run.header.run_id));
            output::note(&facts.join(" · "));
        }
    }

    fn line_for(&self, kind: &EventKind) -> Option<String> {
        let agent = |task: TaskId| &self.run.tasks[task].start.agent;
        let brief = |text: &str| glimpse(text, 160);
        match kind {
            EventKind::Warning { message } => Some(format!("warning: {message}")),
            _ if self.spinner.is_none() => None,
            EventKind::AttemptAnswered {
                task,
                shape: Some(shape),
                ..
            } => Some(match shape.errors.first() {
                None => format!("✓ {} · output_schema", agent(*task)),
                Some(error) => format!(
                    "✗ {} · output_schema: {}",
                    agent(*task),
                    brief(&error.to_string())
                ),
            }),
            EventKind::CheckEnded {
                check,
                verdict: Some(verdict),
            } => {
                let check = Some(&self.run.checks[*check])
                    .filter(|check| check.start.owner.for_check.is_none())?;
                let binding = self.run.binding_of(check);
                let advisory = if binding.mode == BindingMode::Advisory {
                    " (advisory)"
                } else {
                    ""
                };
                let why = if verdict.outcome == Outcome::Pass {
                    String::new()
                } else {
                    format!(": {}", brief(&verdict.reasoning))
                };
                let (mark, agent) = (verdict.outcome.mark(), agent(check.start.owner.task));
                Some(format!(
                    "{mark} {agent} · {} {}{advisory}{why}",
                    binding.trigger, binding.skill
                ))
            }
            EventKind::CallRetrying {
                call,
                reason,
                wait_ms,
            } => {
                let speaker = &self.run.calls[*call].start.speaker;
                Some(format!(
                    "↻ {speaker} · trying again in {}: {}",
                    duration(wait_ms * 1000),
                    brief(reason)
                ))
            }
            EventKind::TaskEnded {
                task,
                error: Some(error),
                ..
            } if *task > TaskId::ROOT => Some(format!("! {} · {}", agent(*task), brief(error))),
            _ => None,
        }
    }

    fn activity(&self) -> String {
        let calls = self
            .run
            .calls
            .iter()
            .filter(|call| call.span.is_open())
            .map(|call| call.start.speaker.as_str());
        let tools = self
            .run
            .tools
            .iter()
            .filter(|tool| tool.span.is_open())
            .map(|tool| tool.start.name.as_str());
        let waiting = self
            .run
            .tasks
            .iter()
            .filter(|task| task.state == TaskState::Waiting)
            .count();
        let busy = calls.chain(tools).collect::<Vec<_>>().join(", ");
        if waiting == 0 {
            busy
        } else {
            format!("{busy} · {} waiting", counted(waiting, "task"))
        }
    }
}
