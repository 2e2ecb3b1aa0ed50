//! Choosing an eval set, and running it.

use super::grid::EvalGrid;
use crate::eval::{CaseResult, EvalOptions};
use crate::text::counted;
use crate::tui::approvals;
use crate::tui::base::{
    ActionError, ActionResult, Background, BackgroundResult, Ink, Lane, Scene, Styled,
};
use crate::tui::dialogs::{Choice, Picker};

pub fn set_picker(scene: &Scene) -> ActionResult<Picker<String>> {
    let sets = &scene.project()?.workspace.evals;
    if sets.is_empty() {
        return Err(ActionError::NoEvalSet);
    }
    let mut choices = Vec::new();
    for set in sets {
        let detail = format!("{} on {}", counted(set.cases.len(), "case"), set.target);
        choices.push(Choice {
            name: set.id.clone(),
            detail: Styled::new(detail, Ink::Dim),
            value: set.id.clone(),
        });
    }
    let selected = sets
        .iter()
        .position(|set| set.target == scene.viewed.run.header.topology);
    Ok(Picker::new(
        &scene.screen,
        "Eval set to run",
        choices,
        selected.unwrap_or(0),
    ))
}

/// Starts the set's cases. `CaseEnded` comes for each of them, and then `EvalEnded`.
pub fn run_set(scene: &Scene, background: &mut Background, name: &str) -> ActionResult<EvalGrid> {
    let project = scene.project()?;
    let set = crate::eval::eval_set(&project.workspace, name)?;
    let options = EvalOptions {
        overrides: project.overrides(),
        approvals: approvals::ask_on_screen(background),
        ..EvalOptions::default()
    };
    let lane = background.take_lane(Lane::Eval);
    let mailer = background.mailer().until(&lane);
    // Ctrl-C cancels only the child token, so that the cases which had ended are still reported.
    let cancel = lane.child_token();
    let session = project.session.clone();
    let grid = EvalGrid::new(set.clone(), &session.redactor(), cancel.clone());
    background.spawn(async move {
        let on_case =
            |result: &CaseResult| mailer.send(BackgroundResult::CaseEnded(result.clone()));
        let report = match crate::eval::eval(&session, &set, &options, &cancel, on_case).await {
            Ok(results) => results.report().into(),
            Err(refusal) => Styled::new(refusal.to_string(), Ink::Bad),
        };
        mailer.send(BackgroundResult::EvalEnded(report));
    });
    Ok(grid)
}
