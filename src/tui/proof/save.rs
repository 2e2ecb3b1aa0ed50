//! Saving an attempt as a canary, and a run as an eval case.

use std::path::Path;

use crate::gate::Outcome;
use crate::run::Run;
use crate::tui::base::{Action, ActionError, ActionResult, Ink, Scene, Styled, key_of};
use crate::tui::dialogs::{Choice, Picker};

/// Which check a canary is for, and what that check must make of it.
#[derive(Clone, Copy)]
pub struct CanaryChoice {
    binding: usize,
    must_pass: bool,
}

/// Saves the selected attempt at once if exactly one check objected to it. Otherwise it gives the
/// picker that asks which check the canary is for.
pub fn save_canary_or_ask(scene: &mut Scene) -> ActionResult<Option<Picker<CanaryChoice>>> {
    let at = scene.ended_attempt()?;
    let run = &scene.viewed.run;
    let task = &run.tasks[at.task];
    let objections: Vec<_> = run
        .verdicts_on(&task.attempts[at.index])
        .filter(|check| check.outcome().is_some_and(Outcome::is_failure))
        .collect();
    if let [only] = objections.as_slice() {
        let choice = CanaryChoice {
            binding: only.start.binding,
            must_pass: false,
        };
        save_canary(scene, choice)?;
        return Ok(None);
    }
    let choices = canary_choices(run, &task.start.agent);
    if choices.is_empty() {
        return Err(ActionError::NoBinding {
            agent: task.start.agent.clone(),
        });
    }
    let title = "Save this attempt as a canary";
    Ok(Some(Picker::new(&scene.screen, title, choices, 0)))
}

fn canary_choices(run: &Run, agent: &str) -> Vec<Choice<CanaryChoice>> {
    let mut choices = Vec::new();
    for (index, binding) in run.header.snapshot.bindings.iter().enumerate() {
        if !binding.mode.is_evaluated() || !binding.covers(agent) {
            continue;
        }
        for (verb, must_pass) in [("fail", false), ("pass", true)] {
            choices.push(Choice {
                name: binding.skill.clone(),
                detail: Styled::new(format!("must {verb} it, at {}", binding.trigger), Ink::Dim),
                value: CanaryChoice {
                    binding: index,
                    must_pass,
                },
            });
        }
    }
    choices
}

pub fn save_canary(scene: &mut Scene, choice: CanaryChoice) -> ActionResult {
    let at = scene.ended_attempt()?;
    let workspace = &scene.project()?.workspace;
    let saved = crate::eval::save_canary(
        workspace,
        &scene.viewed.run,
        at.task,
        at.index,
        choice.binding,
        choice.must_pass,
    );
    announce(scene, &saved?, Action::Prove)
}

pub fn save_case(scene: &mut Scene) -> ActionResult {
    let run = scene.ended_run()?;
    let saved = crate::eval::save_eval_case(&scene.project()?.workspace, run);
    announce(scene, &saved?, Action::Eval)
}

fn announce(scene: &mut Scene, path: &Path, tried_by: Action) -> ActionResult {
    let root = &scene.project()?.workspace.root;
    let file = path.strip_prefix(root).unwrap_or(path).display();
    scene.notify(
        format!("✓ Saved in {file}; {} tries it.", key_of(tried_by)),
        Ink::Good,
    );
    Ok(())
}
