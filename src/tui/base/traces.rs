//! The values of the viewed run's texts. A text is traced once, in the background, and only after
//! something has asked for it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::report::trace::{RunValue, Spot, TraceJob, Tracer, ValueState};
use crate::run::Run;

#[derive(Default)]
pub struct Traces {
    /// The selected value, by its bytes in the text at a spot.
    pub selected: Option<(Spot, Range<usize>)>,
    tracer: Tracer,
    /// A job fills its own slot, so its result cannot reach another run than its own.
    slots: HashMap<Spot, Arc<OnceLock<TracedText>>>,
    wanted: RefCell<Vec<Spot>>,
    /// The values that the last frame showed, as indices into each text's.
    shown: RefCell<Vec<(Spot, usize)>>,
}

/// The values of one text, arranged so that no question about them reads them all.
pub struct TracedText {
    /// In the order of the text.
    pub values: Vec<RunValue>,
    /// The indices of the values: those in no source, then the derived, then the others.
    pub order: Vec<usize>,
    pub unsourced: usize,
    /// The furthest end of the values up to each one. A quotation may hold other values.
    reach: Vec<usize>,
}

impl Traces {
    pub fn get(&self, spot: Spot) -> Option<&TracedText> {
        self.slots.get(&spot)?.get()
    }

    /// As `get`, but a text that is not traced yet will be.
    pub fn ask(&self, spot: Spot) -> Option<&TracedText> {
        if !self.slots.contains_key(&spot) {
            self.wanted.borrow_mut().push(spot);
        }
        self.get(spot)
    }

    pub fn note_shown(&self, spot: Spot, index: usize) {
        self.shown.borrow_mut().push((spot, index));
    }

    pub fn shown(&self) -> Vec<(Spot, usize)> {
        self.shown.borrow().clone()
    }

    pub fn forget_shown(&mut self) {
        self.shown.get_mut().clear();
    }

    /// The slow part of tracing each text that was asked for.
    pub fn take_jobs(&mut self, run: &Run) -> Vec<impl FnOnce() + Send + use<>> {
        let mut jobs = Vec::new();
        for spot in self.wanted.take() {
            if !self.slots.contains_key(&spot)
                && let Some(job) = self.tracer.job(run, spot)
            {
                let slot = self.slots.entry(spot).or_default().clone();
                jobs.push(move || _ = slot.set(TracedText::of(job)));
            }
        }
        jobs
    }
}

/// Freeing a million values would hold up the frame that shows the next run.
impl Drop for Traces {
    fn drop(&mut self) {
        let slots = std::mem::take(&mut self.slots);
        if !slots.is_empty() {
            // Without a thread, they are freed here.
            _ = std::thread::Builder::new().spawn(move || drop(slots));
        }
    }
}

impl TracedText {
    fn of(job: TraceJob) -> Self {
        let mut values = job.run();
        values.sort_by_key(|value| value.range.start);
        let mut order = Vec::from_iter(0..values.len());
        order.sort_by_key(|index| urgency(&values[*index]));
        let reach = values.iter().scan(0, |furthest, value| {
            *furthest = value.range.end.max(*furthest);
            Some(*furthest)
        });
        Self {
            unsourced: order.partition_point(|index| values[*index].stands_out()),
            reach: reach.collect(),
            order,
            values,
        }
    }

    /// The indices of the values that touch `range`, once `place` has moved their bytes.
    pub fn touching(
        &self,
        range: Range<usize>,
        place: impl Fn(Range<usize>) -> Range<usize>,
    ) -> impl Iterator<Item = usize> {
        let first = self
            .reach
            .partition_point(|end| place(0..*end).end <= range.start);
        (first..self.values.len())
            .map(move |index| (index, place(self.values[index].range.clone())))
            .take_while(move |(_, placed)| placed.start < range.end)
            .filter(move |(_, placed)| placed.end > range.start)
            .map(|(index, _)| index)
    }

    /// The value at `range`, or else the innermost one that touches it.
    pub fn index_at(&self, range: &Range<usize>) -> Option<usize> {
        self.touching(range.clone(), |range| range)
            .max_by_key(|index| self.values[*index].range == *range)
    }

    /// Where the value at `index` stands in `order`.
    pub fn rank_of(&self, index: usize) -> usize {
        let key = |index: usize| (urgency(&self.values[index]), index);
        self.order.partition_point(|other| key(*other) < key(index))
    }
}

fn urgency(value: &RunValue) -> u8 {
    match value.state {
        _ if value.stands_out() => 0,
        ValueState::Derived { .. } => 1,
        ValueState::Sourced(_) | ValueState::Unsourced { .. } => 2,
    }
}
