//! What the keys do: step through the values, open a path, and open one of its steps.

use std::ops::Range;

use super::choice::{Round, ValueRef, selected_value, spots_in_pane, spots_in_sight, value_at};
use super::marks::summary;
use super::path::PathView;
use crate::report::trace::{PathJob, SourcePlace, Spot, StepTarget, Tracer, ValuePath};
use crate::run::CallId;
use crate::tui::base::{
    Action, ActionError, ActionResult, AgentRow, Background, BackgroundResult, Feed, Ink, Lane,
    OutputView, Pane, Scene, Scroll, hint_line, key_of,
};

#[derive(Default)]
pub struct Tracing {
    /// The latest path. It outlives its box, so that there is a way back from one of its steps.
    pub path: Option<PathView>,
    /// A key that came before the values did. It is taken again once they are there.
    pub waiting: Option<Action>,
    /// Where opening a step led.
    visited: Option<Whereabouts>,
}

/// What the panes show, and the value that is selected there.
#[derive(PartialEq)]
struct Whereabouts {
    attempt: (AgentRow, Option<usize>),
    view: OutputView,
    value: Option<(Spot, Range<usize>)>,
}

impl Whereabouts {
    fn of(scene: &Scene) -> Self {
        Self {
            attempt: scene.viewed.selection(),
            view: scene.screen.view,
            value: scene.viewed.traces.selected.clone(),
        }
    }
}

/// What a step of a path is read in.
pub enum Opened {
    Panes,
    Source(SourcePlace),
    /// The words of a judge or a skill, which no pane shows.
    Call(CallId),
}

/// Starts to trace the texts that have been asked for.
pub fn start_jobs(scene: &mut Scene, background: &Background) {
    let viewed = &mut scene.viewed;
    for job in viewed.traces.take_jobs(&viewed.run) {
        background.compute_apart(move || {
            job();
            BackgroundResult::ValuesTraced
        });
    }
}

impl Tracing {
    /// Selects the next or the previous value in the pane.
    pub fn step(&mut self, scene: &mut Scene, by: isize) -> ActionResult {
        ensure_traceable(scene)?;
        let traces = &scene.viewed.traces;
        let Some(round) = Round::of(traces, &spots_in_pane(scene)) else {
            self.wait(scene, Action::NextValue(by));
            return Ok(());
        };
        let next = match selected_value(scene) {
            Some(selected) => round.after(selected, by),
            None => round.start(traces),
        };
        let next = next.ok_or(ActionError::NoValue)?;
        let value = value_at(traces, next).ok_or(ActionError::NoValue)?;
        let number = round.position_of(next).unwrap_or(0) + 1;
        let notice = hint_line(&[(key_of(Action::Open), "path")])
            .with(format!("  {number} of {}  ", round.length()), Ink::Plain)
            .then(&summary(value, true));
        let selected = (value.spot, value.range.clone());
        scene.notice = Some(notice);
        scene.viewed.traces.selected = Some(selected);
        if scene.screen.focus == Pane::Final {
            scene.screen.final_scroll = Scroll::Home;
        } else {
            // The view stays where it is, though the run may go on.
            let (row, attempt) = scene.viewed.selection();
            scene.show(row, attempt);
            scene.screen.focus = Pane::Output;
        }
        Ok(())
    }

    fn wait(&mut self, scene: &mut Scene, action: Action) {
        self.waiting = Some(action);
        scene.notify("Tracing…", Ink::Dim);
    }

    /// Whether the panes still show the step that was opened from the latest path.
    pub fn has_a_way_back(&self, scene: &Scene) -> bool {
        self.visited == Some(Whereabouts::of(scene))
    }

    /// Looks for the path of the selected value, or else of the one that most needs explaining.
    pub fn find_path(&mut self, scene: &mut Scene, background: &mut Background) -> ActionResult {
        ensure_traceable(scene)?;
        let traces = &scene.viewed.traces;
        let value = match selected_value(scene) {
            Some(selected) => Some(selected),
            None => match Round::of(traces, &spots_in_sight(scene)) {
                Some(round) => round.start(traces),
                None => {
                    self.wait(scene, Action::Trace);
                    return Ok(());
                }
            },
        };
        look_up(scene, background, value)
    }

    /// Looks for the path of the next or the previous value in the text of the open path's.
    pub fn step_path(&self, scene: &Scene, background: &mut Background, by: isize) -> ActionResult {
        let next = self.path.as_ref().and_then(|view| {
            let (round, value) = view.round(scene)?;
            round.after(value, by)
        });
        look_up(scene, background, next)
    }

    pub fn take_path(&mut self, path: ValuePath) {
        self.path = Some(PathView::new(path));
        self.visited = None;
    }

    /// Shows the selected step's attempt in the panes, or says what else to open for it.
    pub fn open_step(&mut self, scene: &mut Scene) -> Option<Opened> {
        let (call, tool_call, range) = match &self.path.as_ref()?.selected_step()?.target {
            StepTarget::Source(place) => return Some(Opened::Source(place.clone())),
            StepTarget::Call {
                call,
                tool_call,
                range,
            } => (*call, *tool_call, range.clone()),
        };
        let run = &scene.viewed.run;
        let owner = run.calls[call].start.owner;
        let attempt = owner
            .attempt
            .map(|index| &run.tasks[owner.task].attempts[index]);
        let asked = attempt.and_then(|attempt| {
            run.tools_in(&attempt.steps).find(|tool| {
                let request = tool.start.request;
                request.is_some_and(|it| it.call == call && Some(it.index) == tool_call)
            })
        });
        let (view, spot) = match asked {
            Some(tool) => (OutputView::Tools, Spot::arguments_of(tool)),
            None if attempt.is_some_and(|attempt| attempt.answer == Some(call)) => {
                (OutputView::Answer, Some(Spot::Answer(call)))
            }
            None => return Some(Opened::Call(call)),
        };
        scene.show(AgentRow::Task(owner.task), owner.attempt);
        scene.screen.view = view;
        scene.screen.focus = Pane::Output;
        scene.viewed.traces.selected = spot.map(|spot| (spot, range));
        self.visited = Some(Whereabouts::of(scene));
        let way_back = format!("{} goes back to the path.", key_of(Action::Trace));
        scene.notify(way_back, Ink::Dim);
        Some(Opened::Panes)
    }
}

fn ensure_traceable(scene: &Scene) -> ActionResult {
    if scene.viewed.feed == Feed::Preview {
        Err(ActionError::NoRunOnScreen)
    } else if Tracer::can_trace(&scene.viewed.run) {
        Ok(())
    } else {
        Err(ActionError::NoSources)
    }
}

fn look_up(scene: &Scene, background: &mut Background, value: Option<ValueRef>) -> ActionResult {
    let value = value.and_then(|value| value_at(&scene.viewed.traces, value));
    let job = PathJob::new(
        &scene.viewed.run,
        value.ok_or(ActionError::NoValue)?.clone(),
    );
    background.compute(Lane::Path, |_| {
        BackgroundResult::PathFound(Box::new(job.run()))
    });
    Ok(())
}
