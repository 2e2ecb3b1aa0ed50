//! Starting, following and stopping this process's own runs.

use std::sync::Arc;
use std::time::Instant;

use super::{Attempted, editing, report, watching};
use crate::engine::{ApprovalRequest, Approvals};
use crate::run::{Event, EventKind, Origin, ReplySource, TaskId};
use crate::session::{Refusal, RunRequest, fork_request, rejudge_request, rerun_request};
use crate::tui::jobs::{Jobs, Lane, Message};
use crate::tui::keys::{Action, key_of};
use crate::tui::state::{App, Effect, Feed, OwnRun, Pane, Shown};
use crate::tui::text::Scroll;

pub fn run_now(app: &mut App, jobs: &mut Jobs, topology: String, input: String) -> Attempted {
    start(
        app,
        jobs,
        RunRequest {
            topology,
            input,
            ..RunRequest::default()
        },
    )
}

pub fn rerun(app: &mut App, jobs: &mut Jobs) -> Attempted {
    finished(app)?;
    match &app.shown.run.header.origin {
        Origin::Rejudge { of } => rerun_stored(app, jobs, of.clone()),
        _ => start(app, jobs, rerun_request(&app.shown.run)?),
    }
}

fn rerun_stored(app: &App, jobs: &mut Jobs, run_id: String) -> Attempted {
    let history = app.project()?.session.history();
    let prepare = move |_: &_| {
        let mut run = history
            .load_without_bodies(&run_id)
            .map_err(|error| error.to_string())?;
        while let Origin::Rejudge { of } = &run.header.origin {
            run = history
                .load_without_bodies(of)
                .map_err(|error| error.to_string())?;
        }
        rerun_request(&run)
    };
    jobs.compute(Lane::Open, prepare, |app, jobs, request| {
        let outcome = request.and_then(|request| start(app, jobs, request));
        report(app, outcome);
    });
    Ok(())
}

pub fn fork(app: &mut App, jobs: &mut Jobs) -> Attempted {
    fork_from(app, jobs, forkable(app)?, None)
}

pub fn fork_from(
    app: &mut App,
    jobs: &mut Jobs,
    (task, attempt): (TaskId, usize),
    typed: Option<String>,
) -> Attempted {
    start(
        app,
        jobs,
        fork_request(&app.shown.run, task, attempt, typed)?,
    )
}

pub fn rejudge(app: &mut App, jobs: &mut Jobs) -> Attempted {
    let (task, attempt) = forkable(app)?;
    start(
        app,
        jobs,
        rejudge_request(&app.project()?.workspace, &app.shown.run, task, attempt)?,
    )
}

/// The selected attempt of a run that has ended.
pub fn forkable(app: &App) -> Result<(TaskId, usize), String> {
    finished(app)?;
    let (task, attempt) = app
        .shown
        .attempt()
        .ok_or("This agent has made no attempt.")?;
    Ok((task.start.task, attempt))
}

pub fn finished(app: &App) -> Attempted {
    app.project()?;
    match app.shown.feed {
        Feed::Preview => Err(format!(
            "There is no run on screen; {} starts one.",
            key_of(Action::Run)
        )),
        _ if app.shown.is_live() => Err("This run has not ended yet.".to_owned()),
        _ => Ok(()),
    }
}

/// Approvals that are asked for on screen.
pub fn approvals(jobs: &Jobs) -> Approvals {
    let mailer = jobs.mailer.clone();
    let ask = move |request: ApprovalRequest| {
        mailer.then(|app, _| app.approvals.waiting.push_back(request))
    };
    Approvals {
        allowed: Vec::new(),
        ask: Some(Arc::new(ask)),
    }
}

fn start(app: &mut App, jobs: &mut Jobs, request: RunRequest) -> Attempted {
    if app.own.is_some() {
        return Err(format!(
            "A run is under way; {} cancels it.",
            key_of(Action::Interrupt)
        ));
    }
    let project = app.project()?;
    let request = RunRequest {
        overrides: project.overrides(),
        approvals: approvals(jobs),
        ..request
    };
    let prepared = match project.session.prepare(request) {
        Ok(prepared) => prepared,
        Err(Refusal::Broken(_)) => {
            app.screen.raise(Pane::Problems);
            return Err("This topology cannot run until its errors are mended.".to_owned());
        }
        Err(refusal) => return Err(crate::text::one_line(&refusal.to_string())),
    };
    let mut run = watching::outlined(project, &prepared.topology().name);
    (run.header.run_id, run.header.started_ms) = (
        prepared.id().to_owned(),
        jiff::Timestamp::now().as_millisecond(),
    );
    let own = OwnRun {
        id: prepared.id().to_owned(),
        cancel: prepared.canceller(),
        parked: None,
    };
    watching::display(app, jobs, Shown::new(run, Feed::Own));
    app.own = Some(own);
    app.screen.cursor_mut(Pane::Runs).selected = 0;
    if app.screen.tab == Pane::Problems {
        app.screen.raise(Pane::Final);
    }
    let mailer = jobs.mailer.clone();
    jobs.spawn(async move {
        _ = prepared
            .run(Box::new(move |event| mailer.send(Message::Event(event))))
            .await
    });
    Ok(())
}

/// An event of this process's own run, wherever that is being kept.
pub fn take_event(app: &mut App, event: Event) {
    let ends = matches!(event.kind, EventKind::RunEnded(_));
    if matches!(&event.kind, EventKind::CallStarted(call) if call.source == ReplySource::Typed) {
        app.drafts.reply = None;
    }
    match app.own.as_mut().and_then(|own| own.parked.as_mut()) {
        Some(parked) => _ = parked.apply(event),
        None => apply_to_shown(app, event),
    }
    if ends {
        (app.own, app.own_ended) = (None, Some(Instant::now()));
    }
}

pub fn apply_to_shown(app: &mut App, event: Event) {
    let place = |shown: &Shown| (shown.node(), shown.attempt().map(|(_, attempt)| attempt));
    let before = place(&app.shown);
    if app.shown.apply(event) {
        watching::judge_again(app);
    }
    if place(&app.shown) != before {
        app.screen.output_scroll = Scroll::Home;
    }
}

pub fn follow(app: &mut App, jobs: &mut Jobs) {
    if let Some(parked) = app.own.as_mut().and_then(|own| own.parked.take()) {
        watching::display(app, jobs, parked);
    }
    app.shown.follow();
    (app.screen.output_scroll, app.screen.gates_held) = (Scroll::Home, false);
}

/// Cancels whatever is under way, or else puts a draft away, or else quits.
pub fn interrupt(app: &mut App) {
    let background = app.project.iter().flat_map(|project| {
        project
            .proving
            .iter()
            .chain(project.eval.as_ref().and_then(|grid| grid.cancel.as_ref()))
    });
    let under_way = app
        .own
        .iter()
        .map(|own| &own.cancel)
        .chain(background)
        .find(|cancel| !cancel.is_cancelled());
    if let Some(cancel) = under_way {
        cancel.cancel();
    } else if !editing::close(app) {
        app.effect = Some(Effect::Quit);
    }
}
