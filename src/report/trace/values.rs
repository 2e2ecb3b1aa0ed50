//! The values in one answer or one tool call, and the state of each.

use std::ops::Range;
use std::sync::Arc;

use crate::gate::json::range_within;
use crate::report::tree::{Label, Meaning};
use crate::run::{CallId, Run, SourceId, SourceText, TaskId, ToolId, ToolUse};
use crate::sources::{Place, Provenance, TextValue, ValueKind};
use crate::text::{counted, glimpse};

/// How much of a value is shown in a line about it, in characters.
const GLIMPSE: usize = 48;

/// A text of a model's whose values are traced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spot {
    /// The answer in this call's reply.
    Answer(CallId),
    /// A skill call's arguments, as the model wrote them.
    Arguments(ToolId),
}

#[derive(Clone)]
pub struct RunValue {
    pub spot: Spot,
    /// The value as it is written, without JSON escapes.
    pub text: String,
    /// Its bytes in the call's whole `reply.text`, or in [`Run::written_arguments`].
    pub range: Range<usize>,
    pub state: ValueState,
    pub(super) value: TextValue,
}

#[derive(Debug, Clone)]
pub enum ValueState {
    Sourced(SourcePlace),
    Derived { working: String },
    Unsourced { nearest: Option<SourcePlace> },
}

#[derive(Debug, Clone)]
pub struct SourcePlace {
    pub id: SourceId,
    pub source: Arc<SourceText>,
    pub range: Range<usize>,
}

/// Keeps one run's sources, so that each is read once however many texts are traced to it.
#[derive(Default)]
pub struct Tracer {
    sources: Vec<Arc<SourceText>>,
}

pub struct TraceJob {
    spot: Spot,
    text: String,
    /// Where `text` starts in the reply that it is the answer of.
    offset: usize,
    ids: Vec<SourceId>,
    sources: Vec<Arc<SourceText>>,
}

impl Spot {
    /// The answer that the run delivered, or else the root's last.
    pub fn final_answer(run: &Run) -> Option<Self> {
        let root = run.tasks.get(TaskId::ROOT.index())?;
        let answer = match root.delivered {
            Some(attempt) => root.attempts[attempt].answer,
            None => root
                .attempts
                .iter()
                .rev()
                .find_map(|attempt| attempt.answer),
        };
        answer.map(Self::Answer)
    }

    /// Each skill call that an agent asked for.
    pub fn all_arguments(run: &Run) -> impl Iterator<Item = Self> {
        run.tools.iter().filter_map(Self::arguments_of)
    }

    /// Only the arguments that a model gave to a skill are traced.
    pub fn arguments_of(tool: &ToolUse) -> Option<Self> {
        let start = &tool.start;
        (start.is_skill && start.request.is_some()).then_some(Self::Arguments(start.tool))
    }

    /// The call whose reply holds the text.
    pub fn call(self, run: &Run) -> Option<CallId> {
        match self {
            Self::Answer(call) => Some(call),
            Self::Arguments(tool) => run.tools[tool].start.request.map(|request| request.call),
        }
    }
}

impl Tracer {
    /// A run in format 1 did not record its sources, and a direct check has none of its own.
    pub fn can_trace(run: &Run) -> bool {
        !run.sources.is_empty()
    }

    /// The job that traces `spot`, if there is a whole text there. It copies that text, and each
    /// source the first time, and reads none of them.
    pub fn job(&mut self, run: &Run, spot: Spot) -> Option<TraceJob> {
        if !Self::can_trace(run) {
            return None;
        }
        let call = &run.calls[spot.call(run)?];
        let owner = call.start.owner;
        let (text, offset) = match spot {
            Spot::Answer(id) => {
                let attempt = &run.tasks[owner.task].attempts[owner.attempt?];
                if attempt.answer != Some(id) {
                    return None;
                }
                let answer = run.answer(attempt)?;
                (answer, range_within(&call.reply.text, answer).start)
            }
            Spot::Arguments(tool) => (run.written_arguments(&run.tools[tool]), 0),
        };
        for source in &run.sources[self.sources.len()..] {
            self.sources
                .push(Arc::new(SourceText::recorded(run, source)));
        }
        let held = run.holdings.of(owner.task).iter().take(call.sources_held);
        let mut ids: Vec<SourceId> = held.copied().collect();
        ids.sort_by_key(|id| self.sources[id.index()].class);
        let sources = ids
            .iter()
            .map(|id| self.sources[id.index()].clone())
            .collect();
        Some(TraceJob {
            spot,
            text: text.to_owned(),
            offset,
            ids,
            sources,
        })
    }

    /// The values at `spot`, traced at once.
    pub fn values(&mut self, run: &Run, spot: Spot) -> Vec<RunValue> {
        self.job(run, spot).map(TraceJob::run).unwrap_or_default()
    }
}

impl TraceJob {
    pub fn run(self) -> Vec<RunValue> {
        let place = |place: Place| SourcePlace {
            id: self.ids[place.source],
            source: self.sources[place.source].clone(),
            range: place.range,
        };
        let mut values = Vec::new();
        for traced in SourceText::trace(&self.text, &self.sources) {
            let state = match traced.provenance {
                Provenance::Sourced(found) => ValueState::Sourced(place(found)),
                Provenance::Derived { working } => ValueState::Derived { working },
                Provenance::Unsourced { nearest } => ValueState::Unsourced {
                    nearest: nearest.map(place),
                },
            };
            let range = traced.value.range.clone();
            values.push(RunValue {
                spot: self.spot,
                text: traced.value.spelling().to_owned(),
                range: range.start + self.offset..range.end + self.offset,
                state,
                value: traced.value,
            });
        }
        values
    }
}

impl RunValue {
    pub fn kind(&self) -> ValueKind {
        self.value.kind
    }

    pub fn label(&self) -> Label {
        match self.state {
            ValueState::Sourced(_) => Label::new("✓", "sourced", Meaning::Good),
            ValueState::Derived { .. } => Label::new("=", "derived", Meaning::Neutral),
            ValueState::Unsourced { .. } if self.stands_out() => {
                Label::new("✗", "in no source", Meaning::Bad)
            }
            ValueState::Unsourced { .. } => Label::new("·", "in no source", Meaning::Quiet),
        }
    }

    pub fn glimpse(&self) -> String {
        glimpse(&self.text, GLIMPSE)
    }

    /// What goes after the label: the source, the working, or what the nearest source says.
    pub fn detail(&self) -> Option<String> {
        match &self.state {
            ValueState::Sourced(place) => Some(place.source_name()),
            ValueState::Derived { working } => Some(working.clone()),
            ValueState::Unsourced { nearest } => nearest.as_ref().map(|place| {
                let said = glimpse(place.text(), GLIMPSE);
                format!("{} says {said}", place.source_name())
            }),
        }
    }

    /// It is in no source, and is no quotation, since words are often put in quotes to name them.
    pub fn stands_out(&self) -> bool {
        matches!(self.state, ValueState::Unsourced { .. }) && self.kind() != ValueKind::Quotation
    }
}

impl SourcePlace {
    /// The value as the source spells it.
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }
}

/// The values in the run's final answer that stand out as being in no source.
pub fn unsourced_in_answer(run: &Run) -> Vec<RunValue> {
    let Some(spot) = Spot::final_answer(run) else {
        return Vec::new();
    };
    let mut values = Tracer::default().values(run, spot);
    values.retain(RunValue::stands_out);
    values
}

/// "2 values in no source".
pub fn unsourced_note(count: usize) -> String {
    format!("{} in no source", counted(count, "value"))
}
