//! The list of stored runs, and the task that keeps it up to date.

use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch;

use super::query::{LIVENESS_PERIOD, read_history};
use crate::run::Origin;
use crate::store::{Filter, History, HistoryWatch, RunRow};
use crate::tui::base::{ActionError, Background, BackgroundResult, Mailer, Pane, Screen};
use crate::tui::dialogs::LinePrompt;

/// Older runs than these are reached with a filter.
const MOST_LISTED: usize = 1000;
/// A busy history is listed again no more often than this.
const LISTING_PAUSE: Duration = Duration::from_millis(50);

pub struct RunList {
    /// There are no rows until the history has first been read.
    rows: Option<Vec<RunRow>>,
    filter: String,
    /// When the newest run that has been listed started. A later one has just arrived.
    newest_seen_ms: i64,
    /// Pulses whenever any process writes to the history.
    changed: watch::Sender<()>,
    /// Wakes the listing task, with the filter to use.
    filter_sender: watch::Sender<String>,
    _watch: Option<HistoryWatch>,
}

impl Default for RunList {
    fn default() -> Self {
        Self {
            rows: None,
            filter: String::new(),
            newest_seen_ms: Timestamp::now().as_millisecond(),
            changed: watch::Sender::default(),
            filter_sender: watch::Sender::default(),
            _watch: None,
        }
    }
}

impl RunList {
    /// Sends `RunsListed` now, and again after every change, until the inspector quits.
    pub fn watching(history: History, background: &Background) -> Self {
        let list = Self::default();
        let pulse = list.changed.clone();
        let watch = history.watch(move || pulse.send_replace(()));
        let filter = list.filter_sender.subscribe();
        let listing = keep_listing(history, list.changes(), filter, background.mailer());
        let stop = background.token();
        background.spawn(async move {
            stop.run_until_cancelled(listing).await;
        });
        Self {
            _watch: Some(watch),
            ..list
        }
    }

    pub fn rows(&self) -> &[RunRow] {
        self.rows.as_deref().unwrap_or_default()
    }

    pub fn selected(&self, screen: &Screen) -> Option<&RunRow> {
        self.rows().get(screen.cursor(Pane::Runs).selected)
    }

    /// Moves the selection to a run, if it is listed.
    pub fn select(&self, screen: &mut Screen, run_id: &str) {
        if let Some(row) = self.rows().iter().position(|row| row.run_id == run_id) {
            screen.cursor_mut(Pane::Runs).selected = row;
        }
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn filter_prompt(&self) -> LinePrompt {
        LinePrompt::new("filter by topology, status, id or input", &self.filter)
    }

    pub fn set_filter(&mut self, screen: &mut Screen, words: String) {
        self.filter = words.trim().to_owned();
        self.filter_sender.send_replace(words);
        screen.cursor_mut(Pane::Runs).selected = 0;
    }

    /// Takes a new listing, and gives the id of a run that somebody has just started, if any.
    pub fn take_rows(&mut self, screen: &mut Screen, rows: Vec<RunRow>) -> Option<String> {
        let selected = self.selected(screen).map(|row| &row.run_id);
        let cursor = screen.cursor_mut(Pane::Runs);
        // A selection at the top stays there. Any other stays with its run.
        if cursor.selected > 0 {
            cursor.selected = rows
                .iter()
                .position(|row| Some(&row.run_id) == selected)
                .unwrap_or(0);
        }
        let newest = self.rows.insert(rows).first()?;
        if newest.started_ms <= self.newest_seen_ms || !self.filter.is_empty() {
            return None;
        }
        self.newest_seen_ms = newest.started_ms;
        match newest.origin {
            Origin::Server { .. } | Origin::Direct => Some(newest.run_id.clone()),
            _ => None,
        }
    }

    pub(super) fn has_been_read(&self) -> bool {
        self.rows.is_some()
    }

    pub(super) fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }
}

async fn keep_listing(
    history: History,
    mut changes: watch::Receiver<()>,
    mut words: watch::Receiver<String>,
    mailer: Mailer,
) {
    loop {
        let history = history.clone();
        let filter = Filter {
            words: words.borrow_and_update().clone(),
            ..Filter::default()
        };
        let rows = read_history(move || history.list(&filter, MOST_LISTED)).await;
        let any_live = rows.iter().flatten().any(|row| row.status.is_none());
        mailer.send(match rows {
            Ok(rows) => BackgroundResult::RunsListed(rows),
            Err(error) => BackgroundResult::Failed(ActionError::HistoryUnreadable(error)),
        });
        tokio::time::sleep(LISTING_PAUSE).await;
        tokio::select! {
            _ = changes.changed() => {}
            _ = words.changed() => {}
            () = tokio::time::sleep(LIVENESS_PERIOD), if any_live => {}
        }
    }
}
