//! The texts that the keys act on, and the value that they mean.

use super::marks::final_answer;
use crate::report::trace::{RunValue, Spot};
use crate::run::Attempt;
use crate::tui::base::{OutputView, Pane, Scene, TracedText, Traces, step_round};

/// A value, by its text and its index among that text's values.
pub(super) type ValueRef = (Spot, usize);

/// The values of several texts in one round: those in no source, and then the others.
pub(super) struct Round<'a>(Vec<(Spot, &'a TracedText, std::ops::Range<usize>)>);

/// The traced texts of Final if that has the focus, and else those of Output.
pub(super) fn spots_in_pane(scene: &Scene) -> Vec<Spot> {
    if scene.screen.focus == Pane::Final {
        return Vec::from_iter(final_spot(scene));
    }
    let Some((task, index)) = scene.viewed.attempt() else {
        return Vec::new();
    };
    match scene.screen.view {
        OutputView::Answer | OutputView::Raw => {
            Vec::from_iter(task.attempts[index].answer.map(Spot::Answer))
        }
        OutputView::Tools => spots_of_tools(scene, &task.attempts[..=index]),
        _ => Vec::new(),
    }
}

/// Those of the pane, then the other texts whose values in no source are shown or counted.
pub(super) fn spots_in_sight(scene: &Scene) -> Vec<Spot> {
    let mut spots = spots_in_pane(scene);
    let mut others = Vec::from_iter(scene.viewed.traces.shown().iter().map(|(spot, _)| *spot));
    others.extend(final_spot(scene));
    if let Some((task, index)) = scene.viewed.attempt() {
        others.extend(spots_of_tools(scene, &task.attempts[index..=index]));
    }
    for spot in others {
        if !spots.contains(&spot) {
            spots.push(spot);
        }
    }
    spots
}

fn final_spot(scene: &Scene) -> Option<Spot> {
    Some(final_answer(&scene.viewed.run)?.spot)
}

fn spots_of_tools(scene: &Scene, attempts: &[Attempt]) -> Vec<Spot> {
    let run = &scene.viewed.run;
    let tools = attempts
        .iter()
        .flat_map(|attempt| run.tools_in(&attempt.steps));
    tools.filter_map(Spot::arguments_of).collect()
}

/// A value stays selected only as long as the focused pane holds it.
pub fn settle(scene: &mut Scene) {
    let Some((spot, _)) = &scene.viewed.traces.selected else {
        return;
    };
    let is_in_focus = matches!(scene.screen.focus, Pane::Output | Pane::Final)
        && spots_in_pane(scene).contains(spot);
    if !is_in_focus {
        scene.viewed.traces.selected = None;
    }
}

pub fn selected_value(scene: &Scene) -> Option<ValueRef> {
    let traces = &scene.viewed.traces;
    let (spot, range) = traces.selected.as_ref()?;
    Some((*spot, traces.get(*spot)?.index_at(range)?))
}

pub(super) fn value_at(traces: &Traces, (spot, index): ValueRef) -> Option<&RunValue> {
    traces.get(spot)?.values.get(index)
}

pub fn has_unsourced_on_screen(scene: &Scene) -> bool {
    let traces = &scene.viewed.traces;
    let shown = traces.shown().into_iter().map(|(spot, _)| spot);
    let mut texts = shown
        .chain(final_spot(scene))
        .filter_map(|spot| traces.get(spot));
    texts.any(|text| text.unsourced > 0)
}

impl<'a> Round<'a> {
    /// There is no round until every one of `spots` is traced.
    pub(super) fn of(traces: &'a Traces, spots: &[Spot]) -> Option<Self> {
        // All are asked for, though the first may already be missing.
        let texts: Vec<_> = spots.iter().map(|spot| traces.ask(*spot)).collect();
        let texts: Vec<_> = texts.into_iter().collect::<Option<_>>()?;
        let each = || spots.iter().copied().zip(texts.iter().copied());
        let unsourced = each().map(|(spot, text)| (spot, text, 0..text.unsourced));
        let others = each().map(|(spot, text)| (spot, text, text.unsourced..text.order.len()));
        Some(Self(unsourced.chain(others).collect()))
    }

    pub(super) fn length(&self) -> usize {
        self.0.iter().map(|(_, _, ranks)| ranks.len()).sum()
    }

    pub(super) fn position_of(&self, (spot, index): ValueRef) -> Option<usize> {
        let mut before = 0;
        for (other, text, ranks) in &self.0 {
            if *other == spot && ranks.contains(&text.rank_of(index)) {
                return Some(before + text.rank_of(index) - ranks.start);
            }
            before += ranks.len();
        }
        None
    }

    fn at(&self, mut position: usize) -> Option<ValueRef> {
        for (spot, text, ranks) in &self.0 {
            if position < ranks.len() {
                return Some((*spot, text.order[ranks.start + position]));
            }
            position -= ranks.len();
        }
        None
    }

    pub(super) fn after(&self, value: ValueRef, by: isize) -> Option<ValueRef> {
        self.at(step_round(self.position_of(value)?, by, self.length()))
    }

    /// The value to begin with. One that is on screen goes before the others of its kind.
    pub(super) fn start(&self, traces: &Traces) -> Option<ValueRef> {
        let candidates = traces.shown().into_iter().map(|value| (false, value));
        let ranked =
            candidates
                .chain([(true, self.at(0)?)])
                .filter_map(|(is_off_screen, value)| {
                    let is_fine = !value_at(traces, value)?.stands_out();
                    Some(((is_fine, is_off_screen, self.position_of(value)?), value))
                });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, value)| value)
    }
}
