//! Evals and canaries, from the inspector.

use std::path::PathBuf;
use std::rc::Rc;

use super::{Attempted, dialogs, history, running};
use crate::eval::{CaseResult, EvalOptions};
use crate::gate::Outcome;
use crate::text::counted;
use crate::tui::content::dialogs::eval_details;
use crate::tui::jobs::{Jobs, Lane};
use crate::tui::keys::{Action, Motion, key_of};
use crate::tui::layout;
use crate::tui::state::{App, Choice, EvalGrid, Feed, Overlay, PickerUse, Topic};
use crate::tui::text::{Scroll, Styled, Tone};

pub fn open_evals(app: &mut App) -> Attempted {
    if app.eval().is_none() {
        return pick_set(app);
    }
    app.overlay = Some(Overlay::Evals);
    Ok(())
}

pub fn pick_set(app: &mut App) -> Attempted {
    let sets = &app.project()?.workspace.evals;
    if sets.is_empty() {
        return Err(format!(
            "There is no eval set in evals/. {} saves the run on screen as a case.",
            key_of(Action::SaveCase)
        ));
    }
    let detail = |cases, target: &str| {
        Styled::new(format!("{} on {target}", counted(cases, "case")), Tone::Dim)
    };
    let choices = sets
        .iter()
        .map(|set| Choice {
            name: set.id.clone(),
            detail: detail(set.cases.len(), &set.target),
        })
        .collect();
    let selected = sets
        .iter()
        .position(|set| set.target == app.shown.run.header.topology);
    dialogs::open_picker(app, PickerUse::EvalSet, choices, selected.unwrap_or(0));
    Ok(())
}

pub fn run_set(app: &mut App, jobs: &mut Jobs, name: &str) -> Attempted {
    let project = app.project_mut()?;
    let set = crate::eval::eval_set(&project.workspace, name)?;
    let options = EvalOptions {
        overrides: project.overrides(),
        approvals: running::approvals(jobs),
        ..EvalOptions::default()
    };
    // Ctrl-C cancels only the child, so that the cases which had ended are still reported.
    let current = jobs.take_lane(Lane::Eval);
    let (cancel, session, mailer) = (
        current.child_token(),
        project.session.clone(),
        jobs.mailer.clone(),
    );
    project.eval = Some(EvalGrid::new(
        set.clone(),
        &session.redactor(),
        cancel.clone(),
    ));
    app.overlay = Some(Overlay::Evals);
    jobs.spawn(async move {
        let on_case = |result: &CaseResult| {
            let result = result.clone();
            mailer.then_unless(&current, move |app, _| {
                if let Some(grid) = app.eval_mut() {
                    grid.record(result.clone());
                }
            });
        };
        let report = match crate::eval::eval(&session, &set, &options, &cancel, on_case).await {
            Ok(results) => results.report().into(),
            Err(refusal) => Styled::new(refusal.to_string(), Tone::Bad),
        };
        mailer.then_unless(&current, |app, _| {
            if let Some(grid) = app.eval_mut() {
                (grid.cancel, grid.report) = (None, Some(Rc::new(report)));
            }
        });
    });
    Ok(())
}

pub fn move_in_grid(app: &mut App, by: isize) {
    let Some(cases) = app.eval().map(|grid| grid.results.len()) else {
        return;
    };
    let (columns, rows) = (
        layout::case_columns(app),
        usize::from(layout::eval_parts(app, cases)[0].height).max(1),
    );
    if let Some(grid) = app.eval_mut() {
        grid.selected = grid
            .selected
            .saturating_add_signed(by)
            .min(cases.saturating_sub(1));
        let row = grid.selected / columns;
        (grid.top_row, grid.scroll) = (
            grid.top_row.clamp((row + 1).saturating_sub(rows), row),
            Scroll::Home,
        );
    }
}

/// Lines move through the cases, and pages through the report.
pub fn scroll_grid(app: &mut App, motion: Motion) {
    let Some(grid) = app.eval() else { return };
    if let Motion::Lines(by) = motion {
        return move_in_grid(app, by * layout::case_columns(app) as isize);
    }
    let scroll = motion.scroll(
        grid.scroll,
        &eval_details(grid),
        layout::eval_parts(app, grid.results.len())[1],
    );
    if let Some(grid) = app.eval_mut() {
        grid.scroll = scroll;
    }
}

pub fn open_case(app: &mut App, jobs: &mut Jobs) -> Attempted {
    let result = app
        .eval()
        .and_then(|grid| grid.results.get(grid.selected)?.as_ref())
        .ok_or("This case has not ended.")?;
    let run_id = result
        .run_id
        .clone()
        .ok_or("This case's input was refused, so it has no run.")?;
    history::open(app, jobs, run_id, Feed::Stored, None);
    app.overlay = None;
    app.notify(
        format!("{} goes back to the grid.", key_of(Action::Eval)),
        Tone::Dim,
    );
    Ok(())
}

pub fn prove(app: &mut App, jobs: &mut Jobs) -> Attempted {
    let project = app.project_mut()?;
    if project.proving.is_some() {
        return Err("The canaries are being tried already.".to_owned());
    }
    let cancel = project.proving.insert(jobs.token()).clone();
    let (session, overrides, approvals, mailer) = (
        project.session.clone(),
        project.overrides(),
        running::approvals(jobs),
        jobs.mailer.clone(),
    );
    jobs.spawn(async move {
        let text: Styled = crate::eval::prove(&session, overrides, approvals, &cancel)
            .await
            .report()
            .into();
        mailer.then(|app, jobs| {
            if let Some(project) = &mut app.project {
                project.proving = None;
            }
            app.present(Topic::Report {
                title: "Canaries".to_owned(),
                text: Rc::new(text),
            });
            look_up_proven(app, jobs);
        });
    });
    Ok(())
}

/// Finds out which of the shown topology's bindings are proven.
pub fn look_up_proven(app: &App, jobs: &mut Jobs) {
    let Some(project) = &app.project else { return };
    let Some(topology) = project.topology(&app.shown.run.header.topology).cloned() else {
        return;
    };
    let (history, workspace) = (project.session.history(), project.workspace.clone());
    let look_up = move |_: &_| {
        let proven =
            crate::eval::proven_bindings(&history, &workspace, &topology).unwrap_or_default();
        let bindings = topology
            .bindings
            .iter()
            .zip(proven)
            .filter(|(_, is_proven)| *is_proven);
        bindings
            .map(|(binding, _)| {
                (
                    topology.name.clone(),
                    binding.skill.id.clone(),
                    binding.trigger,
                )
            })
            .collect()
    };
    jobs.compute(Lane::Proven, look_up, |app, _, proven| {
        if let Some(project) = &mut app.project {
            project.proven = proven;
        }
    });
}

/// Saves at once if one check objected to the attempt, and otherwise asks which and what to expect.
pub fn save_canary(app: &mut App) -> Attempted {
    let (task, attempt) = running::forkable(app)?;
    let (run, task) = (&app.shown.run, &app.shown.run.tasks[task]);
    let objected = run
        .verdicts_on(&task.attempts[attempt])
        .filter(|check| check.outcome().is_some_and(Outcome::is_failure));
    if let [only] = objected.collect::<Vec<_>>().as_slice() {
        return write_canary(app, (only.start.binding, false));
    }
    let bindings = run
        .header
        .snapshot
        .bindings
        .iter()
        .enumerate()
        .filter(|(_, binding)| binding.mode.is_evaluated() && binding.covers(&task.start.agent));
    let options = bindings.flat_map(|(index, binding)| {
        [false, true].map(|must_pass| {
            let detail = format!(
                "must {} it, at {}",
                if must_pass { "pass" } else { "fail" },
                binding.trigger
            );
            (
                (index, must_pass),
                Choice {
                    name: binding.skill.clone(),
                    detail: Styled::new(detail, Tone::Dim),
                },
            )
        })
    });
    let (options, choices): (Vec<_>, Vec<_>) = options.unzip();
    if options.is_empty() {
        return Err(format!("No check is bound to `{}`.", task.start.agent));
    }
    dialogs::open_picker(app, PickerUse::Canary(options), choices, 0);
    Ok(())
}

pub fn write_canary(app: &mut App, (binding, must_pass): (usize, bool)) -> Attempted {
    let (task, attempt) = running::forkable(app)?;
    let path = crate::eval::save_canary(
        &app.project()?.workspace,
        &app.shown.run,
        task,
        attempt,
        binding,
        must_pass,
    )?;
    announce(app, path, Action::Prove)
}

pub fn save_case(app: &mut App) -> Attempted {
    running::finished(app)?;
    let path = crate::eval::save_eval_case(&app.project()?.workspace, &app.shown.run)?;
    announce(app, path, Action::Eval)
}

fn announce(app: &mut App, path: PathBuf, tried_by: Action) -> Attempted {
    let shown = path
        .strip_prefix(&app.project()?.workspace.root)
        .unwrap_or(&path)
        .display();
    app.notify(
        format!("✓ Saved in {shown}; {} tries it.", key_of(tried_by)),
        Tone::Good,
    );
    Ok(())
}
