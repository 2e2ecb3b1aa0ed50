//! A headless run's progress, warnings and conclusion, on standard error.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::report::progress;
use crate::run::{Event, EventKind, Run, Summary};
use crate::text::visible;

pub struct ProgressLines {
    run: Run,
    /// There is a spinner, and a line for each milestone, only on a terminal.
    spinner: Option<ProgressBar>,
    quiet: bool,
}

impl ProgressLines {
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
        let line = match &event.kind {
            EventKind::Warning { message } => Some(progress::warning(message)),
            kind if self.spinner.is_some() => progress::milestone(&self.run, kind),
            _ => None,
        };
        if let Some(line) = line {
            self.aside(|| output::note(&line));
        }
        // Requests repeat the conversation, and nothing here reads them or the streamed text.
        if matches!(
            event.kind,
            EventKind::CallSent { .. }
                | EventKind::CallText { .. }
                | EventKind::CallReasoning { .. }
        ) {
            return;
        }
        self.run.apply(event);
        if let Some(spinner) = &self.spinner {
            spinner.set_message(visible(&progress::activity(&self.run)).into_owned());
        }
    }

    pub fn clear(&self) {
        if let Some(spinner) = &self.spinner {
            spinner.finish_and_clear();
        }
    }

    pub fn conclude(&self, summary: &Summary) {
        let mut lines = progress::errors(&self.run, summary);
        if !self.quiet {
            lines.push(progress::closing(&self.run, summary));
        }
        for line in lines {
            output::note(&line);
        }
    }
}
