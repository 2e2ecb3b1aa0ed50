//! Stored runs: listing them, opening one, following another process's, and comparing two.

use std::rc::Rc;
use std::time::Duration;

use super::{Attempted, navigate, running, watching};
use crate::report::diff_runs;
use crate::run::{Origin, Run, TaskId};
use crate::session::{redacted_run, redacted_tail};
use crate::store::{self, Filter, History, HistoryWatch, RunRow};
use crate::tui::jobs::{Jobs, Lane};
use crate::tui::keys::{Action, key_of};
use crate::tui::state::{App, Feed, Node, Pane, Shown, Topic, View};
use crate::tui::text::{Styled, Tone};

/// A filter reaches the older ones.
const MOST_LISTED: usize = 1000;
/// A busy history is listed again no more often than this.
const LISTING_PAUSE: Duration = Duration::from_millis(50);
/// A killed writer makes no change to wake its follower, so the follower also looks by itself.
const LIVENESS_PERIOD: Duration = Duration::from_millis(500);

async fn read<T: Send + 'static>(
    query: impl FnOnce() -> Result<T, store::Error> + Send + 'static,
) -> Result<T, String> {
    let outcome = tokio::task::spawn_blocking(query).await;
    outcome
        .map_err(|error| error.to_string())?
        .map_err(|error| error.to_string())
}

/// Keeps the Runs pane up to date for as long as the inspector is open.
pub fn start_listing(history: History, jobs: &Jobs) -> HistoryWatch {
    let pulse = jobs.history_changed.clone();
    let guard = history.watch(move || pulse.send_replace(()));
    let (mut changed, mut filter) = (
        jobs.history_changed.subscribe(),
        jobs.run_filter.subscribe(),
    );
    let mailer = jobs.mailer.clone();
    let listing = async move {
        loop {
            let (history, words) = (history.clone(), filter.borrow_and_update().clone());
            let rows = read(move || {
                history.list(
                    &Filter {
                        words,
                        ..Filter::default()
                    },
                    MOST_LISTED,
                )
            })
            .await;
            let any_live = rows.iter().flatten().any(|row| row.status.is_none());
            mailer.then(|app, jobs| take_rows(app, jobs, rows));
            tokio::time::sleep(LISTING_PAUSE).await;
            tokio::select! {
                _ = changed.changed() => {}
                _ = filter.changed() => {}
                () = tokio::time::sleep(LIVENESS_PERIOD), if any_live => {}
            }
        }
    };
    let stop = jobs.token();
    jobs.spawn(async move { _ = stop.run_until_cancelled(listing).await });
    guard
}

fn take_rows(app: &mut App, jobs: &mut Jobs, rows: Result<Vec<RunRow>, String>) {
    let rows = match rows {
        Ok(rows) => rows,
        Err(error) => {
            return app.notify(format!("The history cannot be read: {error}"), Tone::Warn);
        }
    };
    let selected = app.selected_run().map(|row| row.run_id.clone());
    let cursor = app.screen.cursor_mut(Pane::Runs);
    if cursor.selected > 0 {
        cursor.selected = rows
            .iter()
            .position(|row| Some(&row.run_id) == selected.as_ref())
            .unwrap_or(0);
    }
    let Some(project) = &mut app.project else {
        return;
    };
    let newest = rows
        .first()
        .filter(|row| row.started_ms > project.newest_seen_ms && project.filter.is_empty());
    let arrival = newest
        .filter(|row| matches!(row.origin, Origin::Server | Origin::Direct))
        .map(|row| row.run_id.clone());
    project.newest_seen_ms = newest.map_or(project.newest_seen_ms, |row| row.started_ms);
    project.runs = Some(rows);
    // Someone who has only been watching wants to see the new run; someone who is reading does not.
    let is_watching = matches!(app.shown.feed, Feed::Preview | Feed::Arrived)
        && app.shown.is_following()
        && !app.shown.is_live();
    if let Some(run_id) =
        arrival.filter(|_| is_watching && app.own.is_none() && app.overlay.is_none())
    {
        open(app, jobs, run_id, Feed::Arrived, None);
    }
}

pub fn set_filter(app: &mut App, jobs: &Jobs, words: String) {
    if let Some(project) = &mut app.project {
        project.filter = words.trim().to_owned();
        jobs.run_filter.send_replace(words);
        app.screen.cursor_mut(Pane::Runs).selected = 0;
    }
}

pub fn open_selected(app: &mut App, jobs: &mut Jobs) -> Attempted {
    let run_id = app
        .selected_run()
        .ok_or("There is no run to open.")?
        .run_id
        .clone();
    match &app.own {
        Some(own) if own.id == run_id => running::follow(app, jobs),
        _ => open(app, jobs, run_id, Feed::Stored, None),
    }
    Ok(())
}

/// Shows a stored run at `place`, a task and an attempt, and follows it while it is being written.
pub fn open(
    app: &App,
    jobs: &mut Jobs,
    run_id: String,
    feed: Feed,
    place: Option<(TaskId, usize)>,
) {
    let Some(session) = app.project.as_ref().map(|project| project.session.clone()) else {
        return;
    };
    let (cancel, mailer, mut changed) = (
        jobs.take_lane(Lane::Open),
        jobs.mailer.clone(),
        jobs.history_changed.subscribe(),
    );
    let stop = cancel.clone();
    let following = async move {
        let tail = async |cursor| {
            let (session, run_id) = (session.clone(), run_id.clone());
            read(move || redacted_tail(&session, &run_id, cursor)).await
        };
        let first = tail(store::Cursor::default()).await?;
        let (mut cursor, mut live, mut run) =
            (first.cursor, first.live, Run::from_iter(first.events));
        if !live {
            run.interrupt();
        }
        mailer.then_unless(&cancel, move |app, jobs| {
            let place = place.filter(|(task, _)| task.index() < run.tasks.len());
            watching::replace_shown(app, jobs, Shown::new(run, feed));
            if let Some((task, attempt)) = place {
                navigate::show(app, Node::Task(task), Some(attempt));
            }
        });
        while live {
            _ = tokio::time::timeout(LIVENESS_PERIOD, changed.changed()).await;
            let more = tail(cursor).await?;
            (cursor, live) = (more.cursor, more.live);
            mailer.then_unless(&cancel, move |app, _| {
                more.events
                    .into_iter()
                    .for_each(|event| running::apply_to_shown(app, event));
                if !live {
                    app.shown.interrupt();
                }
            });
        }
        Ok::<(), String>(())
    };
    let mailer = jobs.mailer.clone();
    jobs.spawn(async move {
        if let Some(Err(error)) = stop.run_until_cancelled(following).await {
            mailer.then(move |app, _| {
                app.notify(format!("The run cannot be read: {error}"), Tone::Warn)
            });
        }
    });
}

pub fn next_broken(app: &mut App, jobs: &mut Jobs) -> Attempted {
    let (found, walked) = app
        .project_mut()?
        .recheck
        .as_mut()
        .ok_or("No schema edit breaks or mends a stored output.")?;
    *walked = *walked % (found.newly_failing.len() + found.newly_passing.len()) + 1;
    let Some(changed) = found
        .newly_failing
        .iter()
        .chain(&found.newly_passing)
        .nth(*walked - 1)
    else {
        return Ok(());
    };
    let (run_id, place) = (changed.run_id.clone(), (changed.task, changed.attempt));
    app.screen.view = View::Answer;
    let row = app
        .project()?
        .runs()
        .iter()
        .position(|row| row.run_id == run_id);
    if let Some(row) = row {
        app.screen.cursor_mut(Pane::Runs).selected = row;
    }
    open(app, jobs, run_id, Feed::Stored, Some(place));
    Ok(())
}

pub fn diff(app: &mut App, jobs: &mut Jobs) -> Attempted {
    running::finished(app)?;
    let (project, header) = (app.project()?, &app.shown.run.header);
    let selected = app
        .selected_run()
        .filter(|row| app.screen.focus == Pane::Runs && row.run_id != header.run_id);
    let source = match &header.origin {
        Origin::Rerun { of } | Origin::Fork { of, .. } | Origin::Rejudge { of } => Some(of),
        _ => None,
    };
    let earlier = || {
        project
            .runs()
            .iter()
            .find(|row| row.topology == header.topology && row.started_ms < header.started_ms)
    };
    let other = selected
        .map(|row| &row.run_id)
        .or(source)
        .or_else(|| Some(&earlier()?.run_id));
    let other = other
        .ok_or(format!(
            "There is no earlier run of this topology. Select one in Runs, and press {}.",
            key_of(Action::DiffRuns)
        ))?
        .clone();
    let (session, shown) = (project.session.clone(), header.run_id.clone());
    let compare = move |_: &_| {
        let mut runs = [
            redacted_run(&session, &other)?,
            redacted_run(&session, &shown)?,
        ];
        runs.sort_by_key(|run| run.header.started_ms);
        Ok::<Styled, store::Error>(
            diff_runs(&session.history(), &runs[0], &runs[1])
                .redacted(&session.redactor())
                .into(),
        )
    };
    jobs.compute(Lane::Report, compare, |app, _, outcome| match outcome {
        Ok(text) => app.present(Topic::Report {
            title: "Diff of two runs".to_owned(),
            text: Rc::new(text),
        }),
        Err(error) => app.notify(error.to_string(), Tone::Warn),
    });
    Ok(())
}
