//! Marks each value in a text by its state.

use std::ops::Range;
use std::rc::Rc;

use ratatui::style::Modifier;

use crate::gate::json::range_within;
use crate::report::trace::{RunValue, Spot, ValueState, unsourced_note};
use crate::run::Run;
use crate::tui::base::{
    Block, Ink, JsonText, MarginNote, Styled, Tint, Tints, TracedText, ViewedRun,
};

/// Only so many values of a text get a note. The others are still marked.
const MOST_NOTES: usize = 50;

/// How a traced text is shown.
#[derive(Clone)]
pub struct Shown {
    pub spot: Spot,
    /// How many bytes at its start are left out.
    pub left_out: usize,
    /// The name of its layout, if it is laid out as JSON.
    pub layout: Option<JsonText>,
}

struct ValueTints<'a> {
    viewed: &'a ViewedRun,
    shown: Shown,
}

/// The run's answer, as Final shows it.
pub fn final_answer(run: &Run) -> Option<Shown> {
    let output = run.summary.as_ref()?.output.as_ref()?;
    let spot = Spot::final_answer(run)?;
    let call = &run.calls[spot.call(run)?];
    let owner = call.start.owner;
    let answer = run.answer(run.tasks[owner.task].attempts.get(owner.attempt?)?)?;
    // What a refused input is told is no model's answer.
    (answer.len() == output.len()).then(|| Shown {
        spot,
        left_out: range_within(&call.reply.text, answer).start,
        layout: None,
    })
}

/// "✗ 2 values in no source", if the text at `spot` has any.
pub fn unsourced_count(viewed: &ViewedRun, spot: Spot) -> Option<Styled> {
    match viewed.traces.ask(spot)?.unsourced {
        0 => None,
        count => Some(Styled::new(
            format!("✗ {}", unsourced_note(count)),
            Ink::Bad,
        )),
    }
}

/// Tints the values in `block`, and adds to `notes` one for each that is not simply sourced.
pub fn mark_values<'a>(
    viewed: &'a ViewedRun,
    shown: Shown,
    block: &mut Block<'a>,
    notes: &mut Vec<MarginNote>,
) {
    let tints = ValueTints { viewed, shown };
    if let Some(traced) = tints.traced() {
        let values = traced.order.iter().map(|index| &traced.values[*index]);
        let noted = values.take(MOST_NOTES).take_while(|value| {
            value.stands_out() || matches!(value.state, ValueState::Derived { .. })
        });
        let mut noted =
            Vec::from_iter(noted.map(|value| (value, tints.place(value.range.clone()))));
        noted.sort_by_key(|(_, range)| range.start);
        for (index, (value, range)) in noted.iter().enumerate() {
            let line = short_line_around(block.text(), range);
            let neighbours = [index.wrapping_sub(1), index + 1];
            let mut others = neighbours.iter().filter_map(|other| noted.get(*other));
            let is_plain_which =
                line.is_some_and(|line| !others.any(|(_, other)| line.contains(&other.start)));
            add_note(notes, value, range.clone(), summary(value, !is_plain_which));
        }
        let selected = tints.selected().map(|index| &traced.values[index]);
        block.keeps_in_view = selected.map(|value| tints.place(value.range.clone()).start);
    }
    block.tint(Rc::new(tints));
}

/// The line that `range` is in, if both its ends are close. A note under a long line, or under one
/// with several noted values, has to name its value.
fn short_line_around(text: &str, range: &Range<usize>) -> Option<Range<usize>> {
    const CLOSE: usize = 80;
    let is_break = |offset: &usize| {
        text.as_bytes()
            .get(*offset)
            .is_none_or(|byte| *byte == b'\n')
    };
    let mut starts = (0..=range.start).rev().take(CLOSE);
    let start = starts.find(|start| *start == 0 || is_break(&(start - 1)))?;
    Some(start..(range.end..).take(CLOSE).find(is_break)?)
}

/// A check that objects to the very same words shares the value's note.
fn add_note(notes: &mut Vec<MarginNote>, value: &RunValue, range: Range<usize>, line: Styled) {
    match notes.iter_mut().find(|note| note.range == range) {
        Some(note) => note.lines.insert(0, line),
        None => notes.push(MarginNote {
            range,
            underline: None,
            lines: vec![line],
            is_urgent: value.stands_out(),
        }),
    }
}

/// "✗ in no source · shop-lookup says 49.90", with the value after the mark if it `is_named`.
pub(super) fn summary(value: &RunValue, is_named: bool) -> Styled {
    let label = value.label();
    let words = if is_named {
        format!("{} {} {}", label.mark, value.glimpse(), label.words)
    } else {
        format!("{} {}", label.mark, label.words)
    };
    let mut line = Styled::new(words, ink_of(value));
    if let Some(detail) = value.detail() {
        line.push(format!(" · {detail}"), Ink::Dim);
    }
    line
}

pub(super) fn ink_of(value: &RunValue) -> Ink {
    match value.state {
        ValueState::Derived { .. } => Ink::Doubt,
        _ => value.label().meaning.into(),
    }
}

impl<'a> ValueTints<'a> {
    fn traced(&self) -> Option<&'a TracedText> {
        self.viewed.traces.get(self.shown.spot)
    }

    fn selected(&self) -> Option<usize> {
        match &self.viewed.traces.selected {
            Some((spot, range)) if *spot == self.shown.spot => self.traced()?.index_at(range),
            _ => None,
        }
    }

    /// Where bytes of the traced text are in the block.
    fn place(&self, range: Range<usize>) -> Range<usize> {
        let left_out = self.shown.left_out;
        let range = range.start.saturating_sub(left_out)..range.end.saturating_sub(left_out);
        match &self.shown.layout {
            Some(name) => self.viewed.cache.place(name, range),
            None => range,
        }
    }

    fn tint(&self, value: &RunValue, is_selected: bool) -> Tint {
        let range = self.place(value.range.clone());
        let ink = ink_of(value);
        let style = match value.state {
            _ if is_selected => Tint::highlight(range.clone(), ink).style,
            _ if value.stands_out() => ink.style().add_modifier(Modifier::BOLD),
            ValueState::Sourced(_) => ink.style().add_modifier(Modifier::UNDERLINED),
            ValueState::Derived { .. } => ink.style().add_modifier(Modifier::ITALIC),
            ValueState::Unsourced { .. } => Ink::Plain.style(),
        };
        Tint {
            range,
            style,
            is_pointed_at: value.stands_out(),
        }
    }
}

impl Tints for ValueTints<'_> {
    fn touching(&self, range: Range<usize>) -> Vec<Tint> {
        let Some(traced) = self.traced() else {
            return Vec::new();
        };
        let selected = self.selected();
        traced
            .touching(range, |range| self.place(range))
            .map(|index| self.tint(&traced.values[index], Some(index) == selected))
            .collect()
    }

    fn note_painted(&self, range: Range<usize>) {
        let (traces, spot) = (&self.viewed.traces, self.shown.spot);
        if let Some(traced) = traces.ask(spot) {
            for index in traced.touching(range, |range| self.place(range)) {
                traces.note_shown(spot, index);
            }
        }
    }
}
