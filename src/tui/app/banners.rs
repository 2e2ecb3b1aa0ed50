//! Lines that stay under the header for as long as what they say holds.

use super::state::App;
use crate::report::tree::model_name;
use crate::tui::base::{Action, Ink, Project, Styled, key_of};
use crate::tui::watching;

pub fn banner_lines(app: &App) -> Vec<Styled> {
    let Some(project) = &app.scene.project else {
        return Vec::new();
    };
    let banners = [
        demo_banner(project),
        app.changed_outputs.banner(),
        watching::edited_banner(&app.scene, &app.changed_outputs),
        modes_banner(app, project),
    ];
    banners.into_iter().flatten().collect()
}

fn demo_banner(project: &Project) -> Option<Styled> {
    if !project.is_demo {
        return None;
    }
    let root = project.workspace.root.to_string_lossy();
    Some(Styled::new("Edit this copy and save: ", Ink::Dim).with(root, Ink::Key))
}

/// Whatever is switched on or going on that the panes do not show.
fn modes_banner(app: &App, project: &Project) -> Option<Styled> {
    let mut modes = Vec::new();
    if app.is_typing() && !app.approvals.is_empty() {
        modes.push("a tool call waits for your approval".to_owned());
    }
    if let Some(model) = &project.chosen_model {
        modes.push(format!(
            "runs use {}",
            model_name(&model.provider, &model.name)
        ));
    }
    if app.prover.is_running() {
        modes.push("trying the canaries".to_owned());
    }
    if app.rerun_on_save {
        modes.push("every save reruns".to_owned());
    }
    if app.own_runs.is_out_of_sight() {
        modes.push(format!(
            "your run goes on; {} goes back to it",
            key_of(Action::Follow)
        ));
    }
    if modes.is_empty() {
        return None;
    }
    Some(Styled::new(format!("● {}", modes.join(" · ")), Ink::Warn))
}
