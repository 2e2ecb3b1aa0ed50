//! The bottom line of the screen, while no dialog is open.

use crate::tui::base::{Action, Feed, Hint, ListRow, OutputView, Pane, Scene, hint_line, key_of};
use crate::tui::trace;

/// These actions need a workspace, so an exported run has no hints for them.
const NEED_A_WORKSPACE: [Action; 4] = [
    Action::Edit,
    Action::Prove,
    Action::Fork,
    Action::PickTopology,
];

/// The keys that matter most where the user is, as many as fit in `width`.
pub fn footer_row(scene: &Scene, has_own_run: bool, width: usize) -> ListRow {
    let right = hint_line(&[hint(Action::Help, "help"), hint(Action::Quit, "quit")]);
    let mut hints = hints(scene, has_own_run);
    if scene.project.is_none() {
        hints.retain(|(key, _)| !NEED_A_WORKSPACE.map(key_of).contains(key));
    }
    while hints.len() > 1 && hint_line(&hints).width() + 2 + right.width() > width {
        hints.pop();
    }
    ListRow {
        left: hint_line(&hints),
        right,
    }
}

fn hint(action: Action, what: &'static str) -> Hint {
    (key_of(action), what)
}

/// Every hint that applies, the most useful first.
fn hints(scene: &Scene, has_own_run: bool) -> Vec<Hint> {
    let has_run = scene.viewed.feed != Feed::Preview;
    let mut hints = Vec::new();
    if scene.search.is_some() {
        hints.push(hint(Action::Next(1), "next match"));
        hints.push(hint(Action::Back, "end search"));
    } else if trace::selected_value(scene).is_some() {
        hints.push(hint(Action::Open, "path"));
        hints.push(hint(Action::NextValue(1), "next value"));
        hints.push(hint(Action::Back, "back"));
    } else if scene.screen.view != OutputView::Answer || scene.screen.zoomed {
        hints.push(hint(Action::Back, "back"));
    }
    if trace::selected_value(scene).is_none() && trace::has_unsourced_on_screen(scene) {
        hints.push(hint(Action::Trace, "origin"));
    }
    if has_own_run {
        hints.push(hint(Action::Interrupt, "cancel"));
    } else if scene.project.is_some() {
        hints.push(hint(Action::Run, "run"));
        if has_run {
            hints.push(hint(Action::Rerun, "rerun"));
        } else {
            hints.push(hint(Action::PickTopology, "topology"));
        }
    }
    hints.extend(pane_hints(scene, has_run));
    hints.push(hint(Action::CyclePane(1), "pane"));
    if has_run {
        if trace::selected_value(scene).is_none() {
            hints.push(hint(Action::NextValue(1), "values"));
        }
        hints.extend([
            hint(Action::Show(OutputView::Diff), "diff"),
            hint(Action::Show(OutputView::Request), "request"),
            hint(Action::PickTopology, "topology"),
            hint(Action::Search, "search"),
            hint(Action::Fork, "fork"),
            hint(Action::Zoom, "zoom"),
        ]);
    }
    hints
}

fn pane_hints(scene: &Scene, has_run: bool) -> Vec<Hint> {
    let edit = hint(Action::Edit, "edit");
    let attempt = ("[ ]", "attempt");
    match scene.screen.focus {
        Pane::Runs => vec![
            hint(Action::Open, "open"),
            hint(Action::Search, "filter"),
            hint(Action::DiffRuns, "diff with shown"),
        ],
        Pane::Gates => vec![
            hint(Action::Open, "details"),
            edit,
            hint(Action::Prove, "prove"),
        ],
        Pane::Problems => vec![edit, hint(Action::Open, "read whole")],
        Pane::Timeline => vec![hint(Action::Open, "details")],
        _ if !has_run => vec![
            edit,
            hint(Action::PickModel, "model"),
            hint(Action::Eval, "evals"),
        ],
        _ if scene.search.is_some() => vec![attempt, edit],
        _ => vec![attempt, hint(Action::Next(1), "next failure"), edit],
    }
}
