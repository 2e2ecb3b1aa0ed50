//! What a pager can be opened on.

use std::rc::Rc;

use super::help::add_help;
use crate::location::Location;
use crate::report::trace::SourcePlace;
use crate::run::{BindingSnapshot, CheckId, Run, Step};
use crate::tui::base::{Block, Doc, Hint, Pane, Scene, Styled};
use crate::tui::dialogs::CLOSE_HINT;
use crate::tui::gates::ProvenBindings;
use crate::tui::{agents, calls, gates, output, problems, timeline, trace};
use crate::workspace::{Diagnostic, Workspace};

pub enum Topic {
    Help,
    /// Evaluations to step through, of which the one at `at` is shown.
    Checks {
        all: Vec<CheckId>,
        at: usize,
    },
    Step(Step),
    Source(SourcePlace),
    Binding(BindingSnapshot),
    Problem(Diagnostic),
    Report {
        title: &'static str,
        text: Rc<Styled>,
    },
}

impl Topic {
    /// What is selected in the focused pane, if there is more to read about it.
    pub fn selected(scene: &Scene) -> Option<Self> {
        match scene.screen.focus {
            Pane::Gates => {
                let row = gates::selected(scene)?;
                let binding = &scene.viewed.run.header.snapshot.bindings[row.binding()?];
                Self::latest_of(row.checks().to_vec())
                    .or_else(|| Some(Self::Binding(binding.clone())))
            }
            Pane::Output => Self::latest_of(output::selected_checks(&scene.viewed)),
            Pane::Timeline => timeline::selected(scene).map(Self::Step),
            Pane::Problems => problems::selected(scene).cloned().map(Self::Problem),
            Pane::Agents | Pane::Runs | Pane::Final => None,
        }
    }

    fn latest_of(all: Vec<CheckId>) -> Option<Self> {
        let at = all.len().checked_sub(1)?;
        Some(Self::Checks { all, at })
    }

    /// Whether it names a part of the viewed run, and so means nothing in another.
    pub fn is_part_of_run(&self) -> bool {
        matches!(self, Self::Checks { .. } | Self::Step(_) | Self::Source(_))
    }

    pub fn file_to_edit(&self, workspace: &Workspace, run: &Run) -> Option<Location> {
        match self {
            Self::Checks { all, at } => Some(gates::skill_file(workspace, run, all[*at])),
            Self::Binding(binding) => Some(binding.location.clone()),
            Self::Problem(problem) => Some(problem.location.clone()),
            Self::Step(step) => timeline::file_of(workspace, run, *step),
            Self::Help | Self::Source(_) | Self::Report { .. } => None,
        }
    }

    pub fn hints(&self) -> &'static [Hint] {
        match self {
            Self::Checks { .. } => &[
                CLOSE_HINT,
                ("←→", "evaluation"),
                ("↑↓", "scroll"),
                ("e", "edit the skill"),
                ("/", "search"),
                ("y", "copy"),
            ],
            Self::Binding(_) | Self::Problem(_) => &[CLOSE_HINT, ("e", "edit"), ("y", "copy")],
            Self::Source(_) => &[
                ("Esc", "back to the path"),
                ("↑↓", "scroll"),
                ("/", "search"),
                ("y", "copy"),
            ],
            _ => &[CLOSE_HINT, ("↑↓", "scroll"), ("/", "search"), ("y", "copy")],
        }
    }

    pub fn title(&self, run: &Run) -> String {
        match self {
            Self::Help => "Help".to_owned(),
            Self::Checks { all, at } => {
                let check = &run.checks[all[*at]];
                let trigger = run.binding_of(check).trigger;
                let agent = agents::name(run, check.start.owner.task);
                format!(
                    "{trigger} on {} · {} of {}",
                    agent.text(),
                    at + 1,
                    all.len()
                )
            }
            Self::Binding(_) => "Binding".to_owned(),
            Self::Problem(_) => "Problem".to_owned(),
            Self::Step(Step::Tool(_)) => "Tool call".to_owned(),
            Self::Step(_) => "Model call".to_owned(),
            Self::Source(place) => format!("Source: {}", place.source_name()),
            Self::Report { title, .. } => (*title).to_owned(),
        }
    }

    pub fn doc<'a>(&'a self, scene: &'a Scene, proven: &ProvenBindings) -> Doc<'a> {
        let run = &scene.viewed.run;
        let mut doc = Doc::default();
        match self {
            Self::Help => add_help(&mut doc),
            Self::Checks { all, at } => return gates::check_doc(scene, proven, all[*at]),
            Self::Step(Step::Check(check)) => return gates::check_doc(scene, proven, *check),
            Self::Step(Step::Call(call)) => calls::add_call(&mut doc, scene, &run.calls[*call]),
            Self::Step(Step::Tool(tool)) => calls::add_tool(&mut doc, scene, &run.tools[*tool]),
            Self::Source(place) => trace::add_source(&mut doc, scene, place),
            Self::Binding(binding) => gates::add_binding(&mut doc, scene, proven, binding),
            Self::Problem(problem) => problems::add_problem(&mut doc, problem, false),
            Self::Report { text, .. } => doc.push(Block::from(text.clone()).hanging(2)),
        }
        doc
    }
}
