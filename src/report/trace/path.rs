//! One value's way through a run: its source, and each agent that repeated or changed it.

use std::ops::Range;

use indexmap::IndexSet;

use super::lineage::lineage;
use super::{RunValue, SourcePlace, ValueState};
use crate::report::tree::{Label, Meaning};
use crate::run::{Call, CallId, Cause, Run, SourceClass};
use crate::sources::{SourceIndex, TextValue, TraceOptions, ValueKind, passage, trace};
use crate::text::one_line;

pub struct PathJob {
    value: RunValue,
    /// Every text of a model's that could have led to the value, oldest first.
    sayings: Vec<Saying>,
}

/// A reply's text, or the arguments of one of its tool calls.
struct Saying {
    speaker: Speaker,
    /// The tool call's index and name, if these are its arguments.
    tool: Option<(usize, String)>,
    text: String,
    /// The length of the reasoning block that `text` leaves out.
    offset: usize,
}

/// Who said something, and when.
#[derive(Debug, Clone)]
pub struct Speaker {
    pub call: CallId,
    /// The agent, or the skill if a judge or a prompt skill spoke.
    pub agent: String,
    /// It counts from 0, as in the journal.
    pub attempt: Option<usize>,
    occasion: Option<&'static str>,
    is_judge: bool,
}

pub struct ValuePath {
    pub value: RunValue,
    /// The first model to say the value.
    pub first: Option<Speaker>,
    /// The whole story in a sentence or three. It holds others' words, as does every text below.
    pub headline: String,
    /// Oldest first.
    pub steps: Vec<PathStep>,
}

pub struct PathStep {
    pub role: StepRole,
    pub target: StepTarget,
    /// "shop-lookup", or "orders, attempt 2, a schema correction".
    pub title: String,
    /// The words around the value.
    pub passage: String,
    /// The value's bytes in `passage`.
    pub highlight: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepRole {
    /// A source holds the value.
    Source,
    /// A source holds the nearest value to one that is in no source.
    NearestSource,
    /// A model said that nearest value, as its source has it.
    Faithful,
    /// A model was the first to say a value that is in no source.
    MadeUp,
    /// A model was the first to say a value that follows from others.
    Derived,
    /// A model said a value that it had from a source or from another model.
    Repeated,
}

/// What opening a step shows.
#[derive(Clone)]
pub enum StepTarget {
    Source(SourcePlace),
    Call {
        call: CallId,
        /// Which of the reply's tool calls holds the value, unless its text does.
        tool_call: Option<usize>,
        /// The value's bytes in those arguments, or in the whole `reply.text`.
        range: Range<usize>,
    },
}

impl PathJob {
    /// It copies the replies that lie behind the value, and reads none of them.
    pub fn new(run: &Run, value: RunValue) -> Self {
        let mut sayings = Vec::new();
        let calls = value.spot.call(run).map(|last| lineage(run, last));
        for call in calls.unwrap_or_default() {
            let speaker = Speaker::of(run, call);
            sayings.push(Saying {
                speaker: speaker.clone(),
                tool: None,
                text: call.text().to_owned(),
                offset: call.reply.text.len() - call.text().len(),
            });
            for (index, asked) in call.reply.tool_calls.iter().enumerate() {
                sayings.push(Saying {
                    speaker: speaker.clone(),
                    tool: Some((index, asked.name.clone())),
                    offset: 0,
                    text: asked.arguments.clone(),
                });
            }
        }
        Self { value, sayings }
    }

    pub fn run(self) -> ValuePath {
        let indexes = self.indexes();
        self.path_of(self.value.clone(), &indexes)
    }

    /// The paths of `values`, which are all at this job's spot. Each reply is read only once.
    pub(super) fn run_for_all(&self, values: Vec<RunValue>) -> Vec<ValuePath> {
        let indexes = self.indexes();
        values
            .into_iter()
            .map(|value| self.path_of(value, &indexes))
            .collect()
    }

    fn indexes(&self) -> Vec<SourceIndex> {
        self.sayings
            .iter()
            .map(|saying| SourceIndex::new(&saying.text))
            .collect()
    }

    fn path_of(&self, value: RunValue, indexes: &[SourceIndex]) -> ValuePath {
        let (mut steps, first_role, nearest) = match &value.state {
            ValueState::Sourced(place) => (
                vec![source_step(StepRole::Source, place)],
                StepRole::Repeated,
                None,
            ),
            ValueState::Derived { .. } => (Vec::new(), StepRole::Derived, None),
            ValueState::Unsourced { nearest: None } => (Vec::new(), StepRole::MadeUp, None),
            ValueState::Unsourced {
                nearest: Some(place),
            } => (
                vec![source_step(StepRole::NearestSource, place)],
                StepRole::MadeUp,
                read_value(place.text()),
            ),
        };
        let mut first: Option<Speaker> = None;
        let mut faithful = Vec::new();
        for (saying, index) in self.sayings.iter().zip(indexes) {
            if let Some(range) = stated(index, &value.value) {
                // A judge that quotes a value back has not passed it on.
                if first.is_none() {
                    first = Some(saying.speaker.clone());
                    steps.push(saying.step(first_role, range));
                } else if !saying.speaker.is_judge {
                    steps.push(saying.step(StepRole::Repeated, range));
                }
            } else if first.is_none()
                && let Some(range) = nearest.as_ref().and_then(|nearest| stated(index, nearest))
            {
                faithful.push(&saying.speaker);
                steps.push(saying.step(StepRole::Faithful, range));
            }
        }
        let headline = headline(&value, first.as_ref(), &faithful);
        ValuePath {
            value,
            first,
            headline,
            steps,
        }
    }
}

impl Speaker {
    fn of(run: &Run, call: &Call) -> Self {
        let owner = call.start.owner;
        let is_agent = owner.for_check.is_none() && owner.for_tool.is_none();
        let cause = owner
            .attempt
            .map(|attempt| run.tasks[owner.task].attempts[attempt].cause);
        let occasion = match cause {
            _ if owner.for_check.is_some() => Some("as a judge"),
            _ if !is_agent => Some("as a skill"),
            Some(Cause::Correction { .. }) => Some("a schema correction"),
            Some(Cause::Revision { .. }) => Some("a revision"),
            Some(Cause::Synthesis) => Some("the synthesis"),
            Some(Cause::First | Cause::SentBack) | None => None,
        };
        Self {
            call: call.start.call,
            agent: call.start.speaker.clone(),
            attempt: owner.attempt,
            occasion,
            is_judge: owner.for_check.is_some(),
        }
    }

    fn attempt_name(&self) -> String {
        format!("attempt {}", self.attempt.map_or(1, |attempt| attempt + 1))
    }

    fn title(&self) -> String {
        let mut title = format!("{}, {}", self.agent, self.attempt_name());
        if let Some(occasion) = self.occasion {
            title += &format!(", {occasion}");
        }
        title
    }
}

impl Saying {
    fn step(&self, role: StepRole, range: Range<usize>) -> PathStep {
        let mut title = self.speaker.title();
        if let Some((_, tool)) = &self.tool {
            title += &format!(", calling {tool}");
        }
        let target = StepTarget::Call {
            call: self.speaker.call,
            tool_call: self.tool.as_ref().map(|(index, _)| *index),
            range: range.start + self.offset..range.end + self.offset,
        };
        PathStep::quoting(role, target, title, &self.text, range)
    }
}

impl PathStep {
    fn quoting(
        role: StepRole,
        target: StepTarget,
        title: String,
        text: &str,
        range: Range<usize>,
    ) -> Self {
        let around = passage(text, range.clone());
        let highlight = range.start - around.start..range.end - around.start;
        Self {
            role,
            target,
            title,
            passage: text[around].to_owned(),
            highlight,
        }
    }
}

impl StepRole {
    pub fn label(self) -> Label {
        match self {
            Self::Source => Label::new("●", "says it", Meaning::Good),
            Self::NearestSource => Label::new("●", "says otherwise", Meaning::Good),
            Self::Faithful => Label::new("○", "agrees with the source", Meaning::Quiet),
            Self::MadeUp => Label::new("✗", "says it first", Meaning::Bad),
            Self::Derived => Label::new("=", "works it out", Meaning::Neutral),
            Self::Repeated => Label::new("○", "repeats it", Meaning::Quiet),
        }
    }
}

fn source_step(role: StepRole, place: &SourcePlace) -> PathStep {
    let target = StepTarget::Source(place.clone());
    PathStep::quoting(
        role,
        target,
        place.source_name(),
        &place.source.text,
        place.range.clone(),
    )
}

impl SourcePlace {
    /// "shop-lookup", "the input" or "the prompt of orders".
    pub fn source_name(&self) -> String {
        match self.source.class {
            SourceClass::Input => "the input".to_owned(),
            SourceClass::Tool => self.source.name.clone(),
            SourceClass::Prompt => format!("the prompt of {}", self.source.name),
        }
    }
}

/// Where a reply says this very value. "About 40%" is held by a source's 38%, but a model that said
/// 38% has not said it.
fn stated(reply: &SourceIndex, value: &TextValue) -> Option<Range<usize>> {
    if value.kind == ValueKind::Figure && !reply.states(value) {
        return None;
    }
    reply.find(value)
}

fn read_value(text: &str) -> Option<TextValue> {
    let values = trace(text, &[], &TraceOptions::default());
    values.into_iter().next().map(|traced| traced.value)
}

/// `faithful` are those who had the nearest source value right, before `first` said another.
fn headline(value: &RunValue, first: Option<&Speaker>, faithful: &[&Speaker]) -> String {
    let text = one_line(&value.value.description());
    let nearest = match &value.state {
        ValueState::Sourced(place) if place.text() == value.text => {
            return format!("{text} comes from {}.", place.source_name());
        }
        ValueState::Sourced(place) => {
            return format!(
                "{text} comes from {}, which says {}.",
                place.source_name(),
                one_line(place.text())
            );
        }
        ValueState::Derived { working } => return format!("{text} is derived: {working}."),
        ValueState::Unsourced { nearest } => nearest,
    };
    let mut headline = match first {
        Some(first) => format!(
            "{text} first appears in {}, and is in no source.",
            first.title()
        ),
        None => format!("{text} is in no source."),
    };
    if let Some(place) = nearest {
        let name = |speaker: &&Speaker| match first {
            Some(first) if first.agent == speaker.agent => speaker.attempt_name(),
            _ => speaker.agent.clone(),
        };
        let others: IndexSet<String> = faithful.iter().map(name).collect();
        let (source, said) = (place.source_name(), one_line(place.text()));
        let mut sentence = match Vec::from_iter(others).as_slice() {
            [] => format!("{source} says {said}."),
            others => format!("{} and {source} say {said}.", others.join(", ")),
        };
        // A name keeps its own case.
        if sentence.starts_with("attempt ") || sentence.starts_with("the ") {
            sentence[..1].make_ascii_uppercase();
        }
        headline += &format!(" {sentence}");
    }
    headline
}
